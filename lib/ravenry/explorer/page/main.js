// Shows the view that the address names. A view takes the address's parameters, and gives its `title` and `content`.
// It may also give `whenShown`, `keys` with an action for each, and `update`, which tells whether it could follow new
// parameters without being made again.

import { currentAddress } from "./address.js";
import { about } from "./api.js";
import { counted } from "./format.js";
import { failure, notice } from "./parts/notices.js";
import { currentPlace, keepPlace, rememberPlace, returnToPlace, startAtTop, storePlaces } from "./place.js";
import { offerThemes } from "./theme.js";
import { documentView } from "./views/document.js";
import { itemView } from "./views/item.js";
import { resultView } from "./views/result.js";
import { resultsView } from "./views/results.js";
import { reviewView } from "./views/review.js";
import { searchView } from "./views/search.js";
import { traceView } from "./views/trace.js";

const VIEWS = new Map([
  ["trace", { render: traceView, section: "trace", waiting: "Tracing the text…" }],
  ["search", { render: searchView, section: "search", waiting: "Searching the corpus…" }],
  ["document", { render: documentView, section: null, waiting: "Opening the document…" }],
  ["results", { render: resultsView, section: "results", waiting: "Reading the results…" }],
  ["result", { render: resultView, section: "results", waiting: "Reading the table. A large one is slow only at first…" }],
  ["item", { render: itemView, section: "results", waiting: "Finding the item and its sources…" }],
  ["review", { render: reviewView, section: "results", waiting: "Finding the item and its sources…" }],
]);

const main = document.querySelector("main");
const waiting = document.querySelector("#waiting");
let latestVisit = 0;
let shown = { view: null, page: {}, entry: null };

async function show() {
  const visit = ++latestVisit;
  const { view, parameters } = currentAddress();
  rememberPlace(shown.entry);
  if (history.state === null) history.replaceState(Math.random(), "");
  const isUpdated = view === shown.view && shown.page.update?.(parameters);
  if (!isUpdated) setBusy(VIEWS.get(view)?.waiting ?? "");
  const page = isUpdated ? shown.page : await render(view, parameters).catch((error) => ({ title: "Failed", content: failure(error, show) }));
  if (visit !== latestVisit || !page) return;

  const place = currentPlace();
  const isSameView = view === shown.view;
  const isSameSubject = page.title === shown.page.title;
  if (!isUpdated) main.replaceChildren(...[page.content].flat().filter(Boolean));
  setBusy(null);
  document.title = `${page.title} · ravenry`;
  markSection(VIEWS.get(view)?.section);
  const isSameEntry = history.state === shown.entry;
  shown = { view, page, entry: history.state };
  if (!isSameEntry && returnToPlace(shown.entry)) return;
  if (!isSameSubject) startAtTop();
  if (isSameView) keepPlace(place);
  if (isSameView && ["previous", "next", "page"].includes(place.id)) main.querySelector("[data-paged]")?.scrollIntoView();
  page.whenShown?.();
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

/** Says what the reader is waiting for, or with null that the wait is over. */
function setBusy(words) {
  if (words === null) main.removeAttribute("aria-busy");
  else main.setAttribute("aria-busy", "true");
  waiting.textContent = words ?? "";
}

function markSection(section) {
  for (const link of document.querySelectorAll("header nav a")) {
    if (link.dataset.section === section) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
}

/** A key that is held down, or pressed before the next view is shown, must not decide what nobody has seen. */
function pressed(event) {
  const action = shown.page.keys?.[event.key.toLowerCase()];
  const isForControl = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea");
  if (!action || isForControl || event.repeat || main.hasAttribute("aria-busy")) return;
  event.preventDefault();
  action();
}

document.querySelector("#skip").addEventListener("click", startAtTop);
offerThemes(document.querySelector("#theme"));
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("keydown", pressed);
addEventListener("pagehide", () => {
  rememberPlace(shown.entry);
  storePlaces();
});
show();
