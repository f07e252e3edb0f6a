// One item, beside the same item of other models, with its sources. Parameters: result, table and key.

import { addressOf, go } from "../address.js";
import { about, get } from "../api.js";
import { Decisions } from "../decisions.js";
import { element } from "../dom.js";
import { counted, number } from "../format.js";
import { fields, nameOfRow, ownerSection } from "../parts/fields.js";
import { sourcesSection } from "../parts/item-sources.js";
import { rowsTable } from "../parts/rows.js";
import { trailToTable } from "../parts/trail.js";
import { keep, keyButton } from "./review.js";

export async function itemView(parameters) {
  const where = { result: parameters.result, table: parameters.table };
  const [item, result, server] = await Promise.all([get("item", parameters), get("result", { result: where.result }), about()]);
  const title = nameOfRow(item, item.side_by_side[0]) || item.title;
  const review = reviewOf(item, result);
  const content = element(
    "div",
    {},
    trailToTable(where, item.title),
    element("div", { class: "panel-head" }, element("h1", {}, title), review?.buttons),
    review?.refusal,
    item.has_changed && element("p", { class: "caution" }, "The result has been run again since this link was made. This is the same item, as the new run has it."),
    element(
      "div",
      { class: item.side_by_side.length > 1 ? null : item.sources.length ? "beside" : "alone" },
      element("div", { class: "own" }, element("div", {}, sideBySide(item, where, server)), ownerSection(item, server)),
      sourcesSection(item, server),
    ),
    item.parts.map((part) => partSection(part, result)),
    otherFields(item),
  );
  return { title, content, keys: review?.keys };
}

/** The keys and buttons that decide this row, or else its parts. If the page does not list them all, they open the review. */
function reviewOf(item, result) {
  const own = item.review && { table: item.table, total: 1, rows: [{ name: item.values[item.review.name] }] };
  const part = own || item.parts.find(({ review, rows }) => review && rows.length);
  if (!part) return null;
  const where = { result: result.name, table: part.table };
  const names = [...new Set(part.rows.map(({ name }) => name))];
  const refusal = element("p", { class: "caution failed", role: "alert" });

  function decide(verdict) {
    if (keep(new Decisions(result, part.table), names, verdict, refusal)) go("review", { ...where, start: names.at(-1) });
  }

  const keys = { r: () => go("review", { ...where, at: names[0] }) };
  const buttons = [keyButton(keys, "r", "Review")];
  if (part.total === part.rows.length) {
    Object.assign(keys, { y: () => decide("yes"), n: () => decide("no") });
    const all = names.length > 1 ? ` all ${number(names.length)}` : "";
    buttons.unshift(keyButton(keys, "y", `Accept${all}`), keyButton(keys, "n", `Reject${all}`));
  }
  return { keys, refusal, buttons: element("span", { class: "actions last", role: "group", "aria-label": "Your decision" }, buttons) };
}

/** What makes it the same item stands once, above a column for each. */
function sideBySide(item, where, server) {
  const sides = item.side_by_side;
  const columns = item.columns.filter(({ name }) => name !== "model" || sides.length === 1);
  const shared = sides.length > 1 ? columns.filter(({ name }) => item.key.includes(name) && name !== item.traced) : [];
  const own = columns.filter((column) => !shared.includes(column));
  return [
    shared.length > 0 && fields(item, sides[0], shared, server),
    element("div", { class: "sides" }, sides.map((side) => sideCard(item, side, own, where, server))),
    item.more_side_by_side > 0 && element("p", { class: "faint" }, `Not shown: ${counted(item.more_side_by_side, "more row")} of this item.`),
  ];
}

function sideCard(item, side, columns, { result, table }, server) {
  const isOpen = side === item.side_by_side[0];
  const name = item.side_by_side.length > 1 ? (side.model ?? side.result) : null;
  const href = addressOf("item", { result: side.result, table, key: side.key });
  const head = element(
    "div",
    { class: "card-head" },
    element("h2", {}, isOpen ? name : element("a", { href }, name)),
    side.result !== result && side.model && element("span", { class: "faint" }, `in ${side.result}`),
  );
  const attributes = { class: "card", "aria-current": isOpen && item.side_by_side.length > 1 && "true" };
  return element("article", attributes, name !== null && head, fields(item, side, columns, server));
}

/** What its rows have in common with the item is not repeated in each. */
function partSection(part, result) {
  if (!part.total) return null;
  const where = { result: result.name, table: part.table };
  const all = element("a", { href: addressOf("result", { ...where, ...part.filters }) }, `Show all ${number(part.total)}`);
  const hidden = ["id", ...Object.keys(part.filters).map((name) => name.replace("is.", ""))];
  return [
    element("div", { class: "panel-head spaced" }, element("h2", {}, part.title), part.total > part.rows.length && all),
    rowsTable(part, { where, title: part.title, hidden, decisions: new Decisions(result, part.table) }),
  ];
}

function otherFields({ other_fields }) {
  const entries = Object.entries(other_fields).map(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]);
  if (!entries.length) return null;
  return element("details", { class: "fold spaced" }, element("summary", {}, "The row's other columns"), element("dl", { class: "raw" }, entries));
}
