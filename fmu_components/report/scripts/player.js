// The controls that move the animation's clock.

const SECONDS_PER_STAY = 2,
  SHORTEST_SECONDS = 20;

class Player {
  request = null;

  /** It plays up to the time `end`. At 1× a stay of the `typical` length takes two seconds. */
  constructor(view, end, typical) {
    const { timeline } = view,
      slider = byId("slider"),
      span = end - timeline.start;
    Object.assign(this, {
      view,
      start: timeline.start,
      end,
      pace: Math.min(typical / SECONDS_PER_STAY, span / SHORTEST_SECONDS),
    });
    const showTime = timeline.field(byId("clock"), time => this.seek(time));
    view.addEventListener("clock", () => {
      showTime(view.clock);
      slider.value = (slider.max * (view.clock - this.start)) / span;
      slider.setAttribute("aria-valuetext", timeline.text(view.clock));
    });
    view.addEventListener("seek", ({ detail }) => this.seek(detail));
    slider.addEventListener("input", () => this.seek(this.start + (span * slider.value) / slider.max));
    byId("clock").addEventListener("focus", () => this.pause());
    byId("play").addEventListener("click", () => (this.request === null ? this.play() : this.pause()));
  }

  /** The time that passes in a second, which is 0 during a pause. */
  get speed() {
    return this.request === null ? 0 : this.pace * byId("speed").value;
  }

  seek(time) {
    this.view.set("clock", clamp(time, this.start, this.end));
  }

  play() {
    if (this.view.clock >= this.end) this.seek(this.start);
    byId("play").textContent = "Pause";
    let last = null;
    const frame = now => {
      this.request = requestAnimationFrame(frame);
      // After a spell in a hidden tab it goes on where it was.
      this.seek(this.view.clock + (Math.min(now - (last ?? now), 500) / 1000) * this.speed);
      last = now;
      if (this.view.clock >= this.end) this.pause();
    };
    this.request = requestAnimationFrame(frame);
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.request = null;
    byId("play").textContent = "Play";
    this.seek(this.view.clock);
  }
}
