// Paste a text, and see which of it is in the corpus. Parameters: text, min_words, span (START-END) and edit.

import { addressOf, go } from "../address.js";
import { about, post } from "../api.js";
import { element, form } from "../dom.js";
import { counted, number, percent } from "../format.js";
import { alignmentBadge, alignmentQuote, card, grouped, placeOfAlignment } from "../parts/cards.js";
import { codePoints, legend } from "../parts/marks.js";
import { noIndex, notice } from "../parts/notices.js";
import { litText, overlap, spansOf } from "../parts/spans.js";

const USUAL_MIN_WORDS = 20;
const FEWEST_MIN_WORDS = 5;
let last = { question: null, answer: null };

export async function traceView(parameters) {
  const server = await about();
  const heading = element("h1", {}, "Trace a text");
  const asked = { text: parameters.text ?? "", min_words: Number(parameters.min_words ?? USUAL_MIN_WORDS) };
  if (!server.index) return { title: "Trace", content: [heading, noIndex()] };
  if (!asked.text.trim() || "edit" in parameters) return { title: "Trace", content: [heading, pasteForm(asked, server)] };

  const traced = await trace(asked);
  const selected = selectedSpan(parameters);
  const columns = element("div", { class: "beside" }, textPanel(asked, traced, selected), documentsPanel(asked, traced, selected));
  return { title: "Traced text", content: [heading, totals(traced), columns], whenShown: () => selected && showDocuments() };
}

/** Selecting a span changes the address, but does not ask again. */
async function trace(asked) {
  const question = JSON.stringify(asked);
  if (last.question !== question) last = { question, answer: await post("trace", asked) };
  return last.answer;
}

function selectedSpan({ span }) {
  const bounds = /^(\d+)-(\d+)$/.exec(span ?? "");
  return bounds && { start: Number(bounds[1]), end: Number(bounds[2]) };
}

function pasteForm(asked, { example, limits }) {
  const placeholder = "Paste a model's answer here";
  const box = element("textarea", { id: "text", name: "text", rows: 12, required: true, placeholder, dir: "auto", "data-first": true }, asked.text);
  box.addEventListener("input", checkLength);
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit();
  });

  function checkLength() {
    const length = codePoints(box.value).length;
    const tooLong = `This text has ${number(length)} characters. Paste up to ${number(limits.text)}, or use ravenry trace.`;
    box.setCustomValidity(length > limits.text ? tooLong : "");
  }

  function traceExample() {
    box.value = example;
    checkLength();
    box.form.requestSubmit();
  }

  const shortest = element("input", { name: "min_words", type: "number", min: FEWEST_MIN_WORDS, max: 10000, required: true, value: asked.min_words });
  return form(
    { class: "paste" },
    (fields) => go("trace", fields),
    element("label", { for: "text", class: "lead" }, "Find the passages of a text that are in the corpus, word for word, edited or reworded."),
    box,
    element(
      "div",
      { class: "actions" },
      element("button", { class: "primary", title: "Ctrl+Enter" }, "Trace"),
      example ? element("button", { type: "button", onclick: traceExample }, "Try the example") : null,
      element("label", { class: "faint last" }, "Copies of at least ", shortest, " words"),
    ),
  );
}

function totals({ words, copied_words, reworded_words, documents }) {
  const reworded = reworded_words ? ` Reworded passages, which are counted apart, have ${counted(reworded_words, "word")}.` : "";
  if (!documents) return element("p", { class: "lead" }, `None of its ${counted(words, "word")} lies in a copy.`, reworded);
  const share = element("strong", {}, percent(copied_words / words));
  const rest = ` of this text (${number(copied_words)} of ${counted(words, "word")}) is copied from `;
  return element("p", { class: "lead" }, share, rest, element("strong", {}, counted(documents, "document")), ".", reworded);
}

function textPanel(asked, { alignments }, selected) {
  function spanLink(kind, content, span) {
    const isSelected = selected !== null && overlap(span, selected);
    const href = addressOf("trace", { ...asked, span: isSelected ? null : `${span.start}-${span.end}` });
    const attributes = { id: `span-${span.start}`, class: `span ${kind}`, href, "aria-current": isSelected && "true" };
    return element("a", { ...attributes, "aria-description": `${kind} copy` }, content);
  }

  const lit = litText(asked.text, spansOf(alignments), spanLink);
  return element(
    "section",
    { class: "pasted", "aria-label": "Your text" },
    element(
      "div",
      { class: "panel-head" },
      element("h2", {}, "Your text"),
      element("a", { href: addressOf("trace", { ...asked, edit: "" }) }, "Edit"),
      element("a", { href: addressOf("trace") }, "New text"),
    ),
    element("p", { class: selected ? "prose sheet narrowed" : "prose sheet", dir: "auto" }, lit),
    alignments.length > 0 && legend(),
  );
}

function documentsPanel(asked, { alignments, documents }, selected) {
  if (!alignments.length) return noCopies(asked);
  const shown = alignments.filter((alignment) => !selected || overlap(alignment, selected));
  const listed = new Set(alignments.filter(({ kind }) => kind !== "reworded").map(({ file, document }) => `${file}\n${document}`)).size;
  const hint = selected
    ? element("a", { id: "all-documents", href: addressOf("trace", asked) }, "Show all documents")
    : element("span", { class: "faint" }, "Select a lit span to narrow them");
  const sameSource = (alignment) => JSON.stringify([alignment.start, alignment.end, alignment.source_text]);
  return element(
    "section",
    { id: "documents", "aria-label": "Documents" },
    element("div", { class: "panel-head" }, element("h2", {}, selected ? "Documents for this span" : "Documents"), hint),
    grouped(shown, sameSource).map((copies) => copyCard(asked, copies, selected)),
    element(
      "p",
      { class: "faint small" },
      listed < documents && `${number(listed)} of the ${number(documents)} documents are listed: the ten best for each word. `,
      "A copy shows that the words are in the corpus. It does not show that a model took them from there.",
    ),
  );
}

function copyCard(asked, copies, selected) {
  const [best] = copies;
  const href = addressOf("trace", { ...asked, span: `${best.start}-${best.end}` });
  const footer = selected ? null : element("a", { href }, "Show in the text");
  return card({ places: copies.map(placeOfAlignment), badge: alignmentBadge(best), passage: alignmentQuote(best), footer });
}

function noCopies(asked) {
  const fewer = Math.max(FEWEST_MIN_WORDS, Math.floor(asked.min_words / 2));
  const shorter = element("a", { href: addressOf("trace", { ...asked, min_words: fewer }) }, `Look for copies of ${fewer} words`);
  return notice(
    "No copies",
    `No document has ${asked.min_words} words in common with any passage of this text.`,
    element("p", { class: "actions" }, fewer < asked.min_words && shorter, element("a", { href: addressOf("search") }, "Search for a phrase")),
  );
}

/** The narrowed list may be out of sight: above, after scrolling; or on a phone, below the text. */
function showDocuments() {
  document.querySelector(".span[aria-current]")?.scrollIntoView({ block: "nearest" });
  const top = document.querySelector("#documents")?.getBoundingClientRect().top;
  if (top < 0 || top > innerHeight * 0.7) scrollBy(0, top - innerHeight * 0.3);
}
