// The boxes of the diagram.

const SIGHT_MARGIN = 20;

const boxesByName = () => new Map([...document.querySelectorAll(".box")].map(box => [box.dataset.name, box]));

/** By the pointer or the keyboard. `choose` gets the component's name. */
function onChoiceOfBox(boxes, choose) {
  for (const [name, box] of boxes) {
    box.addEventListener("click", () => choose(name));
    box.addEventListener("keydown", event => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(name);
    });
  }
}

/** While the pointer or the focus is on a box, its wires stand out. */
function highlightWires(boxes) {
  const wires = document.querySelectorAll(".wire");
  const light = name =>
    wires.forEach(wire => wire.classList.toggle("lit", [wire.dataset.source, wire.dataset.target].includes(name)));
  for (const [name, box] of boxes) {
    for (const event of ["pointerenter", "focus"]) box.addEventListener(event, () => light(name));
    for (const event of ["pointerleave", "blur"]) box.addEventListener(event, () => light(null));
  }
}

/** Scroll the diagram, but not the page. */
function bringIntoSight(box) {
  const diagram = byId("diagram"),
    inner = box.getBoundingClientRect(),
    outer = diagram.getBoundingClientRect();
  const beyond = (low, high) =>
    Math.min(0, inner[low] - outer[low] - SIGHT_MARGIN) + Math.max(0, inner[high] - outer[high] + SIGHT_MARGIN);
  diagram.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}
