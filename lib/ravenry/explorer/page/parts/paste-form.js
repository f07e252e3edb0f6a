// The form into which a text is pasted for tracing.

import { go } from "../address.js";
import { element, form } from "../dom.js";
import { number } from "../format.js";
import { codePoints } from "./marks.js";

export const FEWEST_MIN_WORDS = 5;

export function pasteForm(asked, { example, limits }) {
  const placeholder = "Paste a model's answer here";
  const box = element("textarea", { id: "text", name: "text", rows: 12, required: true, placeholder, dir: "auto", "data-first": true }, asked.text);
  box.addEventListener("input", check);
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit();
  });

  function check() {
    const length = codePoints(box.value).length;
    const tooLong = `This text has ${number(length)} characters. Paste up to ${number(limits.text)}, or use ravenry trace.`;
    const blank = box.value.trim() ? "" : "Paste a text with some words in it.";
    box.setCustomValidity(length > limits.text ? tooLong : blank);
  }

  function traceExample() {
    box.value = example;
    check();
    box.form.requestSubmit();
  }

  check();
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
