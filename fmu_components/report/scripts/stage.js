// How a block shows its entities inside its box: a line of those that are queued, and a track for those being delayed.

const LANE = { top: 44, bottom: 40, side: 16 };
const FRONT_OF_SERVICE_LINE = 78;

class Stage {
  /** `about` is from wiring.py. A block that the diagram has no room for has no `box`. */
  constructor(about, number, box, stays) {
    Object.assign(this, about, { number, box, stays });
    if (this.waitsAtPoints) this.points = stays.pointsTaken(number);
    if (box) this.furnish(box, box.querySelector(".frame").getBBox());
  }

  furnish(box, { width, height }) {
    this.passed = box.appendChild(svg("text", { class: "passed", x: width - 10, y: this.holds ? 34 : 49 }));
    if (!this.holds) return;
    // All is laid out from left to right, and then turned the way that the box's row runs.
    this.turned = x => (box.classList.contains("backwards") ? width - x : x);
    this.front = !this.path ? width - LANE.side : this.queue ? FRONT_OF_SERVICE_LINE : LANE.side;
    const { top } = LANE,
      bottom = height - LANE.bottom;
    [this.width, this.level] = [width, (top + bottom) / 2];
    if (this.path) {
      const [from, to] = [this.front + (this.queue ? 22 : 8), width - LANE.side].map(this.turned);
      this.track = new Track(this.path, { from, to, top, bottom });
      box.append(this.track.element);
    }
    this.captions = [22, 9].map(y => box.appendChild(svg("text", { class: "caption", x: 10, y: height - y })));
    this.dots = box.appendChild(svg("g"));
  }

  /** For each of its stays at a time: the entity's id, its state, the words for that, and any progress. */
  occupants(present, time) {
    let place = 0;
    return present.map(stay => {
      const id = this.stays.id[stay];
      if (this.stays.started[stay] <= time) {
        const work = this.stays.work(stay, time);
        return { id, stay, ...work, words: work.state === "working" ? this.work : work.state };
      }
      const words = this.line ?? (place++ < (this.queue ?? Infinity) ? "queued" : "at the entrance");
      return { id, stay, state: words === "blocked" ? words : "queued", words };
    });
  }

  /** Such as ["3 queued", "1 blocked"]. */
  summary(occupants) {
    const counts = new Map(
      ["at the entrance", "queued", "gathered", this.work, "stopped", "blocked"].map(words => [words, 0]),
    );
    for (const { words } of occupants) counts.set(words, counts.get(words) + 1);
    const parts = [...counts].filter(([, count]) => count).map(([words, count]) => `${numberText(count)} ${words}`);
    return parts.length ? parts : ["empty"];
  }

  /** Those in `travelling` are drawn on a wire instead. */
  draw(occupants, time, followed, travelling) {
    if (!this.box) return;
    this.passed.textContent = `${numberText(this.stays.departed(this.number, time))} passed`;
    if (!this.holds) return;
    const parts = this.summary(occupants),
      split = Math.ceil(parts.length / 2);
    this.captions[0].textContent = parts.slice(0, split).join(", ");
    this.captions[1].textContent = parts.slice(split).join(", ");
    const spots = this.spots(occupants.filter(({ id }) => !travelling.has(id)));
    this.dots.replaceChildren(...spots.map(spot => dotOf(spot, followed)));
  }

  spots(occupants) {
    const line = occupants.filter(({ progress }) => progress === undefined);
    const delayed = occupants.filter(({ progress }) => progress !== undefined).sort((a, b) => b.progress - a.progress);
    const placed = delayed.map(({ id, stay, state, progress }) => {
      const [x, y] = this.points ? this.track.point(this.points.get(stay)) : this.track.along(progress);
      return { id, state, x, y };
    });
    const spots = lineSpots(line, LANE.side, this.front, this.level).map(spot => ({ ...spot, x: this.turned(spot.x) }));
    return [...spots, ...mergedSpots(placed)].map(spot => {
      const edge = dotWidth(spot.ids.length) / 2 + 2;
      return { ...spot, x: clamp(spot.x, edge, this.width - edge) };
    });
  }
}
