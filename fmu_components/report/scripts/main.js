// Putting the page together. All scripts are joined into one module, which ends by calling `main`.

async function main(data) {
  const view = new View(new Timeline(data)),
    times = data.times && unpack(data.times);
  const signals = data.signals.map(about => new Signal(about, times));
  const plots = new Plots(data, signals, view),
    details = new Details(data, signals, plots);
  const boxes = boxesByName();
  const firstPlots = data.panels.map(({ title, signals: columns }) =>
    plots.add(
      columns.map(column => signals[column]),
      title,
    ),
  );
  const stays = data.stays && (await Stays.load(data.stays));
  const animation = stays && new Animation(data.stages, stays, view, boxes, details);
  // What matters most in a failed run is its end.
  animation?.seek(data.hasFailed ? stays.until : stays.until / 2);

  onChoiceOfBox(boxes, name => animation?.choose(name) || details.showComponent(name));
  highlightWires(boxes);
  document.querySelectorAll(".box.failed").forEach(bringIntoSight);
  unfoldForPrinting();
  await Promise.all(firstPlots);
  document.body.classList.add("ready");
}

function unfoldForPrinting() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const each of folded) each.open = true;
  });
  addEventListener("afterprint", () => folded.forEach(each => (each.open = false)));
}
