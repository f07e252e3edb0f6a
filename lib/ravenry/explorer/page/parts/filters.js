// The controls that choose a table's rows. A selection holds the parameters q, sort, is.COLUMN, min.COLUMN and max.COLUMN.

import { element, form } from "../dom.js";
import { number } from "../format.js";
import { isNumeric } from "./rows.js";

const FILTER = /^(is|min|max)\.(.+)$/s;

export function selectionIn(parameters) {
  return Object.fromEntries(Object.entries(parameters).filter(([name]) => name === "q" || name === "sort" || FILTER.test(name)));
}

export function isNarrowed(selection) {
  return Object.keys(selection).some((name) => name !== "sort");
}

/** `choose` takes the new selection. */
export function filterForm({ columns, sort }, selection, choose) {
  const menus = columns.filter((column) => column.choices?.length > 1);
  const ranges = columns.filter((column) => isNumeric(column) && column.has_one_unit);
  const withoutControl = Object.entries(selection).filter(([name]) => {
    const [, comparison, column] = FILTER.exec(name) ?? [];
    return comparison && !(comparison === "is" ? menus : ranges).some((own) => own.name === column);
  });

  function submitted(fields, data) {
    const chosen = { ...Object.fromEntries(withoutControl), q: fields.q.trim() || null };
    if (fields.sort !== (sort ?? "") || selection.sort) chosen.sort = fields.sort || null;
    for (const { name } of menus) chosen[`is.${name}`] = data.getAll(`is.${name}`);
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

/** A row may have any of the values that are ticked. */
function choiceMenu(column, chosen = []) {
  const absent = chosen.filter((value) => !column.choices.some((own) => own.value === value));
  const choices = [...column.choices, ...absent.map((value) => ({ value, label: value, rows: 0 }))];
  const name = `is.${column.name}`;
  const boxes = choices.map(({ value, label, rows, meaning }, at) => {
    const box = element("input", { id: `${name}-${at}`, type: "checkbox", name, value, checked: chosen.includes(value), onchange: () => box.form.requestSubmit() });
    return element("label", {}, box, element("span", {}, `${label || "(none)"} (${number(rows)})`, meaning && element("small", {}, meaning)));
  });
  const said = choices.filter(({ value }) => chosen.includes(value)).map(({ label }) => label || "(none)").join(", ");
  const summary = element("summary", { id: `menu-${name}`, class: "button" }, element("span", { class: "faint" }, `${column.title}: `), said || "all");
  const menu = element("details", { class: "choices", name: "choices" }, summary, element("div", { role: "group", "aria-label": column.title }, boxes));
  menu.addEventListener("toggle", () => menu.classList.toggle("leftwards", menu.offsetLeft > innerWidth / 2));
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    summary.focus();
  });
  return menu;
}

/** An open menu covers the rows, so it closes once the reader turns to anything else. */
function closeOtherMenus({ target }) {
  for (const menu of document.querySelectorAll(".choices[open]")) menu.open = menu.contains(target);
}

addEventListener("click", closeOtherMenus);
addEventListener("focusin", closeOtherMenus);

/** Where rows are cards, there are no headings to sort by. */
function sortMenu(columns, sort) {
  const options = columns.flatMap(({ name, title }) => [[name, `↑ ${title}`], [`-${name}`, `↓ ${title}`]]);
  if (!options.some(([value]) => value === sort)) options.unshift([sort ?? "", sort ?? "As stored"]);
  const items = options.map(([value, label]) => element("option", { value, selected: value === (sort ?? "") }, label));
  return element("select", { id: "sort", name: "sort", class: "phone-only", "aria-label": "Sort by", onchange: (event) => event.target.form.requestSubmit() }, items);
}

function chip(name, value, remove) {
  const [, comparison, column] = FILTER.exec(name);
  const said = `${column} ${{ is: "=", min: "≥", max: "≤" }[comparison]} ${[value].flat().map((own) => own || "(none)").join(" or ")}`;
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
