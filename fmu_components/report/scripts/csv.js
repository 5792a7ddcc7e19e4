// The numbers of a plot as CSV.

/** Text that a spreadsheet would take for a formula gets an apostrophe in front. */
function csvHeading(text) {
  const plain = /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
  return /[",;\r\n]/.test(plain) ? `"${plain.replaceAll('"', '""')}"` : plain;
}

/** Every row in the range, with all digits. A thinned signal has a blank where the page holds no value. */
function csvOf(signals, range, timeline) {
  const spans = signals.map(signal => signal.rowsIn(range)),
    next = spans.map(([first]) => first);
  const timeOf = column => (next[column] < spans[column][1] ? signals[column].times[next[column]] : Infinity);
  const lines = [
    ["time", ...(timeline.calendar ? ["date"] : []), ...signals.map(({ name }) => csvHeading(name))].join(),
  ];
  for (;;) {
    const time = Math.min(...signals.map((_, column) => timeOf(column)));
    if (time === Infinity) return `${lines.join("\n")}\n`;
    const cells = signals.map((signal, column) => (timeOf(column) === time ? signal.values[next[column]++] : ""));
    lines.push([time, ...(timeline.calendar ? [timeline.stamp(time)] : []), ...cells].join());
  }
}
