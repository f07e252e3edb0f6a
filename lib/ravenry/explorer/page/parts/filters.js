// The controls that choose a table's rows. A selection holds the parameters q, sort, is.COLUMN, min.COLUMN and max.COLUMN.

import { element, form } from "../dom.js";
import { number } from "../format.js";
import { isNumeric } from "./rows.js";

const FILTER = /^(is|min|max)\.(.+)$/s;
const ALL = "all";
const VALUE = "="; // goes before a choice's value, which may be empty, or be "all"

export function selectionIn(parameters) {
  return Object.fromEntries(Object.entries(parameters).filter(([name]) => name === "q" || name === "sort" || FILTER.test(name)));
}

export function isNarrowed(selection) {
  return Object.keys(selection).some((name) => name !== "sort");
}

/** `choose` takes the new selection. */
export function filterForm({ columns, sort }, selection, choose) {
  const menus = columns.filter((column) => column.choices?.length > 1);
  const ranges = columns.filter(isNumeric);
  const withoutControl = Object.entries(selection).filter(([name]) => {
    const [, comparison, column] = FILTER.exec(name) ?? [];
    return comparison && !(comparison === "is" ? menus : ranges).some((own) => own.name === column);
  });

  function submitted(fields) {
    const chosen = { ...Object.fromEntries(withoutControl), q: fields.q.trim() || null };
    if (fields.sort !== (sort ?? "") || selection.sort) chosen.sort = fields.sort || null;
    for (const { name } of menus) {
      if (fields[`is.${name}`] !== ALL) chosen[`is.${name}`] = fields[`is.${name}`].slice(VALUE.length);
    }
    for (const column of ranges) {
      for (const name of [`min.${column.name}`, `max.${column.name}`]) {
        if (fields[name]) chosen[name] = rounded(fields[name] / scaleOf(column));
      }
    }
    choose(chosen);
  }

  const search = { id: "q", name: "q", type: "search", value: selection.q, class: "grow", placeholder: "Search these rows" };
  return form(
    { class: "filters", role: "search" },
    submitted,
    element(
      "div",
      { class: "actions menus" },
      element("div", { class: "row-search" }, element("input", { ...search, "aria-label": "Search these rows" }), element("button", { id: "find" }, "Search")),
      menus.map((column) => choiceMenu(column, selection[`is.${column.name}`])),
      sortMenu(columns, sort),
      withoutControl.map(([name, value]) => chip(name, value, () => choose({ ...selection, [name]: null }))),
    ),
    ranges.length > 0 && rangeFields(ranges, selection),
  );
}

function menu(name, title, options, chosen) {
  const items = options.map(([value, label]) => element("option", { value, selected: value === chosen }, label));
  const select = element("select", { id: `menu-${name}`, name, onchange: () => select.form.requestSubmit() }, items);
  return element("div", { class: "menu" }, element("label", { for: select.id }, title), select);
}

function choiceMenu(column, chosen) {
  const options = column.choices.map(({ value, label, rows }) => [VALUE + value, `${label || "(none)"} (${number(rows)})`]);
  if (chosen !== undefined && !column.choices.some(({ value }) => value === chosen)) options.push([VALUE + chosen, `${chosen} (0)`]);
  return menu(`is.${column.name}`, column.title, [[ALL, "All"], ...options], chosen === undefined ? ALL : VALUE + chosen);
}

/** Where rows are cards, there are no headings to sort by. */
function sortMenu(columns, sort) {
  const options = columns.flatMap(({ name, title }) => [[name, `↑ ${title}`], [`-${name}`, `↓ ${title}`]]);
  if (!options.some(([value]) => value === sort)) options.unshift([sort ?? "", sort ?? "As stored"]);
  const made = menu("sort", "Sort by", options, sort ?? "");
  made.classList.add("phone-only");
  return made;
}

function chip(name, value, remove) {
  const [, comparison, column] = FILTER.exec(name);
  const said = `${column} ${{ is: "=", min: "≥", max: "≤" }[comparison]} ${value || "(none)"}`;
  return element("button", { type: "button", class: "chip", onclick: remove, "aria-label": `Remove the filter ${said}` }, element("span", {}, said), "✕");
}

function rangeFields(columns, selection) {
  function field(column, bound, word) {
    const name = `${bound}.${column.name}`;
    const value = name in selection ? rounded(selection[name] * scaleOf(column)) : null;
    return element("input", { id: name, name, value, type: "number", step: "any", placeholder: word, "aria-label": `${column.title} ${word}` });
  }
  const fields = columns.map((column) =>
    element("div", { class: "menu" }, element("span", {}, column.title, column.kind === "share" && " (%)"), element("span", { class: "bounds" }, field(column, "min", "from"), field(column, "max", "to"))),
  );
  return element(
    "details",
    { open: Object.keys(selection).some((name) => /^(min|max)\./.test(name)) },
    element("summary", {}, "Filter by figures"),
    element("div", { class: "actions menus" }, fields, element("button", { id: "apply" }, "Apply")),
  );
}

/** Shares are typed in percent. */
function scaleOf(column) {
  return column.kind === "share" ? 100 : 1;
}

/** Without the last digits, which are noise from scaling. */
function rounded(value) {
  return Number(value.toPrecision(15));
}
