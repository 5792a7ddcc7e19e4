// The path that entities cover during their delay, fitted into a part of a box with its proportions kept.

class Track {
  /** With no path it is a straight line from one x to the other. */
  constructor(path, { from, to, top, bottom }) {
    const given = path.length ? path : [from, to].map(x => [x, 0]);
    const [[minX, maxX], [minY, maxY]] = [0, 1].map(axis => extent(given.map(point => point[axis])));
    const scale = Math.min(Math.abs(to - from) / (maxX - minX), (bottom - top) / (maxY - minY), Number.MAX_VALUE);
    this.points = given.map(([x, y]) => [
      (from + to) / 2 + (x - (minX + maxX) / 2) * scale,
      (top + bottom) / 2 - (y - (minY + maxY) / 2) * scale,
    ]);
    this.distances = [0];
    for (const [index, [x, y]] of this.points.slice(1).entries()) {
      const [lastX, lastY] = this.points[index];
      this.distances.push(this.distances[index] + Math.hypot(x - lastX, y - lastY));
    }
    this.element = svg("polyline", { class: "track", points: this.points.join(" ") });
  }

  /** The x and y at a share of the way. */
  along(progress) {
    const { points, distances } = this,
      distance = progress * distances.at(-1),
      next = countUpTo(distances, distance);
    if (next === points.length) return points.at(-1);
    const share = (distance - distances[next - 1]) / (distances[next] - distances[next - 1]);
    return points[next].map((value, axis) => points[next - 1][axis] + share * (value - points[next - 1][axis]));
  }

  /** The x and y of a point. Past the last, the first is used again. */
  point(index) {
    return this.points[index % this.points.length];
  }
}

const extent = numbers => [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
