// One plot: any signals on one axis, with a legend that shows their values at the cursor.

class Plot {
  lines = [];
  isStale = true;

  /** `owner` is the `Plots` that it is one of. */
  constructor(owner, title) {
    Object.assign(this, { owner, view: owner.view, kind: title });
    this.element = byId("plot").content.firstElementChild.cloneNode(true);
    const { l, r, t, b } = CHART_MARGIN,
      times = () => this.finestTimes();
    this.part(".area").style.inset = `${t}px ${r}px ${b}px ${l}px`;
    followPointer(this.part(".area"), this.view, times);
    followKeys(this.part(".frame"), this.view, times);
    pickSignals(this.part(".picker"), {
      choices: () => owner.signals.filter(signal => !this.signals.includes(signal)),
      room: () => owner.mostOverlaid - this.lines.length,
      add: signals => signals.length && this.add(signals, ""),
    });
    this.part(".picture").addEventListener("click", () => this.savePicture());
    this.part(".numbers").addEventListener("click", () => this.saveNumbers());
    this.part(".close").addEventListener("click", () => owner.remove(this));
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  get signals() {
    return this.lines.map(({ signal }) => signal);
  }

  get unit() {
    const units = [...new Set(this.signals.map(({ unit }) => unit))];
    return units.every(Boolean) ? units.join(", ") : "";
  }

  get title() {
    const names = this.signals.map(({ name }) => name);
    return (
      this.kind || (names.length > 3 ? `${names[0]} and ${names.length - 1} more` : names.join(", ")) || "Empty plot"
    );
  }

  finestTimes() {
    return this.signals.map(({ times }) => times).sort((one, other) => other.length - one.length)[0];
  }

  /** A plot of one `kind` of signal is named after that, until the reader adds to it. */
  async add(signals, kind = this.kind) {
    await Promise.all(signals.map(signal => signal.load()));
    this.kind = kind;
    for (const signal of signals.filter(signal => !this.signals.includes(signal))) {
      let turn = 0;
      while (this.lines.some(line => line.turn === turn)) turn++;
      this.lines.push({ signal, turn, pen: penOf(turn, this.owner.colours), reading: html("data") });
    }
    this.describe();
  }

  drop(line) {
    this.lines = this.lines.filter(other => other !== line);
    this.part(".frame").focus();
    this.describe();
  }

  describe() {
    this.part("h3").textContent = this.unit ? `${this.title} [${this.unit}]` : this.title;
    this.part(".legend").replaceChildren(...this.lines.map(line => this.legendEntry(line)));
    this.isStale = true;
    this.owner.refresh();
  }

  legendEntry(line) {
    const { signal, pen, reading } = line;
    const remove = linkButton("×", () => this.drop(line), `Remove ${signal.name}`);
    remove.classList.add("on-screen");
    return html(
      "li",
      { title: signal.description },
      html("i", { style: `border-top-color: ${pen.color}; border-top-style: ${pen.border}` }),
      html("span", { class: "name" }, signal.name),
      signal.isThinned ? html("mark", {}, "thinned") : "",
      reading,
      signal.unit,
      remove,
    );
  }

  draw(width = this.part(".frame").clientWidth) {
    const { data, layout } = chartOf(this.lines, this.view, width, this.part(".frame").clientHeight);
    this.isStale = false;
    this.showMarks();
    return Plotly.react(this.part(".chart"), data, layout, { staticPlot: true });
  }

  showMarks() {
    const { view } = this,
      { cursor, clock, timeline } = view;
    const times = { cursor, clock, failed: this.owner.hasFailed ? timeline.end : null };
    for (const [name, time] of Object.entries(times)) {
      const mark = this.part(`.mark.${name}`);
      mark.hidden = !view.sees(time);
      if (!mark.hidden) mark.style.cssText = `--at: ${100 * view.shareOf(time)}%; left: var(--at)`;
    }
    if (cursor === null) return;
    this.part(".cursor span").textContent = timeline.text(cursor, 10);
    for (const { signal, reading } of this.lines) {
      const row = nearest(signal.times, cursor),
        time = signal.times[row];
      reading.value = signal.values[row];
      reading.textContent = numberText(signal.values[row]) + (time === cursor ? "" : ` at ${timeline.text(time, 10)}`);
    }
  }

  async savePicture() {
    download(
      `${this.title}.png`,
      await pictureOf(this.lines, this.view, `${document.title}: ${this.title}`, this.unit),
    );
  }

  saveNumbers() {
    const text = csvOf(this.signals, this.view.range, this.view.timeline);
    download(`${this.title}.csv`, URL.createObjectURL(new Blob([text], { type: "text/csv" })));
  }
}
