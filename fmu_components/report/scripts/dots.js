// The dots that stand for entities. A spot has x, y, a state, and the ids of all that are on it.

const DOT = 12;

const dotWidth = count => (count > 1 ? 7 + 6.5 * numberText(count).length : DOT);

/** A dot for one entity, or a wider one with the number of those on its spot. */
function dotOf({ x, y, state, ids }, followed) {
  const count = ids.length,
    text = count > 1 ? numberText(count) : "",
    width = dotWidth(count);
  const classes = `dot ${state}${ids.includes(followed) ? " followed" : ""}`;
  return svg(
    "g",
    { class: classes, transform: `translate(${x} ${y})`, "data-id": count > 1 ? "" : ids[0] },
    svg("title", {}, count > 1 ? `${text} entities` : `entity ${ids[0]}`),
    svg("rect", { x: -width / 2, y: -DOT / 2, width, height: DOT, rx: state === "blocked" ? 2 : DOT / 2 }),
    svg("text", { y: 3.4 }, text),
  );
}

/** Spots for a line, leftwards from the x of its front. Those that find no room share the last. */
function lineSpots(line, back, front, y) {
  const pitch = DOT + 1,
    room = front - back + pitch;
  const singles =
    line.length * pitch <= room ? line.length : Math.max(0, Math.floor((room - dotWidth(line.length)) / pitch));
  const spots = line
    .slice(0, singles)
    .map(({ id, state }, place) => ({ x: front - place * pitch, y, state, ids: [id] }));
  const rest = line.slice(singles),
    overhang = (dotWidth(rest.length) - DOT) / 2;
  const x = Math.max(front - singles * pitch - overhang, back + overhang - DOT / 2);
  return rest.length ? [...spots, { x, y, state: rest[0].state, ids: rest.map(({ id }) => id) }] : spots;
}

/** Entities whose dots would cover one another share a spot. Where their states differ, one stands above the other. */
function mergedSpots(placed) {
  const spots = [],
    close = 0.8 * DOT,
    widest = dotWidth(placed.length) + 1;
  for (const { id, state, x, y } of placed) {
    const covers = spot =>
      Math.abs(spot.x - x) < (spot.ids.length > 1 ? widest : close) && Math.abs(spot.level - y) < close;
    const spot = spots.findLast(each => each.state === state && covers(each));
    if (spot) spot.ids.push(id);
    else spots.push({ x, y: spots.some(covers) ? y - DOT : y, level: y, state, ids: [id] });
  }
  return spots;
}
