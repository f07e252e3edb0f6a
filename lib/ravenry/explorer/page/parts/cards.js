// A passage of the corpus, with a link to its document.

import { documentAddress } from "../address.js";
import { element } from "../dom.js";
import { counted, documentTitle, percent, textClass, whereInFile } from "../format.js";
import { kindOf, marked, marksOf } from "./marks.js";

/** Lists of those that have the same key, in the order of their first members. */
export function grouped(members, keyOf) {
  return [...Map.groupBy(members, keyOf).values()];
}

export function placeOfAlignment(alignment) {
  const { document, file, line, meta, source_start, source_end } = alignment;
  return { document, file, line, meta, start: source_start, end: source_end, kind: kindOf(alignment), marks: marksOf(alignment, "source_") };
}

export function alignmentBadge(alignment) {
  const kind = kindOf(alignment);
  const words = counted(alignment.words, "word");
  const said = {
    exact: `Exact · ${words}`,
    edited: `Edited · ${words} in common, ${percent(alignment.identity)}`,
    reworded: `Reworded · score ${alignment.score?.toFixed(2)}`,
  }[kind];
  return element("span", { class: `badge ${kind}` }, alignment.from_prompt ? `${said} · from the prompt` : said);
}

export function alignmentQuote(alignment) {
  const { source_before, source_text, source_after } = alignment;
  const kind = kindOf(alignment);
  return quote([source_before, source_text, source_after], kind, marked(source_text, kind, marksOf(alignment, "source_")));
}

/** `lit` is the match with its own marks. */
export function quote([before, match, after], kind = "exact", lit = match) {
  return element("p", { class: `${textClass(before + match + after)} quote`, dir: "auto" }, before, element("mark", { class: kind }, lit), after);
}

/**
 * The first of `places` heads the card, and the others, which hold the same passage, are folded below it.
 * A place that is `closed` cannot be opened.
 */
export function card({ places: [first, ...others], badge, passage, footer }) {
  const folded = element(
    "details",
    {},
    element("summary", {}, `Also in ${counted(others.length, "other place")}`),
    element("ul", {}, others.map((place) => element("li", {}, documentName(place), " ", fileName(place)))),
  );
  return element(
    "article",
    { class: "card" },
    element("div", { class: "card-head" }, element("h3", {}, documentName(first)), fileName(first), badge),
    passage,
    (others.length > 0 || footer) ? element("div", { class: "card-foot" }, others.length > 0 && folded, footer) : null,
  );
}

function documentName(place) {
  const name = documentTitle(place);
  return place.closed ? name : element("a", { href: documentAddress(place) }, name);
}

function fileName(place) {
  return element("span", { class: "faint", title: place.file }, whereInFile(place));
}
