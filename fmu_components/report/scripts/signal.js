// A recorded signal. Its numbers are unpacked when it is first plotted.

class Signal {
  /** `sharedTimes` is a promise of the times of all rows. A thinned signal has its own. */
  constructor({ times, values, ...about }, sharedTimes) {
    Object.assign(this, about, { packed: { times, values }, sharedTimes, isThinned: times !== undefined });
  }

  async load() {
    this.loading ??= Promise.all([
      this.isThinned ? unpack(this.packed.times) : this.sharedTimes,
      unpack(this.packed.values),
    ]);
    [this.times, this.values] = await this.loading;
    return this;
  }

  /** The first row within a range, and the first after it. */
  rowsIn([from, to]) {
    let first = countUpTo(this.times, from);
    while (first && this.times[first - 1] === from) first--;
    return [first, countUpTo(this.times, to)];
  }

  /** All rows in a range and one on each side. Of too many, the first, lowest, highest and last in each strip. */
  rowsToDraw(range, strips) {
    const { times, values } = this,
      [inside, after] = this.rowsIn(range);
    const first = Math.max(0, inside - 1),
      end = Math.min(times.length, after + 1);
    if (end - first <= 4 * strips) return Array.from({ length: end - first }, (_, index) => first + index);
    const rows = [],
      width = (range[1] - range[0]) / strips;
    for (let start = first; start < end;) {
      const stop = clamp(countUpTo(times, times[start] + width), start + 1, end);
      let low = start,
        high = start;
      for (let row = start; row < stop; row++) {
        if (values[row] < values[low]) low = row;
        if (values[row] > values[high]) high = row;
      }
      rows.push(...new Set([start, Math.min(low, high), Math.max(low, high), stop - 1]));
      start = stop;
    }
    return rows;
  }
}
