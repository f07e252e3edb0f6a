// A result's headline figures, with a column for each model, and what it warns of.

import { element } from "../dom.js";
import { counted } from "../format.js";

export function figuresTable({ name, figures, models }) {
  if (!figures.length) return null;
  const head = element("tr", {}, element("th", { scope: "col" }, "Figure"), models.map((model) => element("th", { scope: "col", class: "figure" }, model)));
  const rows = figures.map(({ title, meaning, values }) => {
    const name = element("th", { scope: "row" }, title, element("small", {}, meaning));
    return element("tr", {}, name, values.map((figure, at) => figureCell(figure, models[at])));
  });
  const hasIntervals = figures.some(({ values }) => values.some((figure) => figure?.interval));
  return [
    element(
      "div",
      { class: "scroll", tabindex: 0, role: "region", "aria-label": `Figures of ${name}` },
      element("table", { class: "figures" }, element("thead", {}, head), element("tbody", {}, rows)),
    ),
    hasIntervals && element("p", { class: "faint small" }, "Below a figure stands its 95% interval."),
  ];
}

function figureCell(figure, model) {
  const attributes = { class: "figure", "data-title": model };
  if (!figure) return element("td", attributes, "–");
  return element("td", attributes, element("strong", {}, figure.text), element("small", {}, figure.interval_text));
}

export function findingsOf({ findings }) {
  return findings.map((finding) => element("p", { class: "finding" }, finding));
}

export function cautions({ problems, warnings }) {
  const list = (messages) => element("ul", {}, messages.map((message) => element("li", {}, message.replaceAll("`", ""))));
  return [
    problems.length > 0 && element("div", { class: "caution failed" }, element("strong", {}, "This audit failed"), list(problems)),
    warnings.length > 0 && element("details", { class: "caution" }, element("summary", {}, counted(warnings.length, "warning")), list(warnings)),
  ];
}
