// The entities in the diagram, at the time of the clock.

const SECONDS_ON_WIRE = 0.35,
  MOST_TRAVELLING = 60;

class Animation {
  followed = null;

  constructor(stages, stays, view, boxes, details) {
    Object.assign(this, { stays, view });
    this.stages = stages.map((about, number) => new Stage(about, number, boxes.get(about.name), stays));
    this.wires = [...document.querySelectorAll(".wire[data-carries=entities]")];
    this.player = new Player(view, view.timeline.start + stays.until, stays.typicalLength());
    this.blockCard = new BlockCard(this, details);
    this.entityCard = new EntityCard(this);
    view.addEventListener("clock", () => this.draw());
    byId("followed").addEventListener("change", ({ target }) =>
      this.follow(target.value.trim() ? +target.value.replaceAll(",", "") : null),
    );
    // While it plays, a dot is replaced before a click on it is over.
    byId("diagram").addEventListener("pointerdown", ({ target }) => {
      const id = target.closest(".dot")?.dataset.id;
      this.isOnEntity = Boolean(id);
      if (id) this.follow(+id);
    });
  }

  /** Returns whether the component is an entity block. */
  choose(name) {
    const stage = this.stages.find(each => each.name === name);
    if (stage && !this.isOnEntity) this.blockCard.open(stage);
    this.isOnEntity = false;
    return Boolean(stage);
  }

  /** Go to a time since the start. It is kept as it is, since adding a late start would round it. */
  seek(time) {
    this.sought = time;
    this.player.seek(this.view.timeline.start + time);
  }

  get time() {
    const { clock, timeline } = this.view;
    if (clock >= this.player.end) return this.stays.until;
    return clock === timeline.start + this.sought ? this.sought : clock - timeline.start;
  }

  /** One that is not in the system now is taken up where it came. */
  follow(id) {
    const card = this.entityCard;
    this.followed = id;
    byId("followed").value = id ?? "";
    card.open(id);
    if (card.journey.length && card.stayAt(this.time) === undefined) this.seek(this.stays.arrived[card.journey[0]]);
    else this.draw();
  }

  draw() {
    const { stays, stages, time } = this,
      present = stages.map(() => []);
    for (const stay of stays.at(time)) present[stays.block[stay]].push(stay);
    const followedStay = this.entityCard.stayAt(time),
      marked = stays.id[followedStay] ?? this.followed;
    const travelling = this.drawTravellers(time, marked);
    let followedOccupant;
    for (const stage of stages) {
      const occupants = stage.occupants(present[stage.number], time);
      stage.draw(occupants, time, marked, travelling);
      if (stage === this.blockCard.stage) this.blockCard.update(occupants);
      followedOccupant ??= occupants.find(({ stay }) => stay === followedStay);
    }
    this.entityCard.update(time, followedOccupant);
    const box = stages[stays.block[followedStay]]?.box;
    if (box && box !== this.followedBox) bringIntoSight(box);
    this.followedBox = box;
  }

  /** A handover takes no time. So that the eye can follow it, it is shown on its wire for a moment while playing. */
  drawTravellers(time, marked) {
    const { stays, stages } = this,
      span = SECONDS_ON_WIRE * this.player.speed,
      dots = [],
      ids = new Set();
    for (const stay of span ? stays.begun(time - span, time, MOST_TRAVELLING) : []) {
      const target = stages[stays.block[stay]].name,
        entering = this.wires.filter(wire => wire.dataset.target === target);
      const source = entering.length > 1 && stages[stays.block[stays.before(stay)]]?.name;
      const wire = entering.length > 1 ? entering.find(each => each.dataset.source === source) : entering[0];
      if (!wire) continue;
      const { x, y } = wire.getPointAtLength((wire.getTotalLength() * (time - stays.arrived[stay])) / span);
      dots.push(dotOf({ x, y, state: "working", ids: [stays.id[stay]] }, marked));
      ids.add(stays.id[stay]);
    }
    byId("travellers").replaceChildren(...dots);
    return ids;
  }
}
