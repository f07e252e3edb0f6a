"""Splitting prompts and generations into numbered sentences, by RAVEN's rules.

A generation's first sentence joins its prompt, and its last is dropped; `summary.json` counts both. A space goes
between prompt and generation if either has one there, with `--detokenize`, or if the generations have lost theirs: none
begins with a space, and most begin with a word. A file named `*.sentences` is taken as RAVEN has already split and
numbered it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ravenry.generation.method import lost_their_spaces
from ravenry.syntax.config import SplitSettings
from ravenry.syntax.method.parses import ParsedSentence, Place
from ravenry.syntax.pipeline.parsing.limits import SentenceLimits
from ravenry.syntax.pipeline.parsing.splitters import paragraphs

SplitAll = Callable[[Sequence[str]], list[list[str]]]


class Split(NamedTuple):
    sentences: list[ParsedSentence]
    counts: Counter[str]
    """What the rules did, by kind."""


def split_passages(
    prompts: Sequence[str],
    generations: Sequence[str],
    ids: Sequence[str | None],
    split_all: SplitAll,
    limits: SentenceLimits,
    settings: SplitSettings,
) -> Split:
    """A generation's first sentence may finish the prompt's last, and its own last may be cut short."""
    counts: Counter[str] = Counter(passages=len(generations))
    before = [paragraphs(prompt, settings) for prompt in prompts]
    lines = [paragraphs(generation, settings) for generation in generations]
    after = _sentences(lines, split_all)
    adds_spaces = settings.space_before_generation
    if adds_spaces is None:
        adds_spaces = settings.detokenize or lost_their_spaces(list(zip(prompts, generations, strict=True)))
    for row, own in enumerate(after):
        counts["empty_generations"] += not own
        if own and not settings.keep_first_sentence:
            first = own.pop(0)
            counts["first_sentences_joined_to_prompts"] += 1
            if lines[row][0]:
                spaced = adds_spaces or generations[row][0].isspace() or prompts[row][-1:].isspace()
                counts["words_fused_with_prompts"] += (
                    not spaced and before[row][-1][-1:].isalnum() and first[0].isalnum()
                )
                before[row][-1] = f"{before[row][-1]}{' ' * spaced}{first}".strip()
            else:
                before[row].append(first)
        if own and not settings.keep_last_sentence:
            own.pop()
            counts["last_sentences_dropped"] += 1
    sentences = []
    for row, sides in enumerate(zip(_sentences(before, split_all), after, strict=True)):
        prompt, generation = ([limits.cut(sentence) for sentence in side] for side in sides)
        counts["sentences_cut"] += sum(len(pieces) > 1 for pieces in (*prompt, *generation))
        first_generated = sum(map(len, prompt))
        numbered = enumerate(chain(*prompt, *generation))
        sentences += [
            ParsedSentence(text, place=Place(row, first_generated, index), passage_id=ids[row])
            for index, text in numbered
            if text
        ]
    return Split(sentences, counts)


def _sentences(texts: list[list[str]], split_all: SplitAll) -> list[list[str]]:
    """The sentences of each text, given as paragraphs."""
    split = iter(split_all(list(chain.from_iterable(texts))))
    return [[sentence for own in islice(split, len(text)) for sentence in own if sentence] for text in texts]
