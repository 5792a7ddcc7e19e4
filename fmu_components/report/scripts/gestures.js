// What the pointer and the keys do in a plot.

const SHORTEST_DRAG = 8;

/** `times` gives the recorded times that the cursor may stand on, if the plot has any. */
function followPointer(area, view, times) {
  const selection = area.querySelector(".selection");
  const shareAt = x => clamp((x - area.getBoundingClientRect().left) / area.clientWidth, 0, 1);
  let pressedAt = null;
  const isDrag = event => pressedAt !== null && Math.abs(event.clientX - pressedAt) >= SHORTEST_DRAG;
  const ends = event => [Math.min, Math.max].map(pick => shareAt(pick(pressedAt, event.clientX)));

  function point(event) {
    if (times()) view.set("cursor", times()[nearest(times(), view.timeAt(shareAt(event.clientX)))]);
    selection.hidden = !isDrag(event);
    if (selection.hidden) return;
    const [from, to] = ends(event);
    Object.assign(selection.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
  }

  function release() {
    pressedAt = null;
    selection.hidden = true;
  }

  area.addEventListener("pointermove", point);
  area.addEventListener("pointerdown", event => {
    if (event.button) return;
    area.setPointerCapture(event.pointerId);
    pressedAt = event.clientX;
    point(event);
  });
  area.addEventListener("pointerup", event => {
    if (isDrag(event)) view.show(...ends(event).map(share => view.timeAt(share)));
    else if (pressedAt !== null) moveClockToCursor(view);
    release();
  });
  area.addEventListener("pointercancel", release);
  area.addEventListener("dblclick", () => view.show(...view.whole));
}

function followKeys(frame, view, times) {
  /** By one row, or by a tenth of the range. The range comes along. */
  function step(direction, isLong) {
    if (!times()) return;
    const rows = times(),
      [from, to] = view.range;
    let row = nearest(rows, direction > 0 ? from : to);
    if (view.sees(view.cursor)) {
      const next = nearest(rows, view.cursor) + direction,
        far = nearest(rows, view.cursor + (direction * (to - from)) / 10);
      row = clamp(isLong ? (direction > 0 ? Math.max : Math.min)(next, far) : next, 0, rows.length - 1);
    }
    if (!view.sees(rows[row])) view.show(rows[row] - (to - from) / 2, rows[row] + (to - from) / 2);
    view.set("cursor", rows[row]);
  }

  frame.addEventListener("keydown", event => {
    const action = {
      ArrowLeft: () => step(-1, event.shiftKey),
      ArrowRight: () => step(1, event.shiftKey),
      "+": () => view.zoom(2),
      "=": () => view.zoom(2),
      "-": () => view.zoom(1 / 2),
      0: () => view.show(...view.whole),
      Enter: () => moveClockToCursor(view),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

function moveClockToCursor(view) {
  if (view.clock !== null && view.cursor !== null) view.dispatchEvent(new CustomEvent("seek", { detail: view.cursor }));
}
