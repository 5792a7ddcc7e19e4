// Numbers and times as text, and times on an axis.

const NEVER = 1e60;
const FORMATS = [];

/** With this many significant digits, but with all that stand before the point. */
function numberText(value, digits = 6) {
  const size = Math.abs(value);
  if (value === NEVER) return "never";
  if (!(size < 1e15) || (size && size < 1e-5))
    return isFinite(value) ? (+value.toPrecision(digits)).toExponential() : String(value);
  const decimals = size ? Math.max(0, digits - 1 - Math.floor(Math.log10(size))) : 0;
  FORMATS[decimals] ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: Math.min(20, decimals) });
  return FORMATS[decimals].format(value + 0);
}

/** With a calendar the axis is in milliseconds on the run's own wall clock, whatever zone the reader is in. */
class Timeline {
  constructor({ start, end, timeUnit, calendar }) {
    Object.assign(this, { start, end, unit: timeUnit, calendar });
    this.title = calendar ? `date${calendar.zone && ` (${calendar.zone})`}` : `time${timeUnit && ` [${timeUnit}]`}`;
  }

  offset(time) {
    const { offsets } = this.calendar;
    return (offsets.findLast(([since]) => since <= time) ?? offsets[0])[1];
  }

  toAxis(time) {
    return this.calendar ? this.calendar.origin + time * this.calendar.unit + this.offset(time) : time;
  }

  fromAxis(place) {
    if (!this.calendar) return place;
    const { origin, unit } = this.calendar,
      without = offset => (place - origin - offset) / unit;
    return without(this.offset(without(this.offset(without(0)))));
  }

  /** As Plotly takes it. It leaves a date with no zone as it is. */
  plotted(time) {
    return this.calendar ? new Date(Math.round(this.toAxis(time))).toISOString().slice(0, -1).replace("T", " ") : time;
  }

  /** `digits` count from the size of the run, so a late start costs none. */
  text(time, digits = 7) {
    if (this.calendar) return this.plotted(time).replace(".000", "");
    const lateness = Math.floor(Math.log10(Math.abs(time) / (this.end - this.start || 1)));
    return numberText(time, Math.min(16, digits + Math.max(0, lateness)));
  }

  /** The date as the results' CSV has it. */
  stamp(time) {
    if (!this.calendar.zone) return this.text(time);
    const offset = this.offset(time);
    return `${this.text(time)}${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
  }

  duration(span) {
    return `${numberText(span, 5)} ${this.unit}`.trim();
  }

  /** The time that a reader has typed, or NaN. Commas may only part thousands. */
  parse(typed) {
    const text = typed.trim();
    if (!this.calendar) return text ? +text.replace(/(?<=^-?[1-9][\d,]*),(?=\d{3}(\D|$))/g, "") : NaN;
    return /^\d{4}-/.test(text)
      ? this.fromAxis(Date.parse(`${text.replace(" ", "T")}${text.length > 10 ? "" : "T00:00"}Z`))
      : NaN;
  }

  /** Let an input take times. Returns the function that shows one in it. */
  field(input, take) {
    input.style.setProperty("--characters", this.calendar ? 19 : Math.max(9, this.text(this.end).length + 4));
    input.addEventListener("change", () => {
      const time = this.parse(input.value);
      input.setAttribute("aria-invalid", isNaN(time));
      if (!isNaN(time)) take(time);
    });
    return time => {
      input.value = this.calendar ? this.text(time).slice(0, 19) : this.text(time);
      input.removeAttribute("aria-invalid");
    };
  }
}
