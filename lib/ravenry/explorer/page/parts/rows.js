// A table of items. On a phone, each row becomes a card.

import { addressOf } from "../address.js";
import { verdictInWords } from "../decisions.js";
import { element } from "../dom.js";
import { isCode } from "../format.js";
import { withMatches } from "./marks.js";

export function isNumeric({ kind }) {
  return ["count", "number", "share"].includes(kind);
}

/**
 * `sortedBy` gives the address of the same rows in another order. Without it, the headings are plain.
 * A row that a reviewer decides opens in the review of this `selection`.
 */
export function rowsTable({ columns, rows, sort, patterns, review }, { where, selection, title, sortedBy, decisions, hidden = [] }) {
  const isShown = ({ name }) => !hidden.includes(name);
  const body = rows.map(({ key, cells, name, verdict }, position) => {
    const href = review ? addressOf("review", { ...where, ...selection, at: name }) : addressOf("item", { ...where, key });
    const link = element("a", { href, "aria-label": `Open row ${position + 1}` }, "Open");
    const own = columns.map((column, at) => isShown(column) && cell(column, cells[at], patterns));
    const decided = review && verdictCell(decisions.of(name, verdict));
    return element("tr", { onclick: (event) => followRow(event, link) }, element("td", { class: "open" }, link), decided, own);
  });
  const head = element(
    "tr",
    {},
    element("th", { scope: "col" }, element("span", { class: "unseen" }, "Item")),
    review && element("th", { scope: "col" }, "Your review"),
    columns.filter(isShown).map((column) => heading(column, sort, sortedBy)),
  );
  return element(
    "div",
    { class: "scroll", role: "region", "aria-label": title },
    element("table", { class: "rows" }, element("thead", {}, head), element("tbody", {}, body)),
  );
}

function heading(column, sort, sortedBy) {
  const direction = sort === column.name ? "ascending" : sort === `-${column.name}` ? "descending" : null;
  const attributes = { scope: "col", class: column.kind, title: column.help || null, "aria-sort": direction };
  if (!sortedBy) return element("th", attributes, column.title);
  const descendsNext = direction ? direction === "ascending" : isNumeric(column);
  const href = sortedBy(descendsNext ? `-${column.name}` : column.name);
  return element("th", attributes, element("a", { id: `sort-${column.name}`, href }, column.title));
}

function cell(column, text, patterns) {
  const content = isNumeric(column) || column.kind === "flag" ? text : withMatches(text, patterns);
  const meaning = column.choices?.find(({ label }) => label === text)?.meaning;
  const attributes = { class: text ? column.kind : "empty", "data-title": column.title, title: meaning };
  return element("td", attributes, element("bdi", { class: isCode(text) && "code" }, content));
}

function verdictCell(verdict) {
  return element("td", { class: "flag", "data-title": "Your review" }, element("span", { class: `verdict ${verdict ?? ""}` }, verdictInWords(verdict)));
}

/** A click anywhere in a row opens it, unless the reader was selecting text. */
function followRow(event, link) {
  if (event.target === link || !getSelection().isCollapsed) return;
  link.focus({ preventScroll: true });
  link.click();
}
