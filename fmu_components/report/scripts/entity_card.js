// The card with the journey of the entity that is followed.

const MOST_STAYS = 1000;
const OUTCOME_WORDS = {
  left: "left",
  inside: "still inside",
  rejected: "was turned away",
  removed: "was removed",
  timedOut: "gave up",
  preempted: "was pushed out",
};

class EntityCard {
  journey = [];

  constructor(animation) {
    Object.assign(this, {
      animation,
      stays: animation.stays,
      timeline: animation.view.timeline,
      element: byId("entity"),
    });
  }

  open(id) {
    const { stays } = this;
    [this.id, this.journey, this.status] = [id, id === null ? [] : stays.journey(id), html("p", { class: "verdict" })];
    this.element.hidden = id === null;
    this.element.replaceChildren(
      cardHeading(`Entity ${id}`, () => this.animation.follow(null)),
      this.status,
    );
    if (!this.journey.length) return this.status.append("No entity with this id is in the animation.");
    const own = this.journey.filter(stay => stays.id[stay] === id);
    const attributes = Object.entries(stays.attributes).filter(([, { values }]) =>
      own.some(stay => !isNaN(values[stay])),
    );
    const headings = [
      "block",
      "arrived",
      "started",
      "done",
      "left",
      "stay",
      "outcome",
      ...attributes.map(([name]) => name),
    ];
    this.rows = this.journey.slice(0, MOST_STAYS).map(stay => this.row(stay, attributes));
    const table = html(
      "table",
      {},
      html("thead", {}, html("tr", {}, ...headings.map(text => html("th", {}, text)))),
      html("tbody", {}, ...this.rows),
    );
    this.element.append(this.facts(own[0]), html("div", { class: "scroller" }, table));
  }

  timeButton(time) {
    const { start } = this.timeline;
    return time <= this.stays.until
      ? linkButton(this.timeline.text(start + time, 9), () => this.animation.seek(time))
      : "";
  }

  facts(first) {
    const { stays, journey } = this,
      created = stays.created[first],
      left = stays.left[journey.at(-1)];
    const members = stays.membersOf(this.id).flatMap(id => [" ", linkButton(id, () => this.animation.follow(id))]);
    return html(
      "p",
      {},
      ...(created < Infinity ? ["Created at ", this.timeButton(created), ". "] : []),
      created < Infinity && left < Infinity ? `Time in system: ${this.timeline.duration(left - created)}. ` : "",
      ...(members.length ? ["It is a batch of", ...members, ". "] : []),
      journey.length > MOST_STAYS
        ? `The first ${MOST_STAYS} of its ${numberText(journey.length)} stays are listed. `
        : "",
      "Attributes are as it left each block.",
    );
  }

  row(stay, attributes) {
    const { stays } = this,
      isOwn = stays.id[stay] === this.id,
      length = stays.left[stay] - stays.arrived[stay];
    const hasFinished = stays.done[stay] <= stays.left[stay];
    const times = [
      stays.arrived[stay],
      stays.started[stay],
      hasFinished ? stays.done[stay] : Infinity,
      stays.left[stay],
    ];
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, this.placeOf(stay)),
      ...times.map(time => cell(this.timeButton(time))),
      cell(length < Infinity ? this.timeline.duration(length) : ""),
      cell(OUTCOME_WORDS[stays.outcomes[stays.outcome[stay]]]),
      ...attributes.map(([, { values }]) => cell(isOwn && !isNaN(values[stay]) ? numberText(values[stay]) : "")),
    );
  }

  placeOf(stay) {
    const id = this.stays.id[stay];
    return this.animation.stages[this.stays.block[stay]].label + (id === this.id ? "" : ` (in batch ${id})`);
  }

  /** The stay that it has at a time, if any. */
  stayAt(time) {
    return this.journey.find(stay => this.stays.arrived[stay] <= time && time < this.stays.left[stay]);
  }

  /** `occupant` is what its block says of it, if it is in one. */
  update(time, occupant) {
    if (!this.journey.length) return;
    const { stays, journey } = this,
      last = journey.findLast(stay => stays.left[stay] <= time);
    if (occupant) this.status.textContent = `Now in ${this.placeOf(occupant.stay)}: ${occupant.words}`;
    else if (last === undefined) this.status.textContent = "Not there yet";
    else
      this.status.textContent = `Gone: it ${OUTCOME_WORDS[stays.outcomes[stays.outcome[last]]]} at ${this.placeOf(last)}`;
    this.rows.forEach((row, index) => row.classList.toggle("current", journey[index] === occupant?.stay));
  }
}
