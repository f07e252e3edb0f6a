// A document, opened at a match. Its parameters are those of /api/document, and the kind of the copy.

import { addressOf } from "../address.js";
import { about, get } from "../api.js";
import { element } from "../dom.js";
import { counted, documentTitle, number, whereInFile } from "../format.js";
import { noIndex } from "../parts/notices.js";

const TOKENS_SHOWN = 2000;

export async function documentView(parameters) {
  if (!(await about()).index) return { title: "Document", content: noIndex() };
  const read = await get("document", { ...parameters, limit: TOKENS_SHOWN });
  const title = documentTitle(read);
  const match = read.match ? element("mark", { class: ["edited", "reworded", "passage"].includes(parameters.kind) ? parameters.kind : "exact" }, read.match) : null;
  const stop = Math.min(read.skip + TOKENS_SHOWN, read.tokens);
  const isWhole = read.skip === 0 && stop === read.tokens;
  const extent = isWhole ? counted(read.tokens, "token") : `tokens ${number(read.skip + 1)} to ${number(stop)} of ${number(read.tokens)}`;
  const linkTo = (skip, words) => element("a", { href: addressOf("document", { ...parameters, skip }) }, words);
  const hasMatch = "start" in parameters || "length" in parameters;

  const content = element(
    "div",
    { class: "narrow" },
    history.length > 1 && element("button", { type: "button", class: "link", onclick: () => history.back() }, "← Back"),
    element("h1", {}, title),
    element("p", { class: "faint", title: read.file }, `${whereInFile({ file: read.file, meta: read.meta, line: parameters.line && Number(parameters.line) })} · ${extent}`),
    element(
      "p",
      { class: "actions" },
      read.skip > 0 && linkTo(Math.max(0, read.skip - TOKENS_SHOWN), "Earlier text"),
      hasMatch && !match && "skip" in parameters && linkTo(null, "Go to the match"),
    ),
    element("p", { class: "prose sheet", dir: "auto" }, read.before, match, read.after),
    stop < read.tokens && element("p", {}, linkTo(stop, "Later text")),
  );
  return { title, content, whenShown: () => (match ? bringIntoView(match) : scrollTo(0, 0)) };
}

function bringIntoView(match) {
  const { top, bottom } = match.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) scrollBy(0, top - innerHeight / 4);
}
