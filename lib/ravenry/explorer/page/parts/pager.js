// Moving through a long list.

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
  function turn(to) {
    turnTo(to);
    document.querySelector("[data-paged]")?.scrollIntoView({ block: "start" });
  }
  const field = element("input", { id: "page", name: "page", type: "number", min: 1, max: pages, value: page, required: true });
  return element(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    element("button", { id: "previous", type: "button", disabled: page <= 1, onclick: () => turn(Math.min(page - 1, pages)) }, "Previous"),
    form({}, (fields) => turn(Number(fields.page)), element("label", {}, "Page ", field, ` of ${number(pages)}`)),
    element("button", { id: "next", type: "button", disabled: page >= pages, onclick: () => turn(page + 1) }, "Next"),
  );
}
