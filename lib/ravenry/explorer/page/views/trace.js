// Paste a text, and see which of it is in the corpus. Parameters: text, min_words and edit; `span` (START-END), which
// narrows the documents; their `page`; and `shown` (START-END), a copy that is brought into view.
//
// The text may be long and have hundreds of copies. So it is laid out once, and only the address holds it again.

import { addressOf, go, rangesIn, rangeText } from "../address.js";
import { about, get, post } from "../api.js";
import { element } from "../dom.js";
import { counted, number, percent, textClass } from "../format.js";
import { alignmentBadge, alignmentQuote, card, grouped, placeOfAlignment } from "../parts/cards.js";
import { kindOf, legend } from "../parts/marks.js";
import { noIndex, notice } from "../parts/notices.js";
import { pageIn, pager } from "../parts/pager.js";
import { FEWEST_MIN_WORDS, pasteForm } from "../parts/paste-form.js";
import { litText, overlap, spansOf } from "../parts/spans.js";

const USUAL_MIN_WORDS = 20;
const PAGE_SIZE = 20;
const LONGEST_PHRASE = 1000;
let last = { question: null, answer: null };

export async function traceView(parameters) {
  const server = await about();
  const heading = element("h1", {}, "Trace a text");
  const asked = askedIn(parameters);
  if (!server.index) return { title: "Trace", content: [heading, noIndex()] };
  if (!asked.text.trim() || "edit" in parameters) return { title: "Trace", content: [heading, pasteForm(asked, server)] };

  const traced = await trace(asked);
  let state = stateIn(parameters);
  const text = textPanel(asked, traced, () => state);
  const documents = element("section", { id: "documents", "aria-label": "Documents" }, !traced.alignments.length && (await noCopies(asked, traced)));

  function follow() {
    text.select(state.selected);
    if (traced.alignments.length) documents.replaceChildren(...documentCards(asked, traced, state));
  }

  function update(changed) {
    const { text, min_words } = askedIn(changed);
    if (text !== asked.text || min_words !== asked.min_words || "edit" in changed) return false;
    const before = state;
    state = stateIn(changed);
    if (JSON.stringify([before.selected, before.page]) !== JSON.stringify([state.selected, state.page])) follow();
    return true;
  }

  function whenShown() {
    if (state.shown) text.reveal(state.shown);
    else if (state.selected && !("page" in state.given)) showDocuments(documents);
  }

  follow();
  const columns = element("div", { class: "beside" }, text.panel, documents);
  return { title: "Traced text", content: [heading, totals(traced), columns], update, whenShown };
}

function askedIn(parameters) {
  return { text: parameters.text ?? "", min_words: Number(parameters.min_words ?? USUAL_MIN_WORDS) };
}

function stateIn(given) {
  return { given, selected: rangesIn(given.span)[0] ?? null, shown: rangesIn(given.shown)[0] ?? null, page: pageIn(given) };
}

/** Coming back from a document does not ask again. */
async function trace(asked) {
  const question = JSON.stringify(asked);
  if (last.question !== question) last = { question, answer: await post("trace", asked) };
  return last.answer;
}

function totals({ words, copied_words, reworded_words, documents }) {
  if (!words) return null;
  const reworded = reworded_words ? ` Reworded passages, which are counted apart, have ${counted(reworded_words, "word")}.` : "";
  if (!documents) return element("p", { class: "lead" }, `None of its ${counted(words, "word")} lies in a copy.`, reworded);
  const share = element("strong", {}, percent(copied_words / words));
  const rest = ` of this text (${number(copied_words)} of ${counted(words, "word")}) is copied from `;
  return element("p", { class: "lead" }, share, rest, element("strong", {}, counted(documents, "document")), ".", reworded);
}

