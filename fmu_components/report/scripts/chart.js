// The figure that Plotly draws of some signals.

const CHART_MARGIN = { l: 58, r: 14, t: 20, b: 42 };
const DASHES = [
  ["solid", "solid"],
  ["dash", "dashed"],
  ["dot", "dotted"],
  ["dashdot", "double"],
];
const PIXELS_PER_STRIP = 2,
  PIXELS_PER_MARKER = 18;

/** Plotly is large. Given an address, a browser parses it on another thread, while the rest of the page starts. */
function loadPlotly() {
  const src = URL.createObjectURL(new Blob([byId("plotly").textContent], { type: "text/javascript" }));
  return new Promise((load, error) => document.head.append(html("script", { src, load, error })));
}

/** Plotly reads tags in text. */
const withoutTags = text => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** The style of a plot's nth line, for Plotly and for CSS. */
function penOf(turn, colours) {
  const [dash, border] = DASHES[Math.floor(turn / colours.length)];
  return { color: colours[turn % colours.length], dash, border };
}

function traceOf(signal, { color, dash }, view, pixels) {
  const rows = signal.rowsToDraw(view.range, pixels / PIXELS_PER_STRIP),
    isSparse = rows.length * PIXELS_PER_MARKER < pixels;
  return {
    name: withoutTags(signal.unit ? `${signal.name} [${signal.unit}]` : signal.name),
    x: rows.map(row => view.timeline.plotted(signal.times[row])),
    y: rows.map(row => (Math.abs(signal.values[row]) < NEVER ? signal.values[row] : null)),
    // Between the points of a thinned signal nothing is known, so no line joins them once they stand apart.
    mode: !isSparse ? "lines" : signal.isThinned ? "markers" : "lines+markers",
    line: { color, dash, width: 1.6, shape: signal.isHeld && !signal.isThinned ? "hv" : "linear" },
    marker: { color, size: 4.5 },
  };
}

function chartOf(lines, view, width, height) {
  const { timeline } = view,
    axis = { gridcolor: "#e6eaee", zerolinecolor: "#b9c3cd", separatethousands: true };
  const pixels = width - CHART_MARGIN.l - CHART_MARGIN.r;
  return {
    data: lines.map(({ signal, pen }) => traceOf(signal, pen, view, pixels)),
    layout: {
      width,
      height,
      margin: CHART_MARGIN,
      showlegend: false,
      font: { family: "system-ui, sans-serif", size: 11, color: "#56626f" },
      xaxis: {
        ...axis,
        type: timeline.calendar ? "date" : "linear",
        range: view.range.map(time => timeline.plotted(time)),
        exponentformat: "none",
        tickangle: 0,
        nticks: Math.max(3, Math.floor(pixels / (40 + 7 * Math.min(12, timeline.text(view.range[1], 2).length)))),
        title: { text: timeline.calendar ? "" : withoutTags(timeline.title), standoff: 4 },
      },
      yaxis: { ...axis, exponentformat: "e", minexponent: 5 },
    },
  };
}

/** The same as a PNG that stands alone, with its title and legend. Returns a promise of its address. */
function pictureOf(lines, view, title, unit) {
  const size = { width: 1100, height: 480 },
    { data, layout } = chartOf(lines, view, size.width, size.height);
  Object.assign(layout, {
    showlegend: true,
    margin: { l: 70, r: 20, t: 50, b: 60 },
    title: { text: withoutTags(title) },
  });
  layout.font.size = 13;
  layout.xaxis.title = { text: withoutTags(view.timeline.title) };
  layout.yaxis.title = { text: withoutTags(unit) };
  return Plotly.toImage({ data, layout }, { format: "png", scale: 2, ...size });
}
