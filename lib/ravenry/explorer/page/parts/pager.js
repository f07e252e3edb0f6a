// Moving through a long list. The pager stays in view, so it can keep the focus while the list starts again at its top.

import { element, form } from "../dom.js";
import { number } from "../format.js";

/** The page that an address asks for, from 1. */
export function pageIn(parameters) {
  const page = Number(parameters.page);
  return Number.isInteger(page) && page > 0 ? page : 1;
}

/** `turnTo` takes a page's number. Nothing is shown for a single page. */
export function pager(page, pages, turnTo) {
  if (pages <= 1 && page === 1) return null;
  const field = element("input", { id: "page", name: "page", type: "number", min: 1, max: pages, value: page, required: true });
  return element(
    "nav",
    { class: "pager bar", "aria-label": "Pages" },
    stepButton("previous", "Previous", page > 1 && (() => turnTo(Math.min(page - 1, pages)))),
    form({}, (fields) => turnTo(Number(fields.page)), element("label", {}, element("span", {}, "Page "), field, ` of ${number(pages)}`)),
    stepButton("next", "Next", page < pages && (() => turnTo(page + 1))),
  );
}

/** Without a `step` it is marked as disabled, but can keep the focus. */
export function stepButton(id, words, step) {
  return element("button", { id, type: "button", "aria-disabled": !step && "true", onclick: step }, words);
}
