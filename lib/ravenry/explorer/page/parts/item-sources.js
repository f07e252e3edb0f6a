// The sources of an item, as /api/item gives them.

import { element } from "../dom.js";
import { counted } from "../format.js";
import { alignmentBadge, alignmentQuote, card, grouped, quote } from "./cards.js";
import { codePoints, kindOf, phraseFinder } from "./marks.js";
import { litText, spansOf } from "./spans.js";

export function sourcesSection(item, server) {
  if (!item.has_sources) return null;
  const samePassage = ({ match, alignment, file, document }) => JSON.stringify(match ? [match, alignment?.text] : [file, document]);
  const isInItem = phraseFinder(item.side_by_side[0].cells.join(" "));
  const whose = item.side_by_side.length > 1 && item.side_by_side[0].model;
  return element(
    "section",
    { id: "sources" },
    element("h2", { class: "spaced" }, whose ? `Sources for ${whose}` : "Sources"),
    element("p", { class: "faint" }, remark(item, server)),
    element("div", { class: "sources" }, grouped(item.sources, samePassage).map((sources) => sourceCard(sources, isInItem))),
  );
}

function remark({ sources, more_sources }, { index }) {
  if (!sources.length) return "The run recorded no source for this item.";
  const more = more_sources ? `Not shown: ${counted(more_sources, "more place")}. ` : "";
  if (!index) return `${more}To open these documents, start the explorer with --index DIR.`;
  const lacking = sources.filter((source) => !source.in_index || (source.match && !source.found)).length;
  return lacking ? `${more}Not found in the open index: ${counted(lacking, "place")}. Check that it is of the same corpus files.` : more;
}

function sourceCard(sources, isInItem) {
  const [{ alignment, found, match }] = sources;
  if (alignment) {
    const places = sources.map((source) => placeOf(source, kindOf(alignment)));
    return card({ places, badge: alignmentBadge(alignment), passage: alignmentQuote(alignment) });
  }
  const kind = match && isInItem(match) ? "exact" : "passage";
  const passage = match ? quote(found?.pieces ?? ["", match, ""], kind) : null;
  return card({ places: sources.map((source) => placeOf(source, kind)), passage });
}

/** A match is marked only where the open index has it. */
function placeOf({ document, file, line, meta, in_index, found }, kind) {
  return found ? { ...found, kind } : { document, file, line, meta, closed: !in_index };
}

/** A text of the item, with those of the item's copies that it holds lit up. */
export function litCell(text, copies) {
  const find = phraseFinder(text);
  const placed = copies.flatMap((copy) => {
    const bounds = copy.differences.length ? boundsOf(copy.text, text) : find(copy.text);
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
