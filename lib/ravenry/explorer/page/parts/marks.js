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

/** The text with whatever one of the regular expressions matches marked, in any case. */
export function withMatches(text, patterns) {
  if (!patterns.length) return text;
  const pattern = new RegExp(`(${patterns.join("|")})`, "iu");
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

/** What each kind of mark says, and what the words that stand out within it are. */
const KINDS = new Map([
  ["exact", { said: "Exact copy" }],
  ["edited", { said: "Edited copy, with ", inner: "changed" }],
  ["reworded", { said: "Reworded, with ", inner: "shared" }],
  ["alike", { said: "Compared passage, with ", inner: "shared" }],
  ["passage", { said: "The passage meant" }],
]);

export function isKind(kind) {
  return KINDS.has(kind);
}

export function kindOf(alignment) {
  if (isKind(alignment.kind)) return alignment.kind;
  return alignment.identity === 1 ? "exact" : "edited";
}

/** The ranges to mark within an alignment's text, or with "source_" its source: its changes, or else what it shares. */
export function marksOf(alignment, side = "") {
  if (KINDS.get(kindOf(alignment)).inner === "shared") return alignment[`${side}shared`];
  return alignment.differences.map((own) => ({ start: own[`${side}start`], end: own[`${side}end`] }));
}

/** Makes the words that stand out within a mark of this kind. */
export function innerMark(kind) {
  return (text) => element("span", { class: KINDS.get(kind).inner }, text);
}

export function marked(text, kind, ranges) {
  return withRanges(codePoints(text), ranges, innerMark(kind));
}

/** Explains these kinds of mark, each once. */
export function legend(kinds) {
  const entries = [...KINDS].filter(([kind]) => kinds.includes(kind));
  const marks = entries.map(([kind, { said, inner }]) => element("mark", { class: kind }, said, inner && innerMark(kind)(`${inner} words`)));
  return element("p", { class: "legend" }, marks);
}
