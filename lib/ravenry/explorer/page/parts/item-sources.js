// The sources of an item, as /api/item gives them.

import { element } from "../dom.js";
import { counted } from "../format.js";
import { alignmentBadge, alignmentQuote, card, grouped, quote } from "./cards.js";
import { codePoints, kindOf } from "./marks.js";
import { litText, spansOf } from "./spans.js";

export function sourcesSection(item, server) {
  if (!item.has_sources) return null;
  const samePassage = ({ match, alignment, file, document }) => JSON.stringify(match ? [match, alignment?.text] : [file, document]);
  const whose = item.side_by_side.length > 1 && item.side_by_side[0].model;
  return element(
    "section",
    { id: "sources" },
    element("h2", { class: "spaced" }, whose ? `Sources for ${whose}` : "Sources"),
    element("p", { class: "faint" }, remark(item, server)),
    element("div", { class: "sources" }, grouped(item.sources, samePassage).map(sourceCard)),
  );
}

function remark({ sources, more_sources }, { index }) {
  if (!sources.length) return "The run recorded no source for this item.";
  const more = more_sources ? `Not shown: ${counted(more_sources, "more place")}. ` : "";
  if (!index) return `${more}To open these documents, start the explorer with --index DIR.`;
  const lacking = sources.filter((source) => !source.in_index || (source.match && !source.found)).length;
  return lacking ? `${more}The open index lacks ${counted(lacking, "place")} of these. Check that it is of the same corpus files.` : more;
}

function sourceCard(sources) {
  const [{ alignment, found, match }] = sources;
  const places = sources.map(placeOf);
  if (alignment) return card({ places, badge: alignmentBadge(alignment), passage: alignmentQuote(alignment) });
  return card({ places, passage: match ? quote(found?.pieces ?? ["", match, ""]) : null });
}

/** A match is marked only where the open index has it. */
function placeOf({ document, file, line, alignment, in_index, found }) {
  return found ? { ...found, kind: alignment && kindOf(alignment) } : { document, file, line, closed: !in_index };
}

/** A text of the item, with those of the item's copies that it holds lit up. */
export function litCell(text, ofItem) {
  const copies = ofItem.flatMap((copy) => {
    const at = text.indexOf(copy.text);
    if (at < 0) return [];
    const start = codePoints(text.slice(0, at)).length;
    return [{ ...copy, start, end: start + codePoints(copy.text).length }];
  });
  return litText(text, spansOf(copies), (kind, content) => element("mark", { class: kind }, content));
}
