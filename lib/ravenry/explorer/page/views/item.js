// One item, beside the same item of other models, with its sources. Parameters: result, table and row.

import { addressOf } from "../address.js";
import { about, get } from "../api.js";
import { element } from "../dom.js";
import { counted, number } from "../format.js";
import { litCell, sourcesSection } from "../parts/item-sources.js";
import { rowsTable } from "../parts/rows.js";
import { partsOfName, trail } from "../parts/trail.js";

export async function itemView({ result, table, row }) {
  const [item, server] = await Promise.all([get("item", { result, table, row }), about()]);
  const title = `${item.title}, row ${number(Number(row))}`;
  const content = element(
    "div",
    {},
    trail(result, [partsOfName(result).own, addressOf("result", { result })], [item.title, addressOf("result", { result, table })]),
    element("h1", {}, title),
    sideBySide(item, { result, table }, server),
    sourcesSection(item, server),
    item.parts.map((part) => partSection(part, result)),
    otherFields(item),
  );
  return { title, content };
}

/** What makes it the same item stands once, above a column for each. */
function sideBySide(item, where, server) {
  const sides = item.side_by_side;
  const columns = item.columns.map((column, at) => ({ ...column, at })).filter(({ name }) => name !== "model");
  const shared = sides.length > 1 ? columns.filter(({ name }) => item.key.includes(name)) : [];
  const own = columns.filter((column) => !shared.includes(column));
  return [
    shared.length > 0 && fields(item, sides[0], shared, server),
    element("div", { class: "sides" }, sides.map((side) => sideCard(item, side, own, where, server))),
    item.more_side_by_side > 0 && element("p", { class: "faint" }, `Not shown: ${counted(item.more_side_by_side, "more row")} of this item.`),
  ];
}

function sideCard(item, side, columns, { result, table }, server) {
  const isOpen = side === item.side_by_side[0];
  const name = side.model ?? (item.side_by_side.length > 1 ? `Row ${side.row}` : null);
  const href = addressOf("item", { result: side.result, table, row: side.row });
  const head = element(
    "div",
    { class: "card-head" },
    element("h2", {}, isOpen ? name : element("a", { href }, name)),
    side.result !== result && element("span", { class: "faint" }, `in ${side.result}`),
  );
  const attributes = { class: "card", "aria-current": isOpen && item.side_by_side.length > 1 && "true" };
  return element("article", attributes, name !== null && head, fields(item, side, columns, server));
}

function fields(item, side, columns, server) {
  const entries = columns
    .filter(({ at }) => side.cells[at])
    .map((column) => {
      const text = side.cells[column.at];
      const isLit = item.traced === null || column.name === item.traced;
      const canTrace = column.name === item.traced && server.index !== null;
      return element(
        "div",
        { class: column.kind === "text" ? "long" : null },
        element("dt", { title: column.help || null }, column.title, canTrace && element("a", { href: addressOf("trace", { text }) }, "Trace this text")),
        column.kind === "text" ? element("dd", { class: "prose", dir: "auto" }, isLit ? litCell(text, side.copies) : text) : element("dd", {}, text),
      );
    });
  return element("dl", { class: "fields" }, entries);
}

function partSection(part, result) {
  if (!part.total) return null;
  const all = element("a", { href: addressOf("result", { result, table: part.table, ...part.filters }) }, `Show all ${number(part.total)}`);
  return [
    element("div", { class: "panel-head spaced" }, element("h2", {}, part.title), part.total > part.rows.length && all),
    rowsTable(part, { result, table: part.table, title: part.title }),
  ];
}

function otherFields({ other_fields }) {
  const entries = Object.entries(other_fields).map(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]);
  if (!entries.length) return null;
  return element("details", { class: "fold spaced" }, element("summary", {}, "The row's other columns"), element("dl", { class: "raw" }, entries));
}
