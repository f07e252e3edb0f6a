// Shows the view that the address names. A view takes the address's parameters and gives its title and content.

import { currentAddress } from "./address.js";
import { about } from "./api.js";
import { counted } from "./format.js";
import { failure, notice } from "./parts/notices.js";
import { offerThemes } from "./theme.js";
import { documentView } from "./views/document.js";
import { itemView } from "./views/item.js";
import { resultView } from "./views/result.js";
import { resultsView } from "./views/results.js";
import { searchView } from "./views/search.js";
import { traceView } from "./views/trace.js";

const VIEWS = new Map([
  ["trace", { render: traceView, section: "trace", waiting: "Tracing the text…" }],
  ["search", { render: searchView, section: "search", waiting: "Searching the corpus…" }],
  ["document", { render: documentView, section: null, waiting: "Opening the document…" }],
  ["results", { render: resultsView, section: "results", waiting: "Reading the results…" }],
  ["result", { render: resultView, section: "results", waiting: "Reading the table. A large one is slow only at first…" }],
  ["item", { render: itemView, section: "results", waiting: "Finding the item and its sources…" }],
]);

const main = document.querySelector("main");
const waiting = document.querySelector("#waiting");
let latestVisit = 0;
let shown = { title: null, entry: null };
/** How far each entry of the browser's history was scrolled when it was left. */
const scrolled = new Map();

async function show() {
  const visit = ++latestVisit;
  const { view, parameters } = currentAddress();
  scrolled.set(shown.entry, scrollY);
  if (history.state === null) history.replaceState(Math.random(), "");
  main.setAttribute("aria-busy", "true");
  waiting.textContent = VIEWS.get(view)?.waiting ?? "";
  const page = await render(view, parameters).catch((error) => ({ title: "Failed", content: failure(error, show) }));
  if (visit !== latestVisit || !page) return;

  const focusedId = document.activeElement.id;
  main.replaceChildren(...[page.content].flat().filter(Boolean));
  main.removeAttribute("aria-busy");
  waiting.textContent = "";
  document.title = `${page.title} · ravenry`;
  markSection(VIEWS.get(view)?.section);
  placeFocus(page.title === shown.title ? focusedId : null);
  shown = { title: page.title, entry: history.state };
  if (scrolled.has(shown.entry)) scrollTo(0, scrolled.get(shown.entry));
  else page.whenShown?.();
}

async function render(view, parameters) {
  const { index } = await about();
  const size = index ? `${counted(index.tokens, "token")} in ${counted(index.documents, "document")}` : "";
  document.querySelector("#corpus").textContent = size;
  if (view === "") {
    location.replace(index ? "#/trace" : "#/results");
    return null;
  }
  if (!VIEWS.has(view)) {
    return { title: "Not found", content: notice("There is no such view", "Choose Trace, Search or Results above.") };
  }
  return VIEWS.get(view).render(parameters);
}

function markSection(section) {
  for (const link of document.querySelectorAll("header nav a")) {
    if (link.dataset.section === section) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
}

/** Within a view, the keyboard stays on the control that was used. A new view starts at its top. */
function placeFocus(keptId) {
  if (keptId === null) scrollTo(0, 0);
  const kept = keptId && document.getElementById(keptId);
  const target = kept && !kept.disabled ? kept : (main.querySelector("[data-first]") ?? main.querySelector("h1, h2"));
  if (target && target.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

document.querySelector("#skip").addEventListener("click", () => placeFocus(null));
offerThemes(document.querySelector("#theme"));
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
show();
