// The tables of signals, parameters and connections, under one search.

const FIRST_ROWS = 10, MORE_ROWS = 100, PRINTED_ROWS = 1000;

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
    const { matches, element } = this, shown = matches.slice(0, limit);
    element.querySelector("tbody").replaceChildren(...shown.map(item => html("tr", {}, ...item.cells())));
    const part = shown.length < matches.length ? `${numberText(shown.length)} of ` : "";
    element.querySelector(".count").textContent = `(${part}${numberText(matches.length)})`;
    this.more.hidden = !part;
  }
}

const namingCell = (name, description) => html("th", { scope: "row" }, html("span", {}, name), html("small", {}, description));
const cell = content => html("td", {}, content);

function signalItem(signal, plots) {
  const { name, component, description, figures, unit } = signal;
  const plot = async () => (await plots.add([signal])).part(".frame").focus();
  const cells = () => [
    namingCell(name, description),
    ...[0, 1, 2, 3].map(index => cell(figures[index] ?? "")),
    cell(unit),
    html("td", { class: "on-screen" }, linkButton("plot", plot, `Plot ${name}`)),
  ];
  return { words: `${name} ${description}`, components: [component], cells };
}

function parameterItem([name, component, value, unit, origin, description]) {
  const cells = () => [namingCell(name, description), cell(value), cell(unit), cell(origin === "override" ? html("mark", {}, origin) : origin)];
  return { words: `${name} ${value} ${origin} ${description}`, components: [component], origin, cells };
}

function connectionItem([source, target, text, carries]) {
  return { words: text, components: [source, target], cells: () => [namingCell(text, ""), cell(carries)] };
}

class Details {
  constructor({ parameters, connections }, signals, plots) {
    const rank = ({ origin }) => ["override", "model", "derived", "default"].indexOf(origin);
    this.listings = [
      new Listing("signals", signals.toSorted((a, b) => a.rank - b.rank).map(signal => signalItem(signal, plots))),
      new Listing("parameters", parameters.map(parameterItem).sort((a, b) => rank(a) - rank(b))),
      new Listing("connections", connections.map(connectionItem)),
    ];
    for (const id of ["search", "with-defaults"]) byId(id).addEventListener("input", () => this.search());
    this.search();
  }

  /** A name with a dot after it means that component alone. A search also finds parameters with their default. */
  search() {
    const query = byId("search").value, isWanted = matcher(query), component = query.slice(0, -1);
    const isComponent = query.endsWith(".") && this.listings.some(({ items }) => items.some(item => item.components.includes(component)));
    const hasDefaults = byId("with-defaults").checked || (query.trim() && !isComponent);
    const matches = item => (isComponent ? item.components.includes(component) : isWanted(item.words));
    for (const listing of this.listings) listing.filter(item => (hasDefaults || item.origin !== "default") && matches(item));
  }

  showComponent(name) {
    byId("search").value = name && `${name}.`;
    this.search();
    byId("details").scrollIntoView();
    byId("search").focus({ preventScroll: true });
  }
}
