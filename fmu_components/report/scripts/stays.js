// The stays of entities in blocks, each known by its index. Their times count from the start of the run.

class Stays {
  static async load({ until, outcomes, numbers, times, attributes, changes, members }) {
    const parts = await Promise.all([
      readAll(numbers),
      unpool(times),
      readAll(attributes, unpool),
      unpack(changes),
      unpack(members),
    ]);
    return new Stays({ until, outcomes, ...parts[0], ...parts[1], attributes: parts[2] }, parts[3], parts[4]);
  }

  constructor(columns, changes, members) {
    Object.assign(this, columns);
    /** For a stay whose delay was stopped or changed: each time of that, with the progress and the remaining time. */
    this.changes = new Map();
    for (let i = 0; i < changes.length; i += 4) {
      if (!this.changes.has(changes[i])) this.changes.set(changes[i], []);
      this.changes.get(changes[i]).push(changes.slice(i + 1, i + 4));
    }
    this.members = members;
    /** For each block, the times at which entities left it for the next, in order. */
    this.departures = [];
    const { block, outcome, left, departures } = this,
      passed = this.outcomes.indexOf("left");
    for (let stay = 0; stay < left.length; stay++) {
      if (outcome[stay] === passed) (departures[block[stay]] ??= []).push(left[stay]);
    }
  }

  departed(block, time) {
    return countUpTo(this.departures[block] ?? [], time);
  }

  /** Those that are under way at a time, from the earliest arrival on. */
  at(time) {
    const { arrived, left, id } = this,
      found = [];
    for (let stay = 0; stay < id.length; stay++) if (left[stay] > time && arrived[stay] <= time) found.push(stay);
    return found.sort((a, b) => arrived[a] - arrived[b] || id[a] - id[b]);
  }

  /** Up to `most` of those that began after one time and by another. */
  begun(after, by, most) {
    const { arrived } = this,
      found = [];
    for (let stay = 0; stay < arrived.length && found.length < most; stay++) {
      if (arrived[stay] > after && arrived[stay] <= by) found.push(stay);
    }
    return found;
  }

  /** The stay that an entity had just before, or -1. */
  before(stay) {
    const { id, left, arrived } = this;
    for (let other = stay - 1; other >= 0 && left[other] >= arrived[stay]; other--)
      if (id[other] === id[stay]) return other;
    return -1;
  }

  /** An entity's stays in order, with those of the batches that it was part of. */
  journey(entity) {
    const ids = new Set([entity]);
    for (const member of ids) {
      for (let i = 0; i < this.members.length; i += 2) if (this.members[i + 1] === member) ids.add(this.members[i]);
    }
    const found = [];
    for (const id of ids)
      for (let stay = this.id.indexOf(id); stay >= 0; stay = this.id.indexOf(id, stay + 1)) found.push(stay);
    return found.sort((a, b) => this.arrived[a] - this.arrived[b] || a - b);
  }

  membersOf(batch) {
    return [...this.members.filter((_, i) => i % 2 && this.members[i - 1] === batch)];
  }

  /** For a stay whose delay has started: whether it is working, stopped or blocked, and the share of its way covered. */
  work(stay, time) {
    const started = this.started[stay],
      done = this.done[stay];
    if (time >= done) return { state: "blocked", progress: 1 };
    const timings = this.changes.get(stay) ?? [[started, 0, done - started]],
      latest = timings.findLastIndex(([when]) => when <= time);
    const [since, covered, remaining] = timings[latest],
      isStopped = latest > 0 && remaining === Infinity;
    return {
      state: isStopped ? "stopped" : "working",
      progress: covered + ((1 - covered) * (time - since)) / remaining,
    };
  }

  /** For each stay in a block with waitAtPoints, the number of its point: the first that was free at its start. */
  pointsTaken(block) {
    const { id, started, left } = this,
      freeFrom = [],
      taken = new Map();
    const own = [...id.keys()].filter(stay => this.block[stay] === block && started[stay] < Infinity);
    for (const stay of own.sort((a, b) => started[a] - started[b] || id[a] - id[b])) {
      const free = freeFrom.findIndex(time => time <= started[stay]),
        point = free < 0 ? freeFrom.length : free;
      freeFrom[point] = left[stay];
      taken.set(stay, point);
    }
    return taken;
  }

  /** A length of stay that is typical, from a sample. */
  typicalLength() {
    const lengths = [],
      step = 1 + 2 * Math.floor(this.id.length / 2000);
    for (let stay = 0; stay < this.id.length; stay += step) lengths.push(this.left[stay] - this.arrived[stay]);
    const finite = lengths.filter(length => length > 0 && length < Infinity).sort((a, b) => a - b);
    return finite[finite.length >> 1] ?? Infinity;
  }
}
