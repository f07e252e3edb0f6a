// Marking stretches of a text.

import { element } from "../dom.js";

/** The server counts code points, where a JavaScript string counts halves of them. */
export function codePoints(text) {
  return Array.from(text);
}

/** Pieces of `characters` from `start` to `end`. Each of the ranges, which are in order, goes through `wrap`. */
export function withRanges(characters, ranges, wrap, start = 0, end = characters.length) {
  const pieces = [];
  let reached = start;
  for (const range of ranges) {
    const from = Math.max(range.start, reached);
    const to = Math.min(range.end, end);
    if (from >= to) continue;
    pieces.push(characters.slice(reached, from).join(""), wrap(characters.slice(from, to).join(""), range));
    reached = to;
  }
  return [...pieces, characters.slice(reached, end).join("")];
}

function changedWords(text) {
  return element("span", { class: "changed" }, text);
}

/** The text with each occurrence of the phrase marked, whatever its case. */
export function withPhrase(text, phrase) {
  if (!phrase) return text;
  const pattern = new RegExp(`(${phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")})`, "iu");
  return text.split(pattern).map((piece, at) => (at % 2 ? element("mark", { class: "exact" }, piece) : piece));
}

/**
 * Gives a function that finds where a phrase first stands in the text, or null. Only letters and digits count,
 * since a result may hold a phrase as tokens with spaces between them.
 */
export function phraseFinder(text) {
  const { letters, places } = lettersOf(text);
  return (phrase) => {
    const sought = lettersOf(phrase).letters;
    const at = sought ? letters.indexOf(sought) : -1;
    return at < 0 ? null : { start: places[at], end: places[at + sought.length - 1] + 1 };
  };
}

/** In lower case, with the code point of the text that each came from. */
function lettersOf(text) {
  let letters = "";
  const places = [];
  codePoints(text).forEach((character, place) => {
    if (!/[\p{L}\p{M}\p{N}]/u.test(character)) return;
    letters += character.toLowerCase();
    while (places.length < letters.length) places.push(place);
  });
  return { letters, places };
}

export function kindOf(alignment) {
  if (alignment.kind === "reworded") return "reworded";
  return alignment.identity === 1 ? "exact" : "edited";
}

/** What to mark within an alignment's text, or with "source_" its source: its changes, or what a rewording shares. */
export function marksOf(alignment, side = "") {
  if (kindOf(alignment) === "reworded") return { ranges: alignment[`${side}shared`], wrap: sharedWords };
  const ranges = alignment.differences.map((own) => ({ start: own[`${side}start`], end: own[`${side}end`] }));
  return { ranges, wrap: changedWords };
}

function sharedWords(text) {
  return element("span", { class: "shared" }, text);
}

export function legend() {
  return element(
    "p",
    { class: "legend" },
    element("mark", { class: "exact" }, "Exact copy"),
    element("mark", { class: "edited" }, "Edited copy, with ", changedWords("changed words")),
    element("mark", { class: "reworded" }, "Reworded, with ", sharedWords("shared words")),
  );
}
