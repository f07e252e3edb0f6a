// A passage of the corpus, with a link to its document.

import { documentAddress } from "../address.js";
import { element } from "../dom.js";
import { counted, documentTitle, percent, whereInFile } from "../format.js";
import { codePoints, kindOf, marksOf, withRanges } from "./marks.js";

/** Lists of those that have the same key, in the order of their first members. */
export function grouped(members, keyOf) {
  return [...Map.groupBy(members, keyOf).values()];
}

export function placeOfAlignment(alignment) {
  const { document, file, line, meta, source_start, source_end } = alignment;
  return { document, file, line, meta, start: source_start, end: source_end, kind: kindOf(alignment) };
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
  const { ranges, wrap } = marksOf(alignment, "source_");
  const match = withRanges(codePoints(alignment.source_text), ranges, wrap);
  return quote([alignment.source_before, match, alignment.source_after], kindOf(alignment));
}

export function quote([before, match, after], kind = "exact") {
  return element("p", { class: "prose quote", dir: "auto" }, before, element("mark", { class: kind }, match), after);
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