function textPanel(asked, { alignments }, currentState) {
  const spans = [];

  function spanButton(kind, content, span) {
    function toggle() {
      const { selected } = currentState();
      go("trace", { ...asked, span: selected && overlap(span, selected) ? null : rangeText(span) });
    }
    function onkeydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      toggle();
    }
    const onclick = () => getSelection().isCollapsed && toggle();
    const attributes = { id: `span-${span.start}`, class: `span ${kind}`, role: "button", tabindex: 0, "aria-description": `${kind} copy` };
    spans.push({ ...span, button: element("span", { ...attributes, onclick, onkeydown }, content) });
    return spans.at(-1).button;
  }

  function select(selected) {
    for (const button of sheet.querySelectorAll("[aria-current]")) button.removeAttribute("aria-current");
    for (const span of spans) if (selected && overlap(span, selected)) span.button.setAttribute("aria-current", "true");
  }

  function reveal(range) {
    const { button } = spans.find((span) => overlap(span, range)) ?? {};
    button?.focus({ preventScroll: true });
    button?.scrollIntoView({ block: getComputedStyle(panel).position === "sticky" ? "nearest" : "center" });
  }

  const lit = litText(asked.text, spansOf(alignments), spanButton);
  const sheet = element("p", { class: `${textClass(asked.text)} sheet`, dir: "auto", "data-scrolls": true }, lit);
  const head = element(
    "div",
    { class: "panel-head" },
    element("h2", {}, "Your text"),
    element("a", { href: addressOf("trace", { ...asked, edit: "" }) }, "Edit"),
    element("a", { href: addressOf("trace") }, "New text"),
  );
  const panel = element("section", { class: "pasted", "aria-label": "Your text" }, head, sheet, legend(alignments.map(kindOf)));
  return { panel, select, reveal };
}

function documentCards(asked, { alignments, documents }, { selected, page, given }) {
  const here = { ...asked, span: given.span, page: given.page };
  const shown = alignments.filter((alignment) => !selected || overlap(alignment, selected));
  const copies = grouped(shown, (alignment) => JSON.stringify([alignment.start, alignment.end, alignment.source_text]));
  const listed = selected ? documents : new Set(alignments.filter(({ kind }) => kind !== "reworded").map(({ file, document }) => `${file}\n${document}`)).size;
  const hint = selected
    ? element("button", { id: "all-documents", class: "link", onclick: () => go("trace", asked) }, "Show all documents")
    : element("span", { class: "faint" }, "Select a lit span to narrow them");
  return [
    element("div", { class: "panel-head", "data-paged": true }, element("h2", {}, selected ? "Documents for this span" : "Documents"), hint),
    ...copies.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((own, at) => copyCard(own, at, here)),
    element(
      "p",
      { class: "faint small" },
      listed < documents && `${number(listed)} of the ${number(documents)} documents are listed: the ten best for each word. `,
      "A copy shows that the words are in the corpus. It does not show that a model took them from there.",
    ),
    pager(page, Math.ceil(copies.length / PAGE_SIZE), (to) => go("trace", { ...here, page: to })) ?? "",
  ];
}

function copyCard(copies, position, here) {
  const [best] = copies;
  const onclick = () => go("trace", { ...here, shown: rangeText(best) });
  const footer = element("button", { id: `show-${position}`, class: "link", onclick }, "Show in the text");
  return card({ places: copies.map(placeOfAlignment), badge: alignmentBadge(best), passage: alignmentQuote(best), footer });
}

/** Only what can succeed is offered. */
async function noCopies(asked, { words }) {
  const edit = element("a", { href: addressOf("trace", { ...asked, edit: "" }) }, "Edit the text");
  if (!words) return notice("This text has no words", "Copies are found by their words. Punctuation, symbols and emoji do not count.", element("p", {}, edit));
  const fewer = Math.max(FEWEST_MIN_WORDS, Math.floor(Math.min(asked.min_words, words) / 2));
  const shorter = fewer < asked.min_words && fewer <= words && element("a", { href: addressOf("trace", { ...asked, min_words: fewer }) }, `Look for copies of ${fewer} words`);
  if (words >= asked.min_words) {
    const advice = `No document has ${asked.min_words} words in common with any passage of this text.`;
    return notice("No copies", advice, element("p", { class: "actions" }, shorter, edit));
  }
  const phrase = asked.text.trim();
  const found = phrase.length <= LONGEST_PHRASE && (await get("count", { q: phrase }));
  const search = found.count > 0 && element("a", { href: addressOf("search", { q: phrase }) }, `Show its ${counted(found.count, "occurrence")} in the corpus`);
  const advice = `A copy has at least ${asked.min_words} words, and this text has ${number(words)}.`;
  return notice("Too short to trace", advice, found.count === 0 && "As a phrase, it is not in the corpus.", element("p", { class: "actions" }, search, shorter, edit));
}

/** The narrowed list may be out of sight: above, after scrolling; or on a phone, below the text. */
function showDocuments(documents) {
  const { top } = documents.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.7) scrollBy(0, top - innerHeight * 0.3);
}
