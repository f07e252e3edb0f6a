// What stands in place of content that is missing, with what to do next.

import { element } from "../dom.js";

export function notice(title, ...advice) {
  return element("section", { class: "notice" }, element("h2", {}, title), advice.map(paragraph));
}

export function command(line) {
  return element("pre", {}, element("code", {}, line));
}

export function failure(error, retry) {
  const actions = element(
    "div",
    { class: "actions" },
    element("button", { type: "button", class: "primary", onclick: retry }, "Try again"),
    element("button", { type: "button", onclick: () => history.back() }, "Go back"),
  );
  const shown = notice("That did not work", error.message, actions);
  shown.classList.add("failed");
  shown.setAttribute("role", "alert");
  return shown;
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
