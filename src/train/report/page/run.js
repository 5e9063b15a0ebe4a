// The page as a whole. This file comes last, and starts it.

function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${Math.floor(seconds % 60)} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function headerOf({ name, state, reason, written, epoch, epochs, step, steps, skipped, seconds, facts }) {
  const isRunning = state === "running";
  const age = Date.now() / 1000 - written;
  const notes = [
    `epoch ${whole(epoch)} of ${whole(epochs)}`,
    isRunning && `about ${duration((seconds * (steps - step)) / step)} left`,
    `batches of ${facts.input.replaceAll("x", "×")} in ${facts.precision}`,
    `${facts.loss}, ${facts.optimizer}`,
    facts.device,
    new Date(1000 * written).toLocaleString(),
  ];
  return el("header", {},
    el("div", {}, el("h1", {}, name), el(`span.state.${state}`, {}, state)),
    el("p", {}, notes.filter(Boolean).join(" · ")),
    isRunning && el("progress", { value: step, max: steps }),
    isRunning && age > 120 && el("p.red", {}, `No news for ${duration(age)}: the run may have been killed.`),
    skipped > 0 && el("p.red", {}, `${whole(skipped)} steps were skipped because they were not finite.`),
    reason && el("p.red", {}, reason));
}

function tilesOf({ findings, curves, step, seconds }) {
  const tile = (title, figure, note) => el("div.card", {}, el("small", {}, title), el("b", {}, figure), el("small", {}, note));
  const [, loss, accuracy] = curves.training.at(-1) ?? [0, null, null];
  const tiles = [tile("Training time", duration(seconds), `${whole(step)} steps`)];
  if (!findings) {
    tiles.unshift(tile("Accuracy", percent(accuracy, 2), "training, latest steps"), tile("Loss", brief(loss), "training, latest steps"));
    return el("div.row.tiles", {}, tiles);
  }
  const { split, epoch, samples, classes, top5, meanIou } = findings;
  const note = `${split}, after epoch ${whole(epoch)}`;
  return el("div.row.tiles", {},
    tile(meanIou === null ? "Accuracy" : "Pixel accuracy", percent(findings.accuracy, 2), note),
    top5 !== null && classes.length > 5 && tile("Top-5 accuracy", percent(top5, 2), note),
    meanIou !== null && tile("Mean IoU", percent(meanIou, 2), note),
    tile("Loss", brief(findings.loss), note),
    tile("Images", whole(samples), `${split}, in ${whole(classes.length)} classes`),
    tiles);
}

function chartsOf({ curves: { split, training, evaluations, rates }, epochs, step, steps }) {
  const column = (rows, index) => rows.map((row) => [(row[0] * epochs) / steps, row[index]]);
  const both = (index) => [
    { name: "training", colour: "blue", points: column(training, index), noisyStart: true },
    { name: split, colour: "orange", points: column(evaluations, index), dots: true },
  ];
  const iou = { name: `${split} mean IoU`, colour: "green", points: column(evaluations, 3), dots: true };
  const rate = (name, rows, planned) => ({ name, colour: "blue", points: column(rows, 1), planned });
  const isTiny = rates.every(([, value]) => value < 0.002);
  return el("div.row.charts", {},
    lineChart("Loss", both(1), epochs, brief),
    lineChart("Accuracy", [...both(2), iou], epochs, (ratio) => `${brief(100 * ratio)}%`),
    lineChart("Learning rate", [
      rate("rate", rates.filter(([at]) => at <= step), false),
      rate("planned", rates.filter(([at]) => at > step), true),
    ], epochs, (value) => (isTiny && value > 0 ? Number(value.toPrecision(3)).toExponential() : brief(value))));
}

function sectionsOf(given) {
  const findings = {
    ...given,
    unit: given.overlays ? "pixels" : "images",
    classes: given.classes.map(([name, labels, precision, recall, iou], index) =>
      ({ index, name, labels, precision, recall, iou })),
  };
  return [
    el("div.row.pair", {}, confusionCard(findings), classCard(findings)),
    findings.overlays ? overlayCard(findings) : mistakeCard(findings),
  ];
}

const run = JSON.parse(document.getElementById("data").textContent);
document.title = `${run.name} · wick`;
document.querySelector("main").replaceChildren(
  headerOf(run), tilesOf(run), chartsOf(run), ...(run.findings ? sectionsOf(run.findings) : []),
  el("details.card", { ...(recall("config", false) && { open: "" }), ontoggle: (event) => remember("config", event.target.open) },
    el("summary", {}, "Config"), el("pre", {}, run.facts.config)));

if (run.state === "running") {
  const isInUse = () => document.activeElement.type === "search" || String(getSelection()) !== "";
  setInterval(() => isInUse() || location.reload(), 5000);
}
