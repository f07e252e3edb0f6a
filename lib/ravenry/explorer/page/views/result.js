// One result: its figures, and the rows of one table. Parameters: result, table, page, and a selection.

import { addressOf, go, showAgain } from "../address.js";
import { get, urlOf } from "../api.js";
import { Decisions } from "../decisions.js";
import { element } from "../dom.js";
import { counted, number } from "../format.js";
import { cautions, figuresTable, findingsOf } from "../parts/figures.js";
import { filterForm, isNarrowed, selectionIn } from "../parts/filters.js";
import { notice, rerunNotice } from "../parts/notices.js";
import { pageIn, pager } from "../parts/pager.js";
import { rowsTable } from "../parts/rows.js";
import { partsOfName, trail } from "../parts/trail.js";
import { origin } from "./results.js";

const PAGE_SIZE = 50;
const FIGURES_UNFOLDED = 6;

export async function resultView(parameters) {
  const result = await get("result", { result: parameters.result });
  const table = parameters.table ?? result.tables[0]?.name;
  const title = partsOfName(result.name).own;
  const report = result.report && element("a", { href: result.report.split("/").map(encodeURIComponent).join("/") }, "Open the report");
  const content = element(
    "div",
    {},
    trail(result.name),
    element("h1", {}, title),
    element("p", { class: "actions" }, origin(result), report, reviewLink(result, table)),
    rerunNotice(result),
    cautions(result),
    findingsOf(result),
    figures(result, "table" in parameters),
    steps(result, "table" in parameters),
    result.tables.length > 0 && tabs(result, table),
    table ? await rowsSection(result, table, parameters) : notice("This result has no items", "Its report has all there is to see."),
  );
  return { title, content };
}

/** The table that is open has a button of its own. */
function reviewLink(result, open) {
  const table = result.tables.find(({ name, rows, is_reviewed }) => is_reviewed && rows && name !== open);
  return table && element("a", { href: addressOf("review", { result: result.name, table: table.name, start: "" }) }, `Review the ${table.title.toLowerCase()}`);
}

/** Many figures are folded away once the reader has turned to the rows. */
function figures(result, isReadingRows) {
  if (result.figures.length <= FIGURES_UNFOLDED) return figuresTable(result);
  const summary = element("summary", {}, counted(result.figures.length, "headline figure"));
  return element("details", { class: "fold", open: !isReadingRows }, summary, figuresTable(result));
}

function steps(result, isReadingRows) {
  if (!result.steps.length) return null;
  const items = result.steps.map(({ step, result: name, status, reason }) =>
    element("li", {}, name ? element("a", { href: addressOf("result", { result: name }) }, step) : `${step}: ${status}. ${reason ?? ""}`),
  );
  const summary = element("summary", {}, `${counted(items.length, "step")}, each with its own items`);
  return element("details", { class: "fold", open: !isReadingRows }, summary, element("ul", { class: "steps" }, items));
}

function tabs(result, current) {
  const links = result.tables.map(({ name, title, rows }) => {
    const href = addressOf("result", { result: result.name, table: name });
    const size = rows !== null && element("span", { class: "faint" }, ` ${number(rows)}`);
    return element("a", { id: `tab-${name}`, href, "aria-current": name === current && "page" }, title, size);
  });
  return element("nav", { class: "tabs", "aria-label": "Tables" }, links);
}

async function rowsSection(result, table, parameters) {
  const where = { result: result.name, table };
  const selection = selectionIn(parameters);
  const page = pageIn(parameters);
  const allRows = element("a", { href: addressOf("result", where) }, "Show all rows");
  let listed;
  try {
    listed = await get("rows", { ...where, ...selection, run: result.run, skip: (page - 1) * PAGE_SIZE, limit: PAGE_SIZE });
  } catch (error) {
    return notice("These rows cannot be shown", error.message, Object.keys(selection).length > 0 && element("p", {}, allRows));
  }
  const { title, about } = result.tables.find(({ name }) => name === table);
  if (!listed.size) return notice("This table is empty", about, "The run found nothing to list here. Its report says what was measured.");

  const sortedBy = (sort) => addressOf("result", { ...where, ...selection, sort });
  const count = isNarrowed(selection) ? `${number(listed.total)} of ${counted(listed.size, "row")}` : counted(listed.size, "row");
  const review = listed.review && element("a", { class: "button primary", href: addressOf("review", { ...where, ...selection, start: "" }) }, "Review these rows");
  const buttons = element("span", { class: "actions last" }, review, exportButton(result, { ...where, ...selection }));
  return [
    about ? element("p", { class: "faint" }, about) : null,
    filterForm(listed, selection, (chosen) => go("result", { ...where, ...chosen })),
    element("p", { class: "actions", "data-paged": true }, element("strong", { id: "count" }, count), isNarrowed(selection) && allRows, listed.total > 0 && buttons),
    listed.rows.length ? rowsTable(listed, { where, selection, title, sortedBy, decisions: new Decisions(result, table) }) : noRows(listed),
    listed.total > 0 && pager(page, Math.ceil(listed.total / PAGE_SIZE), (to) => go("result", { ...where, ...selection, page: to })),
  ];
}

/** The file has the rows that the page shows. If the result has changed meanwhile, the page says so instead. */
function exportButton({ name, run }, selected) {
  async function onclick() {
    const present = await get("result", { result: name }).catch(() => null);
    if (present?.run === run) return element("a", { href: urlOf("rows.csv", { ...selected, run }), download: true }).click();
    scrollTo(0, 0);
    showAgain();
  }
  return element("button", { id: "export", type: "button", onclick }, "Export CSV");
}

function noRows({ total }) {
  return total
    ? notice("This page is past the last row", "Choose an earlier page below.")
    : notice("No row matches", "Search for fewer words, or remove a filter.");
}
