// The card that lists who is inside a block.

const MOST_LISTED = 200;

class BlockCard {
  stage = null;

  constructor(animation, details) {
    Object.assign(this, { animation, details, element: byId("block") });
  }

  open(stage) {
    this.stage?.box.classList.remove("chosen");
    this.stage = stage;
    this.element.hidden = !stage;
    if (!stage) return;
    stage.box.classList.add("chosen");
    [this.status, this.inside, this.listed] = [html("p"), html("div", { class: "inside" }), null];
    const details = linkButton("Its signals and parameters", () => this.details.showComponent(stage.name));
    this.element.replaceChildren(
      cardHeading(stage.label, () => this.open(null)),
      this.status,
      this.inside,
      details,
    );
    this.animation.draw();
    this.element.querySelector(".inside button, :scope > button").focus();
  }

  update(occupants) {
    const shown = occupants.slice(0, MOST_LISTED),
      listed = shown.map(({ id, words }) => id + words).join();
    const more = occupants.length > MOST_LISTED ? `. The first ${MOST_LISTED} to come are listed.` : "";
    this.status.textContent = this.stage.summary(occupants).join(", ") + more;
    if (listed === this.listed) return; // so that a button keeps the focus
    this.listed = listed;
    const button = ({ id, state, words }) =>
      html("button", { class: state, title: words, click: () => this.animation.follow(id) }, id);
    this.inside.replaceChildren(...shown.map(button));
  }
}
