// Every piece of the page is made here, from nodes, so that names are only ever text.

const svgTags = new Set(["svg", "line", "path", "circle", "text"]);

/** `spec` is a tag and its classes, as in "div.card". Children that are false are left out. */
function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node[key] = value;
    else node.setAttribute(key, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const card = (title, note, ...children) =>
  el("section.card", {}, el("h2", {}, title), note && el("p", {}, note), ...children);
/** One line, cut short where it does not fit. */
const named = (spec, name) => el(`${spec}.name`, { title: name }, name);

const percent = (ratio, digits = 1) => (ratio === null ? "–" : `${(100 * ratio).toFixed(digits)}%`);
const whole = (count) => count.toLocaleString("en");
const brief = (value) => (value === null ? "–" : String(Number(value.toPrecision(4))));

function showTip(event, text) {
  const tip = document.getElementById("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - 240))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
}

/** The reader's choices outlast the reloads of a running report. */
const recall = (key, fallback) => history.state?.[key] ?? fallback;
const remember = (key, value) => history.replaceState({ ...history.state, [key]: value }, "");
