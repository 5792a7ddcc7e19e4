// Putting the page together. All scripts are joined into one module, which ends by calling `main`.

async function main(data) {
  const view = new View(new Timeline(data)), times = data.times && unpack(data.times);
  const signals = data.signals.map(about => new Signal(about, times));
  const plots = new Plots(data, signals, view), details = new Details(data, signals, plots);
  const boxes = new Map([...document.querySelectorAll(".box")].map(box => [box.dataset.name, box]));
  const [stays] = await Promise.all([
    data.stays && Stays.load(data.stays),
    ...data.panels.map(panel => plots.add(panel.signals.map(column => signals[column]), panel.title)),
  ]);
  const animation = stays && new Animation(data.stages, stays, view, boxes, details);

  for (const [name, box] of boxes) {
    const choose = () => animation?.choose(name) || details.showComponent(name);
    box.addEventListener("click", choose);
    box.addEventListener("keydown", event => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose();
    });
  }
  unfoldForPrinting();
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
