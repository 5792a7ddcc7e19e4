// Each stage is one block. Its moves are rows of time, id, place, progress and pace, in order of time.
(() => {
  const GONE = 0, IN_LINE = 1, AT_POINT = 3;
  const FIELDS = 5, WIDTH = 1100, LEFT = 330, RIGHT = 1070, MOST_IN_LINE = 24, MOST_DRAWN = 3000, SECONDS_PER_RUN = 60;
  const firstDate = data.dates && unpack(data.dates)[0];
  const [canvas, play, slider, clock, speed] = ["stage", "play", "slider", "clock", "speed"].map(id => document.getElementById(id));
  const pen = canvas.getContext("2d"), span = data.end - data.start;

  function prepare(stage, top) {
    const moves = unpack(stage.moves), count = moves.length / FIELDS;
    const ends = new Float64Array(count).fill(Infinity), open = new Map();
    for (let move = 0; move < count; move++) {
      const id = moves[move * FIELDS + 1];
      if (open.has(id)) ends[open.get(id)] = moves[move * FIELDS];
      if (moves[move * FIELDS + 2] === GONE) open.delete(id); else open.set(id, move);
    }
    const path = stage.path && (stage.path.length ? stage.path : [[0, 0], [1, 0]]);
    const height = path?.some(([, y]) => y !== path[0][1]) ? 170 : 62;
    return { name: stage.name, moves, count, ends, top, height, ...(path && fit(path, top + 26, height - 44)) };
  }

  function fit(path, top, height) {
    const xs = path.map(([x]) => x), ys = path.map(([, y]) => y);
    const left = Math.min(...xs), high = Math.max(...ys), across = Math.max(...xs) - left, down = high - Math.min(...ys);
    const scale = Math.min(across ? (RIGHT - LEFT) / across : Infinity, down ? height / down : Infinity, 1e9);
    const points = path.map(([x, y]) => [LEFT + (x - left) * scale, top + (height - down * scale) / 2 + (high - y) * scale]);
    const distances = [0];
    points.slice(1).forEach(([x, y], i) => distances.push(distances[i] + Math.hypot(x - points[i][0], y - points[i][1])));
    return { points, distances };
  }

  function along({ points, distances }, progress) {
    const distance = Math.min(progress, 1) * distances.at(-1);
    const next = distances.findIndex(reached => reached > distance);
    if (next < 1) return points.at(-1);
    const share = (distance - distances[next - 1]) / (distances[next] - distances[next - 1]);
    return points[next].map((value, axis) => points[next - 1][axis] + share * (value - points[next - 1][axis]));
  }

  function dot(id, [x, y]) {
    pen.fillStyle = `hsl(${(id * 137.5) % 360} 65% 48%)`;
    pen.beginPath();
    pen.arc(x, y, 5.5, 0, 2 * Math.PI);
    pen.fill();
  }

  function drawStage(stage, elapsed) {
    const { moves, ends, points, top, height } = stage;
    if (points) {
      pen.beginPath();
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    }
    let inLine = 0, delayed = 0;
    for (let move = 0, at = 0; move < stage.count && moves[at] <= elapsed; move++, at += FIELDS) {
      const place = moves[at + 2];
      if (place === GONE || ends[move] <= elapsed) continue;
      if (place === IN_LINE) {
        if (inLine++ < MOST_IN_LINE) dot(moves[at + 1], [LEFT - 15 - 12.5 * inLine, top + height / 2 + 4]);
      } else if (delayed++ < MOST_DRAWN) {
        const progress = moves[at + 3] + moves[at + 4] * (elapsed - moves[at]);
        dot(moves[at + 1], place === AT_POINT ? points[moves[at + 3]] : along(stage, progress));
      }
    }
    const caption = `${stage.name}: ${inLine} waiting` + (points ? `, ${delayed} being delayed` : "");
    pen.fillStyle = "#1d2733";
    pen.fillText(caption, 0, top + 16);
    return caption;
  }

  let bottom = 6;
  const stages = data.stages.map(stage => {
    const prepared = prepare(stage, bottom);
    bottom += prepared.height;
    return prepared;
  });
  const sharpness = bottom < 8000 ? 2 : 1;
  [canvas.width, canvas.height] = [WIDTH * sharpness, bottom * sharpness];
  pen.scale(sharpness, sharpness);
  Object.assign(pen, { font: "14px system-ui, sans-serif", strokeStyle: "#d5dbe1", lineWidth: 5, lineJoin: "round" });

  let position = 0, lastFrame = null, request = null;

  function draw() {
    pen.clearRect(0, 0, WIDTH, bottom);
    slider.value = position;
    clock.value = data.dates ? new Date(firstDate + position * span * data.millisecondsPerUnit).toISOString().slice(0, 19).replace("T", " ") : `time ${+(data.start + position * span).toFixed(Math.max(0, Math.min(20, 4 - Math.floor(Math.log10(span)))))}`;
    canvas.setAttribute("aria-label", stages.map(stage => drawStage(stage, position * span)).join(". "));
  }

  function frame(now) {
    position = Math.min(1, position + (now - (lastFrame ?? now)) / 1000 / SECONDS_PER_RUN * speed.value);
    lastFrame = now;
    draw();
    if (position < 1) request = requestAnimationFrame(frame); else pause();
  }

  function pause() {
    cancelAnimationFrame(request);
    request = lastFrame = null;
    play.textContent = "Play";
  }

  play.onclick = () => {
    if (request !== null) return pause();
    if (position >= 1) position = 0;
    play.textContent = "Pause";
    request = requestAnimationFrame(frame);
  };
  slider.oninput = () => {
    position = +slider.value;
    draw();
  };
  draw();
})();
