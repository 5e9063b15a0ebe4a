/** Round values that span `low` to `high` in about `count` steps. */
function ticksOf(low, high, count, smallestStep = 0) {
  const rough = (high - low || Math.abs(high) || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(smallestStep, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const first = Math.floor(low / step);
  const last = Math.max(first + 1, Math.ceil(high / step));
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

const nearest = (items, distance) => items.reduce((a, b) => (distance(b) < distance(a) ? b : a));

/** Each line is {name, colour, points: [[epoch, value]], dots, planned}. */
function lineChart(title, allLines, epochs, format) {
  const lines = allLines
    .map((line) => ({ ...line, points: line.points.filter(([, value]) => value !== null) }))
    .filter((line) => line.points.length > 0);
  if (lines.length === 0) return card(title, "Nothing is measured yet.");

  // The first steps are far worse than the rest, and would flatten them.
  const reached = Math.max(...lines.map((line) => line.points.at(-1)[0]));
  const values = lines.flatMap((line) =>
    line.points.filter(([epoch]) => !line.noisyStart || epoch >= reached / 20 || line.points.length < 5),
  ).map(([, value]) => value);
  const levels = ticksOf(values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b)), 5);
  const [width, height, left, right, top, bottom] = [340, 210, 46, 330, 10, 176];
  const x = (epoch) => left + ((right - left) * epoch) / epochs;
  const y = (value) => bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]);

  const grid = levels.flatMap((level) => [
    el("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
    el("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, format(level)),
  ]);
  const axis = ticksOf(0, epochs, 6, 1).filter((epoch) => epoch <= epochs)
    .map((epoch) => el("text", { x: x(epoch), y: bottom + 16, "text-anchor": "middle" }, whole(epoch)));
  const curves = lines.flatMap(({ colour, points, dots, planned }) => [
    el(`path.${colour}.${planned ? "planned" : ""}`,
      { d: `M${points.map(([epoch, value]) => `${x(epoch)},${y(value)}`).join("L")}` }),
    ...(points.length <= (dots ? 30 : 1) ? points : [])
      .map(([epoch, value]) => el(`circle.${colour}`, { cx: x(epoch), cy: y(value), r: 2.5 })),
  ]);
  const cursor = el("line.cursor", { y1: top, y2: bottom, x1: -9, x2: -9 });
  const moveCursor = (at) => ["x1", "x2"].forEach((end) => cursor.setAttribute(end, at));

  function onpointermove(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const at = Math.max(left, Math.min(right, ((event.clientX - box.left) * width) / box.width));
    moveCursor(at);
    showTip(event, lines.map(({ name, points }) => {
      const [epoch, value] = nearest(points, (point) => Math.abs(x(point[0]) - at));
      return `${name}: ${format(value)} at epoch ${Number(epoch.toFixed(2))}`;
    }).join("\n"));
  }
  function onpointerleave(event) {
    moveCursor(-9);
    showTip(event, "");
  }

  return card(title, "",
    el("div.legend", {}, lines.filter((line) => !line.planned)
      .map(({ name, colour }) => el("span", {}, el(`i.${colour}`, {}), name))),
    el("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title, onpointermove, onpointerleave },
      grid, axis, el("text", { x: (left + right) / 2, y: height - 3, "text-anchor": "middle" }, "epoch"), cursor,
      el("svg", { width, height: bottom + 4 }, curves)));
}
