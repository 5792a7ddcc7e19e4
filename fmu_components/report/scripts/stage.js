// How a block shows its entities inside its box: a line of those that are queued, and a track for those being delayed.

const DOT = 12, LANE = { top: 44, bottom: 72, side: 16 }, SERVICE_LINE = 78;
const STATE_WORDS = { stopped: "stopped", blocked: "blocked", queued: "queued" };

/** A dot for one entity, or a wider one with the number of those on its spot. */
function dotOf({ x, y, state, ids }, followed) {
  const count = ids.length, text = count > 1 ? numberText(count) : "", width = pillWidth(count);
  const isFollowed = ids.includes(followed);
  return svg(
    "g",
    { class: `dot ${state}${isFollowed ? " followed" : ""}`, transform: `translate(${x} ${y})`, "data-id": count > 1 ? "" : ids[0] },
    svg("title", {}, count > 1 ? `${text} entities` : `entity ${ids[0]}`),
    svg("rect", { x: -width / 2, y: -DOT / 2, width, height: DOT, rx: state === "blocked" ? 2 : DOT / 2 }),
    svg("text", { y: 3.4 }, text),
  );
}

const pillWidth = count => (count > 1 ? 7 + 6.5 * numberText(count).length : DOT);

class Stage {
  /** `about` is from wiring.py. A block that the diagram has no room for has no `box`. */
  constructor(about, number, box, stays) {
    Object.assign(this, about, { number, box, stays });
    if (!box) return;
    const width = box.querySelector(".frame").width.baseVal.value;
    /** Lines and tracks are laid out from left to right, and then turned the way that the box's row runs. */
    this.turned = x => (box.classList.contains("backwards") ? width - x : x);
    this.lineEnd = !this.path ? width - LANE.side : this.queue ? SERVICE_LINE : LANE.side;
    if (this.path) this.layTrack(this.turned(this.lineEnd + (this.queue ? 22 : 8)), this.turned(width - LANE.side));
    this.passed = svg("text", { class: "passed", x: width - 10, y: this.holds ? 34 : 49 });
    this.captions = [90, 103].map(y => svg("text", { class: "caption", x: 10, y }));
    this.dots = svg("g");
    box.append(this.passed, ...(this.holds ? [...this.captions, this.dots] : []));
  }

  /** Fit the path between two x, with its proportions kept. */
  layTrack(from, to) {
    const path = this.path.length ? this.path : [[from, 0], [to, 0]];
    const [[minX, maxX], [minY, maxY]] = [0, 1].map(axis => [Math.min, Math.max].map(pick => path.reduce((end, point) => pick(end, point[axis]), path[0][axis])));
    const scale = Math.min(Math.abs(to - from) / (maxX - minX), (LANE.bottom - LANE.top) / (maxY - minY), 1e100);
    const centre = [(from + to) / 2, (LANE.top + LANE.bottom) / 2];
    this.points = path.map(([x, y]) => [centre[0] + (x - (minX + maxX) / 2) * scale, centre[1] - (y - (minY + maxY) / 2) * scale]);
    this.distances = [0];
    this.points.slice(1).forEach(([x, y], i) => this.distances.push(this.distances[i] + Math.hypot(x - this.points[i][0], y - this.points[i][1])));
    this.box.append(svg("polyline", { class: "track", points: this.points.join(" ") }));
  }

  along(progress) {
    const { points, distances } = this, distance = progress * distances.at(-1), next = countUpTo(distances, distance);
    if (next === points.length) return points.at(-1);
    const share = (distance - distances[next - 1]) / (distances[next] - distances[next - 1]);
    return points[next].map((value, axis) => points[next - 1][axis] + share * (value - points[next - 1][axis]));
  }

  /** For each of its stays at a time: the entity's id, its state, the words for that, and any progress. */
  occupants(present, time) {
    let place = 0;
    return present.map(stay => {
      const id = this.stays.id[stay];
      if (this.stays.started[stay] <= time) {
        const work = this.stays.work(stay, time);
        return { id, stay, ...work, words: STATE_WORDS[work.state] ?? this.work };
      }
      const words = this.line ?? (place++ < (this.queue ?? Infinity) ? "queued" : "at the entrance");
      return { id, stay, state: words === "blocked" ? words : "queued", words };
    });
  }

