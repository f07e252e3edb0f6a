// A document, opened at a match. Its parameters are those of /api/document, the `kind` of the copy, and its `marks`.

import { go, rangesIn } from "../address.js";
import { about, get } from "../api.js";
import { element } from "../dom.js";
import { counted, documentTitle, number, textClass, whereInFile } from "../format.js";
import { isKind, legend, marked } from "../parts/marks.js";
import { noIndex } from "../parts/notices.js";
import { stepButton } from "../parts/pager.js";

const TOKENS_SHOWN = 2000;

export async function documentView(parameters) {
  if (!(await about()).index) return { title: "Document", content: noIndex() };
  const read = await get("document", { ...parameters, marks: null, limit: TOKENS_SHOWN });
  const title = documentTitle(read);
  const kind = isKind(parameters.kind) ? parameters.kind : "exact";
  const match = read.match ? element("mark", { class: kind }, marked(read.match, kind, marksIn(parameters, read))) : null;
  const stop = Math.min(read.skip + TOKENS_SHOWN, read.tokens);
  const isWhole = read.skip === 0 && stop === read.tokens;
  const extent = isWhole ? counted(read.tokens, "token") : `tokens ${number(read.skip + 1)} to ${number(stop)} of ${number(read.tokens)}`;
  const turnTo = (skip) => () => go("document", { ...parameters, skip });
  const hasMatch = "start" in parameters || "length" in parameters;

  const head = element(
    "div",
    { class: "document-head" },
    element("h1", { title }, title),
    element("p", { class: "faint small", title: read.file }, `${whereInFile({ ...read, line: parameters.line && Number(parameters.line) })} · ${extent}`),
    element(
      "div",
      { class: "actions" },
      history.length > 1 && stepButton("back", "← Back", () => history.back()),
      !isWhole && stepButton("earlier", "Earlier", read.skip > 0 && turnTo(Math.max(0, read.skip - TOKENS_SHOWN))),
      !isWhole && stepButton("later", "Later", stop < read.tokens && turnTo(stop)),
      hasMatch && (match || "skip" in parameters) && stepButton("match", "The match", match ? bringIntoView : turnTo(null)),
      match && kind !== "exact" && legend([kind]),
    ),
  );

  /** Just below the head, with a few lines before it. */
  function bringIntoView() {
    const { top, bottom } = match.getBoundingClientRect();
    const covered = head.getBoundingClientRect();
    if (top < covered.bottom || bottom > innerHeight) scrollBy(0, top - covered.height - innerHeight / 8);
  }

  const sheet = element("p", { class: `${textClass(read.before + read.match + read.after)} sheet`, dir: "auto" }, read.before, match, read.after);
  const whenShown = () => (match && !("skip" in parameters) ? bringIntoView() : scrollTo(0, 0));
  return { title, content: element("div", { class: "narrow" }, head, sheet), whenShown };
}

/** Counted from the part of the match that this page has. */
function marksIn({ marks, start }, read) {
  const cutOff = read.start - Number(start);
  return rangesIn(marks).map((range) => ({ start: range.start - cutOff, end: range.end - cutOff }));
}
