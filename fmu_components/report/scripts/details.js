// The tables of signals, parameters and connections, under one search.

/** A long name breaks at its dots. */
function namingCell(name, description) {
  const parts = name.split(/(?<=\.)/).flatMap(part => [part, html("wbr")]);
  return html("th", { scope: "row" }, html("span", {}, ...parts), html("small", {}, description));
}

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
  const cells = () => [
    namingCell(name, description),
    cell(value),
    cell(unit),
    cell(origin === "override" ? html("mark", {}, origin) : origin),
  ];
  return { words: `${name} ${value} ${origin} ${description}`, components: [component], origin, cells };
}

function connectionItem([source, target, text, carries]) {
  return { words: text, components: [source, target], cells: () => [namingCell(text, ""), cell(carries)] };
}

class Details {
  constructor({ parameters, connections }, signals, plots) {
    const rank = ({ origin }) => ["override", "model", "derived", "default"].indexOf(origin);
    this.listings = [
      new Listing(
        "signals",
        signals.toSorted((a, b) => a.rank - b.rank).map(signal => signalItem(signal, plots)),
      ),
      new Listing(
        "parameters",
        parameters.map(parameterItem).sort((a, b) => rank(a) - rank(b)),
      ),
      new Listing("connections", connections.map(connectionItem)),
    ];
    for (const id of ["search", "with-defaults"]) byId(id).addEventListener("input", () => this.search());
    this.search();
  }

  /** A name with a dot after it means that component alone. A search also finds parameters with their default. */
  search() {
    const query = byId("search").value,
      isWanted = matcher(query),
      component = query.slice(0, -1);
    const isComponent =
      query.endsWith(".") && this.listings.some(({ items }) => items.some(item => item.components.includes(component)));
    const hasDefaults = byId("with-defaults").checked || (query.trim() && !isComponent);
    const matches = item => (isComponent ? item.components.includes(component) : isWanted(item.words));
    for (const listing of this.listings)
      listing.filter(item => (hasDefaults || item.origin !== "default") && matches(item));
  }

  showComponent(name) {
    byId("search").value = name && `${name}.`;
    this.search();
    byId("details").scrollIntoView();
    byId("search").focus({ preventScroll: true });
  }
}
