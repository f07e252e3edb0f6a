// The values of one row, as /api/item gives them.

import { addressOf } from "../address.js";
import { element } from "../dom.js";
import { textClass } from "../format.js";
import { litCell } from "./item-sources.js";

const NAMING = 3;

/** `table` has the `columns`, of which some are `shown`, and `side` has their cells. */
export function fields(table, side, shown, server) {
  const entries = shown.map((column) => {
    const text = side.cells[table.columns.findIndex(({ name }) => name === column.name)];
    if (!text) return null;
    const canTrace = column.name === table.traced && server.index !== null && text.length <= server.limits.text;
    const trace = canTrace && element("a", { href: addressOf("trace", { text }) }, "Trace this text");
    const term = element("dt", { title: column.help || null }, column.title, trace);
    return element("div", { class: column.kind === "text" ? "long" : null }, term, value(table, side, column, text));
  });
  return element("dl", { class: "fields" }, entries);
}

function value(table, side, { name, kind }, text) {
  if (kind !== "text") {
    const meaning = side.meanings[name];
    return element("dd", {}, meaning ? [element("strong", {}, text), element("span", { class: "faint" }, ` · ${meaning}`)] : text);
  }
  if (side.lists[name]?.length > 1) {
    return element("dd", { class: "prose" }, element("ol", {}, side.lists[name].map((own) => element("li", { dir: "auto" }, own))));
  }
  const isLit = table.traced === null || name === table.traced;
  return element("dd", { class: textClass(text), dir: "auto" }, isLit ? litCell(text, side.copies) : text);
}

/** By its leading columns, such as "quiz · item 3 · id q4". It is empty for a row that starts with a text or a figure. */
export function nameOfRow({ columns }, { cells }) {
  const filled = columns.map((column, at) => ({ ...column, cell: cells[at] })).filter(({ cell }) => cell);
  const others = filled.findIndex(({ kind }) => kind !== "name" && kind !== "category");
  const leading = filled.slice(0, others < 0 ? NAMING : Math.min(others, NAMING));
  return leading.map(({ title, kind, cell }) => (kind === "name" ? `${title.toLowerCase()} ${cell}` : cell)).join(" · ");
}

/** The item that a row is a part of, with the row's own text marked in it. What the row has shown is not repeated. */
export function ownerSection(item, server) {
  const { owner } = item;
  if (!owner) return null;
  const [{ cells }] = item.side_by_side;
  const isRepeated = ({ name }, at) => item.columns.some((own, position) => own.name === name && cells[position] === owner.cells[at]);
  const shown = owner.columns.filter((column, at) => !isRepeated(column, at));
  const text = item.values[item.traced];
  const lit = text ? { ...owner, copies: [{ text, identity: 0, differences: [], kind: "passage" }] } : owner;
  const href = addressOf("item", { result: owner.result, table: owner.table, key: owner.key });
  return element(
    "section",
    { id: "owner" },
    element("div", { class: "panel-head spaced" }, element("h2", {}, "It belongs to ", element("a", { href }, nameOfRow(owner, owner) || owner.title))),
    element("article", { class: "card" }, fields(owner, lit, shown, server)),
  );
}
