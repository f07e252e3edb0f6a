// What stands in place of content that is missing, with what to do next.

import { addressOf } from "../address.js";
import { element } from "../dom.js";
import { dateAndTime } from "../format.js";

const NOT_FOUND = 404;
const BAD_REQUEST = 400;
const runsSeen = new Map();

export function notice(title, ...advice) {
  return element("section", { class: "notice" }, element("h2", {}, title), advice.filter(Boolean).map(paragraph));
}

export function command(line) {
  return element("pre", {}, element("code", {}, line));
}

/** Asking again is offered only where it can help. */
export function failure(error, retry) {
  const actions = element(
    "div",
    { class: "actions" },
    ![BAD_REQUEST, NOT_FOUND].includes(error.status) && element("button", { type: "button", class: "primary", onclick: retry }, "Try again"),
    error.status === NOT_FOUND && element("a", { class: "button", href: addressOf("results") }, "Show the results"),
    history.length > 1 && element("button", { type: "button", onclick: () => history.back() }, "Go back"),
  );
  const shown = notice(error.status === NOT_FOUND ? "That is not there" : "That did not work", error.message, actions);
  shown.classList.add("failed");
  shown.setAttribute("role", "alert");
  return shown;
}

/** Says so if a result is no longer the run that the reader last saw. */
export function rerunNotice({ name, run, started }) {
  const seen = runsSeen.get(name) ?? run;
  runsSeen.set(name, run);
  return seen !== run && element("p", { class: "caution", role: "alert" }, `This result has been run again. You now see the run of ${dateAndTime(started)}.`);
}

export function noIndex() {
  return notice(
    "No index is open",
    "Tracing, searching and reading documents need an index of the corpus. Build one, and start the explorer with it:",
    command("ravenry index --corpus PATH --out my-index\nravenry serve --index my-index"),
  );
}

function paragraph(content) {
  return typeof content === "string" ? element("p", {}, content) : content;
}
