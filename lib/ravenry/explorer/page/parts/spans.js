// A text with its copies lit up.

import { codePoints, innerMark, kindOf, marksOf, withRanges } from "./marks.js";

/** Stretches that do not overlap, in order. Where copies do, the closer one is shown, and then the earlier in the list. */
export function spansOf(alignments) {
  const spans = [];
  for (const alignment of alignments.toSorted((one, other) => other.identity - one.identity)) {
    let start = alignment.start;
    for (const taken of spans.filter((span) => overlap(span, alignment))) {
      if (start < taken.start) spans.push({ start, end: taken.start, alignment });
      start = Math.max(start, taken.end);
    }
    if (start < alignment.end) spans.push({ start, end: alignment.end, alignment });
    spans.sort((one, other) => one.start - other.start);
  }
  return spans;
}

export function overlap(one, other) {
  return one.start < other.end && other.start < one.end;
}

/** `wrap` makes each span's element, from its kind, its content and the span. */
export function litText(text, spans, wrap) {
  const characters = codePoints(text);
  return withRanges(characters, spans, (_, span) => {
    const { start } = span.alignment;
    const kind = kindOf(span.alignment);
    const ranges = marksOf(span.alignment).map((own) => ({ start: start + own.start, end: start + own.end }));
    return wrap(kind, withRanges(characters, ranges, innerMark(kind), span.start, span.end), span);
  });
}
