// A table of items. On a phone, each row becomes a card.

import { addressOf } from "../address.js";
import { element } from "../dom.js";
import { withPhrase } from "./marks.js";

export function isNumeric({ kind }) {
  return ["count", "number", "share"].includes(kind);
}

/** `sortedBy` gives the address of the same rows in another order. Without it, the headings are plain. */
export function rowsTable({ columns, rows, sort }, { result, table, title, search, sortedBy }) {
  const headings = columns.map((column) => heading(column, sort, sortedBy));
  const body = rows.map(({ row, cells }) => {
    const link = element("a", { href: addressOf("item", { result, table, row }), "aria-label": `Open row ${row}` }, "Open");
    const own = columns.map((column, at) => cell(column, cells[at], search));
    return element("tr", { onclick: (event) => followRow(event, link) }, element("td", { class: "open" }, link), own);
  });
  const head = element("tr", {}, element("th", { scope: "col" }, element("span", { class: "unseen" }, "Item")), headings);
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

function cell(column, text, search) {
  const content = isNumeric(column) || column.kind === "flag" ? text : withPhrase(text, search);
  return element("td", { class: text ? column.kind : "empty", "data-title": column.title }, element("bdi", {}, content));
}

/** A click anywhere in a row opens it, unless the reader was selecting text. */
function followRow(event, link) {
  if (event.target !== link && getSelection().isCollapsed) link.click();
}
