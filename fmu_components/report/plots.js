// The plots share their time range. Each draws only the lows and highs that its width can show, and looks again on zoom.
(() => {
  const BUCKETS = 1000;
  const time = unpack(data.dates ?? data.time);
  const drawn = new Map();
  let range = [time[0], time[time.length - 1]];

  // Dates are milliseconds on the run's own wall clock. As text with no zone, Plotly leaves them so.
  const shown = moment => data.dates ? new Date(moment).toISOString().slice(0, -1) : moment;
  const meant = end => data.dates ? Date.parse(`${end.replace(" ", "T")}${"T00:00".slice(end.length - 10)}Z`) : end;

  function rowAt(moment) {
    let low = 0, high = time.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (time[middle] < moment) low = middle + 1; else high = middle;
    }
    return low;
  }

  function trace(series) {
    const values = series.unpacked ??= unpack(series.values);
    const first = Math.max(0, rowAt(range[0]) - 1), end = Math.min(time.length, rowAt(range[1]) + 1);
    const width = Math.ceil((end - first) / BUCKETS), x = [], y = [];
    for (let start = first; start < end; start += width) {
      const stop = Math.min(start + width, end);
      let low = start, high = start;
      for (let row = start; row < stop; row++) {
        if (values[row] < values[low]) low = row;
        if (values[row] > values[high]) high = row;
      }
      for (const row of new Set([Math.min(low, high), Math.max(low, high), stop - 1])) {
        x.push(shown(time[row]));
        y.push(values[row]);
      }
    }
    // Plotly reads tags in names.
    const name = series.name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    return { x, y, name, mode: "lines", line: { shape: "hv", width: 1.5 } };
  }

  function draw(element) {
    const layout = {
      margin: { l: 60, r: 230, t: 10, b: 25 },
      showlegend: true,
      xaxis: { range: range.map(shown), type: data.dates ? "date" : "linear" },
      yaxis: { fixedrange: true },
    };
    return Plotly.react(element, drawn.get(element).map(trace), layout, { displayModeBar: false, doubleClick: "autosize", responsive: true });
  }

  function zoom(change) {
    if (change["xaxis.autorange"]) range = [time[0], time[time.length - 1]];
    else if ("xaxis.range[0]" in change) range = [change["xaxis.range[0]"], change["xaxis.range[1]"]].map(meant);
    else return;
    for (const element of drawn.keys()) draw(element);
  }

  // A large system has hundreds of panels, so each is drawn when it comes near the screen.
  const panels = new Map();
  const watcher = new IntersectionObserver(entries => {
    for (const { target } of entries.filter(entry => entry.isIntersecting)) {
      watcher.unobserve(target);
      drawn.set(target, panels.get(target));
      draw(target).then(() => target.on("plotly_relayout", zoom));
    }
  }, { rootMargin: "1000px" });
  for (const panel of data.panels) {
    const element = document.getElementById("plots").appendChild(document.createElement("div"));
    element.className = "panel";
    panels.set(element, panel);
    watcher.observe(element);
  }
})();
