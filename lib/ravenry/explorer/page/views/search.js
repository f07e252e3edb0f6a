// Search the corpus for a phrase, and page through its occurrences. Parameters: q and page.

import { addressOf, go } from "../address.js";
import { about, get } from "../api.js";
import { element, form } from "../dom.js";
import { counted, number } from "../format.js";
import { card, quote } from "../parts/cards.js";
import { noIndex, notice } from "../parts/notices.js";
import { pageIn, pager } from "../parts/pager.js";

const PAGE_SIZE = 20;

export async function searchView(parameters) {
  const server = await about();
  const phrase = (parameters.q ?? "").trim();
  const heading = element("h1", {}, "Search the corpus");
  if (!server.index) return { title: "Search", content: [heading, noIndex()] };
  const found = phrase
    ? await occurrences(phrase, pageIn(parameters), server).catch((error) => notice("That search failed", error.message))
    : element("p", { class: "faint" }, `Type some words to see how often they occur, and where. ${matching(server)}`);
  const content = element("div", { class: "narrow" }, heading, searchForm(phrase), found);
  return { title: phrase ? `Search: ${phrase}` : "Search", content };
}

function searchForm(phrase) {
  const attributes = { id: "phrase", name: "q", type: "search", value: phrase, required: true, "data-first": true };
  return form(
    { class: "actions", role: "search" },
    (fields) => go("search", fields),
    element("input", { ...attributes, class: "grow", "aria-label": "Phrase", placeholder: "A phrase" }),
    element("button", { id: "search", class: "primary" }, "Search"),
  );
}

function matching({ index }) {
  return index.folds
    ? "Whole words must match, but not their case or punctuation."
    : `Whole tokens must match, as the tokenizer “${index.tokenizer}” makes them.`;
}

async function occurrences(phrase, askedPage, server) {
  if (server.index.folds && !/[\p{L}\p{N}]/u.test(phrase)) {
    return notice("There is no word to search for", "This index leaves out punctuation, symbols and emoji. Type at least one word or number.");
  }
  const totals = await get("count", { q: phrase });
  if (!totals.count) return notFound(totals, server);
  const reachable = Math.min(totals.count, server.limits.skip);
  const pages = Math.ceil(reachable / PAGE_SIZE);
  const page = Math.min(askedPage, pages);
  const found = await get("find", { q: phrase, skip: (page - 1) * PAGE_SIZE, limit: PAGE_SIZE });
  return [
    element(
      "p",
      { class: "lead", "data-paged": true },
      element("strong", {}, counted(totals.count, "occurrence")),
      ` in ${counted(totals.documents, "document")}, in the order of the corpus.`,
      reachable < totals.count && ` The first ${number(reachable)} are listed. Add words to narrow them.`,
    ),
    found.occurrences.map((place) => card({ places: [place], passage: quote(place.pieces) })),
    pager(page, pages, (to) => go("search", { q: phrase, page: to })),
  ];
}

function notFound({ longest_part }, server) {
  const part = element("a", { href: addressOf("search", { q: longest_part.text }) }, longest_part.text);
  return notice(
    "The corpus does not have this phrase",
    longest_part.tokens ? element("p", {}, "The longest part of it that occurs is “", part, "”.") : "Try other words.",
    matching(server),
  );
}
