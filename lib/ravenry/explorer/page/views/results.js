// The results that are open, each with its headline figures.

import { addressOf } from "../address.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { counted, dateAndTime, number } from "../format.js";
import { cautions, figuresTable, findingsOf } from "../parts/figures.js";
import { command, notice } from "../parts/notices.js";

const FIGURES_SHOWN = 4;

export async function resultsView() {
  const { results } = await get("results");
  const none = notice(
    "No result is open",
    "Start the explorer again, and name the folders that were your commands' --out:",
    command("ravenry serve --index my-index out/first out/second"),
  );
  return { title: "Results", content: [element("h1", {}, "Results"), results.length ? element("div", { class: "results" }, results.map(resultCard)) : none] };
}

export function origin({ command: name, started }) {
  return element("span", { class: "faint" }, element("code", {}, `ravenry ${name}`), started ? ` · ${dateAndTime(started)}` : null);
}

function resultCard(result) {
  if (result.error) return element("article", { class: "card" }, element("h2", {}, result.name), element("p", { class: "caution failed" }, result.error));
  const href = addressOf("result", { result: result.name });
  const tables = result.tables.map(({ name, title, rows }) =>
    element("a", { href: addressOf("result", { result: result.name, table: name }) }, rows === null ? title : `${title} (${number(rows)})`),
  );
  const title = element("h2", {}, element("a", { href }, result.name));
  const leftOut = result.figures.length - FIGURES_SHOWN;
  return element(
    "article",
    { class: "card" },
    element("div", { class: "card-head" }, title, origin(result)),
    cautions(result),
    findingsOf({ findings: result.findings.slice(0, FIGURES_SHOWN) }),
    figuresTable({ ...result, figures: result.figures.slice(0, FIGURES_SHOWN) }),
    leftOut > 0 && element("p", {}, element("a", { href }, counted(leftOut, "more figure"))),
    element("p", { class: "actions" }, tables),
  );
}
