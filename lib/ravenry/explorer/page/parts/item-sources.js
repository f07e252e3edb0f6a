// The sources of an item, as /api/item gives them.

import { element } from "../dom.js";
import { counted } from "../format.js";
import { alignmentBadge, alignmentQuote, card, grouped, quote } from "./cards.js";
import { codePoints, kindOf, legend, marked, marksOf, phraseFinder } from "./marks.js";
import { litText, spansOf } from "./spans.js";

/** A card shows one alignment, or else all that one document has. Cards that would read alike are folded into one. */
export function sourcesSection(item, server) {
  if (!item.has_sources) return null;
  const isInItem = phraseFinder([item.side_by_side[0], item.owner ?? { cells: [] }].flatMap(({ cells }) => cells).join(" "));
  const sources = item.sources.map((source) => ({ ...source, kind: kindOfSource(source, isInItem) }));
  const places = grouped(sources, ({ file, document, alignment, match, line }, at) => JSON.stringify(alignment ? at : [file, document, match ? null : line]));
  const alike = grouped(places, (own) => JSON.stringify(own.map(({ match, found, alignment, label }) => [found?.match ?? match ?? label, alignment?.text])));
  const kinds = [...sources.filter(({ match, found }) => match || found).map(({ kind }) => kind), ...item.side_by_side.flatMap(({ copies }) => copies.map(kindOf))];
  const whose = item.side_by_side.length > 1 && item.side_by_side[0].model;
  return element(
    "section",
    { id: "sources" },
    element("div", { class: "panel-head spaced" }, element("h2", {}, whose ? `Sources for ${whose}` : "Sources"), legend(kinds)),
    element("div", { class: "sources" }, alike.map(sourceCard)),
    element("p", { class: "faint" }, remark(item, server)),
  );
}

function kindOfSource({ alignment, shared, match, found }, isInItem) {
  if (alignment) return kindOf(alignment);
  if (shared) return "alike";
  return isInItem(match ?? found?.match ?? "") ? "exact" : "passage";
}

function remark({ sources, more_sources }, { index }) {
  if (!sources.length) return "The run recorded no source for this item.";
  const more = more_sources ? `Not shown: ${counted(more_sources, "more place")}. ` : "";
  if (!index) return `${more}To open these documents, start the explorer with --index DIR.`;
  const lacking = sources.filter((source) => !source.in_index || (source.match && !source.found)).length;
  return lacking ? `${more}Not found in the open index: ${counted(lacking, "place")}. Check that it is of the same corpus files.` : more;
}

function sourceCard(copies) {
  const [[{ alignment, label }]] = copies;
  const places = copies.map(([first]) => placeOf(first));
  if (alignment) return card({ places, badge: alignmentBadge(alignment), passage: alignmentQuote(alignment) });
  return card({ places, badge: label && element("span", { class: "badge passage" }, label), passage: copies[0].map(sourceQuote) });
}

function sourceQuote({ found, pieces, shared, kind }) {
  const shown = found?.pieces ?? pieces;
  return shown && quote(shown, kind, marked(shown[1], kind, shared ?? []));
}

/** A match is marked only where the open index has it. */
function placeOf({ document, file, line, meta, in_index, found, kind, alignment, shared }) {
  const marks = alignment ? marksOf(alignment, "source_") : shared;
  return found ? { ...found, kind, marks } : { document, file, line, meta, closed: !in_index };
}

/** A text of the item, with those of the item's copies that it holds lit up. */
export function litCell(text, copies) {
  const find = phraseFinder(text);
  const placed = copies.flatMap((copy) => {
    const bounds = marksOf(copy).length ? boundsOf(copy.text, text) : find(copy.text);
    return bounds ? [{ ...copy, ...bounds }] : [];
  });
  return litText(text, spansOf(placed), (kind, content) => element("mark", { class: kind }, content));
}

function boundsOf(part, text) {
  const at = text.indexOf(part);
  if (at < 0) return null;
  const start = codePoints(text.slice(0, at)).length;
  return { start, end: start + codePoints(part).length };
}
