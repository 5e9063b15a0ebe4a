/** The end of a path tells files apart, and the whole is there to point at. */
const fileName = (path) => el("div.name", { title: path },
  path.slice(path.lastIndexOf("/") + 1).replace(/^.*\[(\d+)\]$/s, "sample $1"));

function mistakeCard({ classes, mistakes }) {
  if (mistakes.length === 0) return card("Worst mistakes", "There are none.");
  const line = (colour, mark, name) => el(`div.name.${colour}`, { title: name }, `${mark} ${name}`);
  return card("Worst mistakes",
    "The most confident wrong answers (✗), with the true class (✓). Wrong labels tend to turn up here.",
    el("div.gallery", {}, mistakes.map(({ name, truth, guess, probability, image }) =>
      el("figure", {}, el("img", { src: image, alt: name }), el("figcaption", {},
        line("green", "✓", classes[truth].name),
        line("red", `✗ ${percent(probability, 0)}`, classes[guess].name),
        fileName(name))))));
}

function overlayCard({ classes, overlays, legend }) {
  const pane = (title, image, layer) => el("div.layers", {},
    el("img", { src: image, alt: "" }), layer && el("img", { src: layer, alt: title }), el("small", {}, title));
  const figure = ({ name, wrong, image, truth, guess, errors }) => el("figure.overlay", {},
    el("figcaption", {}, fileName(name)),
    el("div", {}, pane("image", image), pane("truth", image, truth), pane("prediction", image, guess),
      pane(`${percent(wrong)} wrong, in white`, image, errors)));
  const group = (title, members) => members.length > 0 && [el("h3", {}, title), ...members.map(figure)];
  const key = (colour, name) => el("span.name", { title: name }, el("i", { style: `color: ${colour}` }), name);
  const setOpacity = (value) => {
    remember("opacity", value);
    section.style.setProperty("--opacity", value);
  };

  const section = card("Masks", "",
    el("div.controls", {},
      el("div.legend", {}, legend.map(([index, colour]) => key(colour, classes[index].name)), key("#000", "ignored")),
      el("label", {}, "Opacity", el("input", {
        type: "range", min: 0, max: 1, step: 0.05, value: recall("opacity", 0.65),
        oninput: (event) => setOpacity(event.target.value),
      }))),
    group("The most wrong pixels", overlays.filter((overlay) => overlay.isWorst)),
    group("From across the split", overlays.filter((overlay) => !overlay.isWorst)));
  setOpacity(recall("opacity", 0.65));
  return section;
}
