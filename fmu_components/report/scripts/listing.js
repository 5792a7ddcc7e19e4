// A long table, shown in parts.

const FIRST_ROWS = 10,
  MORE_ROWS = 100,
  PRINTED_ROWS = 1000;

/** Shows the first of the items that match. Each item has `words` to search, its `components`, and its `cells`. */
class Listing {
  constructor(id, items) {
    Object.assign(this, { element: byId(id), items });
    this.element.hidden = !items.length;
    this.more = this.element.querySelector(".more");
    this.more.addEventListener("click", () => this.show(this.limit + MORE_ROWS));
    addEventListener("beforeprint", () => this.fill(Math.max(this.limit, PRINTED_ROWS)));
    addEventListener("afterprint", () => this.fill(this.limit));
  }

  filter(isWanted) {
    this.matches = this.items.filter(isWanted);
    this.show(FIRST_ROWS);
  }

  show(limit) {
    this.limit = limit;
    this.fill(limit);
  }

  fill(limit) {
    const { matches, element } = this,
      shown = matches.slice(0, limit);
    element.querySelector("tbody").replaceChildren(...shown.map(item => html("tr", {}, ...item.cells())));
    const part = shown.length < matches.length ? `${numberText(shown.length)} of ` : "";
    element.querySelector(".count").textContent = `(${part}${numberText(matches.length)})`;
    this.more.hidden = !part;
  }
}
