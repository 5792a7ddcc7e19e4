// All plots, which share one range. Those out of sight are drawn when they come near, or before printing.

const PRINTED_WIDTH = 660;
const NEAR_SIGHT = 100;

class Plots {
  all = [];
  loading = loadPlotly();

  constructor({ colours, mostOverlaid, hasFailed }, signals, view) {
    Object.assign(this, { colours, mostOverlaid, hasFailed, signals, view });
    this.watcher = new IntersectionObserver(() => this.refresh(), { rootMargin: `${NEAR_SIGHT}px` });
    this.connectControls();
    view.addEventListener("range", () => this.redraw());
    for (const name of ["cursor", "clock"])
      view.addEventListener(name, () => this.all.forEach(plot => plot.showMarks()));
    addEventListener("resize", () => this.isPrinting || this.redraw());
    addEventListener("beforeprint", () => {
      this.isPrinting = true;
      for (const plot of this.all) plot.draw(PRINTED_WIDTH);
    });
    addEventListener("afterprint", () => {
      this.isPrinting = false;
      this.redraw();
    });
  }

  connectControls() {
    const { view } = this,
      { timeline, whole } = view;
    const showFrom = timeline.field(byId("from"), time =>
      view.show(time, time < view.range[1] ? view.range[1] : whole[1]),
    );
    const showTo = timeline.field(byId("to"), time => view.show(time > view.range[0] ? view.range[0] : whole[0], time));
    const showRange = () => [showFrom, showTo].forEach((show, end) => show(view.range[end]));
    view.addEventListener("range", showRange);
    showRange();
    byId("zoom-in").addEventListener("click", () => view.zoom(2));
    byId("zoom-out").addEventListener("click", () => view.zoom(1 / 2));
    byId("zoom-all").addEventListener("click", () => view.show(...whole));
    byId("add-plot").addEventListener("click", async () => (await this.add([])).part("input").focus());
  }

  async add(signals, title = "") {
    await this.loading;
    const plot = new Plot(this, title);
    this.all.push(plot);
    byId("plot-list").append(plot.element);
    this.watcher.observe(plot.element);
    await plot.add(signals);
    return plot;
  }

  remove(plot) {
    this.all = this.all.filter(other => other !== plot);
    this.watcher.unobserve(plot.element);
    Plotly.purge(plot.part(".chart"));
    plot.element.remove();
    byId("add-plot").focus({ preventScroll: true });
  }

  redraw() {
    for (const plot of this.all) plot.isStale = true;
    this.refresh();
  }

  refresh() {
    const isNear = ({ element }) => {
      const { top, bottom } = element.getBoundingClientRect();
      return bottom >= -NEAR_SIGHT && top <= innerHeight + NEAR_SIGHT;
    };
    for (const plot of this.all.filter(plot => plot.isStale && isNear(plot))) plot.draw();
  }
}
