// The search field with which signals are added to a plot.

const MOST_MATCHES = 8;

/** `choices` gives the signals that may be added, `room` how many, and `add` takes a list of them. */
function pickSignals(picker, { choices, room, add }) {
  const input = picker.querySelector("input"),
    list = picker.querySelector(".matches");

  function offer() {
    const isWanted = matcher(input.value),
      matches = choices().filter(({ name }) => isWanted(name));
    const exact = matches.find(({ name }) => name === input.value.trim());
    const button = (text, signals) => html("button", { click: () => take(signals) }, text);
    const shown = [...new Set([exact ?? matches[0], ...matches.slice(0, MOST_MATCHES)])].filter(Boolean);
    if (!room() || !matches.length)
      return list.replaceChildren(html("small", {}, room() ? "No signal matches." : "This plot is full."));
    list.replaceChildren(...shown.map(signal => button(signal.name, [signal])));
    if (matches.length > room())
      list.append(html("small", {}, `${numberText(matches.length)} match. Type more of the name.`));
    else if (matches.length > 1) list.append(button(`Add all ${matches.length}`, matches));
  }

  function take(signals) {
    input.value = "";
    input.focus();
    list.replaceChildren();
    add(signals);
  }

  input.addEventListener("input", offer);
  input.addEventListener("click", offer);
  // Safari gives a button no focus, and the list would close before the click.
  list.addEventListener("mousedown", event => event.preventDefault());
  picker.addEventListener("keydown", event => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && !list.children.length) offer();
    const stops = [input, ...list.querySelectorAll("button")];
    if (step) stops[clamp(stops.indexOf(event.target) + step, 0, stops.length - 1)].focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else if (event.key === "Escape") take([]);
    else return;
    event.preventDefault();
  });
}