  /** Such as ["3 queued", "1 blocked"]. */
  summary(occupants) {
    const counts = new Map(["at the entrance", "queued", "gathered", this.work, "stopped", "blocked"].map(words => [words, 0]));
    for (const { words } of occupants) counts.set(words, counts.get(words) + 1);
    const parts = [...counts].filter(([, count]) => count).map(([words, count]) => `${numberText(count)} ${words}`);
    return parts.length ? parts : ["empty"];
  }

  /** Those in `travelling` are drawn on a wire instead. */
  draw(occupants, time, followed, travelling) {
    if (!this.box) return;
    this.passed.textContent = `${numberText(this.stays.departed(this.number, time))} passed`;
    if (!this.holds) return;
    const parts = this.summary(occupants), split = Math.ceil(parts.length / 2);
    this.captions.forEach((caption, row) => (caption.textContent = (row ? parts.slice(split) : parts.slice(0, split)).join(", ")));
    const shown = occupants.filter(({ id }) => !travelling.has(id));
    const spots = [...this.lineSpots(shown.filter(each => each.progress === undefined)), ...this.trackSpots(shown.filter(each => each.progress !== undefined))];
    this.dots.replaceChildren(...spots.map(spot => dotOf(spot, followed)));
  }

  /** From the front of the line. Those that find no room share the last dot. */
  lineSpots(line) {
    const room = this.lineEnd - LANE.side + DOT, y = (LANE.top + LANE.bottom) / 2, pitch = DOT + 1;
    const singles = line.length * pitch <= room + 1 ? line.length : Math.max(0, Math.floor((room - pillWidth(line.length)) / pitch));
    const spots = line.slice(0, singles).map(({ id, state }, place) => ({ x: this.turned(this.lineEnd - place * pitch), y, state, ids: [id] }));
    const rest = line.slice(singles), half = (pillWidth(rest.length) - DOT) / 2;
    const x = this.turned(Math.max(this.lineEnd - singles * pitch - half, LANE.side + half - 6));
    return rest.length ? [...spots, { x, y, state: rest[0].state, ids: rest.map(({ id }) => id) }] : spots;
  }

  /** Those whose dots would cover one another share one. Each state has its own, side by side. */
  trackSpots(delayed) {
    const spots = [], points = this.waitsAtPoints && this.pointsTaken(), widest = pillWidth(delayed.length) + 1;
    for (const { id, stay, state, progress } of delayed.sort((a, b) => b.progress - a.progress)) {
      const [x, y] = points ? this.points[points.get(stay) % this.points.length] : this.along(progress);
      const covers = spot => Math.abs(spot.x - x) < (spot.ids.length > 1 ? widest : 0.8 * DOT) && Math.abs(spot.onTrack - y) < 0.8 * DOT;
      const spot = spots.findLast(each => each.state === state && covers(each));
      if (spot) spot.ids.push(id);
      else spots.push({ x, y: spots.some(covers) ? y - DOT : y, onTrack: y, state, ids: [id] });
    }
    return spots;
  }

  /** With waitAtPoints each entity takes the first point that is free. This works that out once, for all stays. */
  pointsTaken() {
    if (this.taken) return this.taken;
    const { block, started, left } = this.stays, freeFrom = [];
    const own = [...block.keys()].filter(stay => block[stay] === this.number && started[stay] < Infinity);
    this.taken = new Map();
    for (const stay of own.sort((a, b) => started[a] - started[b] || this.stays.id[a] - this.stays.id[b])) {
      const free = freeFrom.findIndex(time => time <= started[stay]), point = free < 0 ? freeFrom.length : free;
      freeFrom[point] = left[stay];
      this.taken.set(stay, point);
    }
    return this.taken;
  }
}
