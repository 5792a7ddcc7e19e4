// What all parts of the page look at: the range of the plots, their cursor, and the animation's clock.

class View extends EventTarget {
  cursor = null;
  clock = null;

  constructor(timeline) {
    super();
    this.timeline = timeline;
    this.whole = [timeline.start, timeline.end > timeline.start ? timeline.end : timeline.start + 1];
    this.range = this.whole;
  }

  /** Set `range`, `cursor` or `clock`, and tell those who listen to it. */
  set(name, value) {
    this[name] = value;
    this.dispatchEvent(new Event(name));
  }

  /** A range that reaches beyond the run is moved into it. */
  show(from, to) {
    const [start, end] = this.whole,
      finest = 1e-13 * Math.max(Math.abs(start), Math.abs(end));
    const span = clamp(to - from, finest, end - start);
    if (from < start) this.set("range", [start, Math.min(end, start + span)]);
    else if (to > end) this.set("range", [Math.max(start, end - span), end]);
    else this.set("range", [from, Math.max(to, from + finest)]);
  }

  sees(time) {
    return time !== null && this.range[0] <= time && time <= this.range[1];
  }

  /** Around the cursor, if that is in sight. */
  zoom(factor) {
    const [from, to] = this.range,
      pivot = this.sees(this.cursor) ? this.cursor : (from + to) / 2;
    this.show(pivot + (from - pivot) / factor, pivot + (to - pivot) / factor);
  }

  /** How far across the range a time lies, from 0 to 1. */
  shareOf(time) {
    const [from, to] = this.range.map(end => this.timeline.toAxis(end));
    return (this.timeline.toAxis(time) - from) / (to - from);
  }

  timeAt(share) {
    const [from, to] = this.range.map(end => this.timeline.toAxis(end));
    return this.timeline.fromAxis(from + clamp(share, 0, 1) * (to - from));
  }
}
