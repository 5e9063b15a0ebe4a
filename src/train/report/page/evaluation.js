// The confusion matrix and the table of classes. `cells` are [truth, guess, count], largest first.

const mostTableClasses = 24;

function describeCell({ classes, unit }, [truth, guess, count]) {
  const { name, labels } = classes[truth];
  return `true: ${name}\npredicted: ${classes[guess].name}\n` +
    `${whole(count)} of ${whole(labels)} ${unit} (${percent(count / labels)})`;
}

/** The root makes small shares, which are the interesting ones, visible. */
const strengthOf = (classes, [truth, , count]) => Math.sqrt(count / classes[truth].labels);

function matrixTable(findings) {
  const { classes, cells, unit } = findings;
  const rows = classes.map(() => classes.map(() => el("td", { style: "--tint: transparent; --share: 0" })));
  for (const cell of cells) {
    const [truth, guess, count] = cell;
    const share = count / classes[truth].labels;
    const text = unit === "images" ? whole(count) : share >= 0.005 && percent(share, 0);
    rows[truth][guess] = el("td", {
      style: `--tint: var(${truth === guess ? "--blue" : "--red"}); --share: ${strengthOf(classes, cell)}`,
      onpointermove: (event) => showTip(event, describeCell(findings, cell)),
      onpointerleave: (event) => showTip(event, ""),
    }, text);
  }
  return el("div.scroll", {}, el("table.matrix", {},
    el("thead", {}, el("tr", {}, el("th", {}), classes.map(({ name }) => el("th", {}, named("div", name))))),
    el("tbody", {}, classes.map(({ name }, i) => el("tr", {}, named("th", name), rows[i])))));
}

/** However many classes there are, each cell stays large enough to see and to point at. */
function matrixMap(findings) {
  const { classes, cells } = findings;
  const side = 1100;
  const pitch = side / classes.length;
  const size = Math.max(pitch, 4);
  const onpointermove = (event) => {
    const scale = classes.length / event.currentTarget.clientWidth;
    const distance = ([truth, guess]) =>
      Math.max(Math.abs(guess + 0.5 - event.offsetX * scale), Math.abs(truth + 0.5 - event.offsetY * scale));
    const cell = nearest(cells, distance);
    showTip(event, distance(cell) <= Math.max(0.5, 6 * scale) && describeCell(findings, cell));
  };
  const canvas = el("canvas", { width: side, height: side, onpointermove, onpointerleave: (event) => showTip(event, "") });
  const context = canvas.getContext("2d");
  const theme = getComputedStyle(document.body);
  const [right, wrong] = ["--blue", "--red"].map((name) => theme.getPropertyValue(name));
  for (const cell of [...cells].reverse()) {
    const [truth, guess] = cell;
    context.fillStyle = truth === guess ? right : wrong;
    context.globalAlpha = 0.1 + 0.9 * strengthOf(classes, cell);
    context.fillRect((guess + 0.5) * pitch - size / 2, (truth + 0.5) * pitch - size / 2, size, size);
  }
  return canvas;
}

function commonestConfusions({ classes, cells, unit }) {
  const rows = cells.filter(([truth, guess]) => truth !== guess).slice(0, 8).map(([truth, guess, count]) =>
    el("tr", {}, named("td", classes[truth].name), named("td", classes[guess].name), el("td", {}, whole(count))));
  return rows.length > 0 && el("div", {}, el("h3", {}, "Commonest confusions"), el("table.list", {},
    el("tr", {}, el("th.words", {}, "true"), el("th.words", {}, "predicted"), el("th", {}, unit)), rows));
}

function confusionCard(findings) {
  const { classes, cells, allCells, unit } = findings;
  if (cells.length === 0) return null;
  const fits = classes.length <= mostTableClasses;
  const note = "Rows are true, columns predicted." +
    (fits && unit === "pixels" ? " Each row adds up to 100%." : "") +
    (fits ? "" : " Point at a cell for its names.") +
    (allCells > cells.length ? ` These are the largest ${whole(cells.length)} of ${whole(allCells)} cells.` : "");
  return card("Confusion matrix", note,
    fits ? matrixTable(findings) : [matrixMap(findings), commonestConfusions(findings)]);
}

function classCard({ classes, cells, unit }) {
  const mostRows = 200;
  for (const [truth, guess] of cells) if (truth !== guess) classes[truth].takenFor ??= classes[guess].name;
  const ratio = (value) => el("td.ratio", { style: `--share: ${value ?? 0}` }, percent(value));
  const columns = [
    ["class", "index", (row) => named("td", row.name)],
    [unit, "labels", (row) => el("td", {}, whole(row.labels))],
    ["precision", "precision", (row) => ratio(row.precision)],
    ["recall", "recall", (row) => ratio(row.recall)],
    unit === "pixels" && ["IoU", "iou", (row) => ratio(row.iou)],
    ["taken for", "takenFor", (row) => named("td", row.takenFor ?? "")],
  ].filter(Boolean);
  const isLong = classes.length > mostTableClasses;
  const table = el("table.list", {});

  function draw() {
    const [key, direction] = recall("order", [isLong ? "recall" : "index", 1]);
    const wanted = recall("filter", "").toLowerCase();
    const lacks = (row) => (row[key] ?? null) === null;
    const rows = classes.filter((row) => row.name.toLowerCase().includes(wanted))
      .sort((a, b) => lacks(a) - lacks(b) || direction * ((a[key] > b[key]) - (a[key] < b[key])));
    const heads = columns.map(([title, own]) =>
      el(`th.${own === "index" || own === "takenFor" ? "words" : ""}`,
        own === key ? { "aria-sort": direction > 0 ? "ascending" : "descending" } : {},
        el("button", { onclick: () => choose("order", [own, own === key ? -direction : 1]) }, title)));
    table.replaceChildren(el("tr", {}, heads),
      ...rows.slice(0, mostRows).map((row) => el("tr", {}, columns.map(([, , cell]) => cell(row)))));
    if (rows.length <= mostRows) return;
    table.append(el("tr", {}, el("td.words", { colspan: columns.length }, `and ${whole(rows.length - mostRows)} more`)));
  }
  function choose(key, value) {
    remember(key, value);
    draw();
  }

  draw();
  return card("Classes", "Choose a heading to sort by it.",
    isLong && el("input", {
      type: "search", placeholder: "Find a class", "aria-label": "Find a class", value: recall("filter", ""),
      oninput: (event) => choose("filter", event.target.value),
    }),
    el("div.scroll", {}, table));
}
