"""Tracing texts to their sources: each text's near copies, word by word, apart from what only repeats its prompt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.census import mismatch
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs
from ravenry.corpus.written import Written
from ravenry.search.align.differences import Run, common_runs, matched_positions
from ravenry.search.align.echoes import find_echoes
from ravenry.search.interface import LocatingSearch
from ravenry.search.questions import Limits, NearCopy, NearCopyRule


@dataclass
class Alignment:
    """A near copy, compared with its source word by word."""

    copy: NearCopy
    runs: list[Run]
    """Counted from the start of each stretch."""
    echoed: NDArray[np.bool_]
    """Which of the copy's tokens repeat the prompt."""
    from_prompt: bool
    """Without those, it would be too short."""

    @cached_property
    def words(self) -> int:
        return sum(run.length for run in self.runs)

    @property
    def identity(self) -> float:
        return self.words / max(len(self.echoed), len(self.copy.source_ids))

    def recovered(self) -> Longs:
        """The tokens of the document that it matches, and that the prompt did not give."""
        own, of_source = matched_positions(self.runs)
        return of_source[~self.echoed[own]] + self.copy.source.token_offset


@dataclass
class TracedText:
    text: str
    tokenizer: Tokenizer
    echoed: NDArray[np.bool_]
    """Which of its tokens repeat the prompt."""
    alignments: list[Alignment]
    """The longest are first."""
    documents: int
    """How many hold a near copy that is not from the prompt, listed or not."""

    @property
    def words(self) -> int:
        return len(self.echoed)

    @cached_property
    def written(self) -> Written:
        return Written.of_text(self.text, self.tokenizer)

    @cached_property
    def copies(self) -> list[Alignment]:
        """The alignments that count."""
        return [alignment for alignment in self.alignments if not alignment.from_prompt]

    @cached_property
    def copied_words(self) -> int:
        """Those that lie in one of the copies, changed or not, and do not repeat the prompt."""
        copied = np.zeros(self.words, np.bool_)
        for alignment in self.copies:
            copied[alignment.copy.start : alignment.copy.stop] = True
        return int(np.count_nonzero(copied & ~self.echoed))


def trace_to_sources(
    search: LocatingSearch, prompts: Sequence[str], texts: Sequence[str], rule: NearCopyRule, limits: Limits
) -> list[TracedText]:
    """A text that has no prompt has an empty one."""
    run, tokenizer = search.run, search.corpus.tokenizer
    with run.step("Tokenizing the texts"):
        sequences = Sequences.of_texts(texts, tokenizer)
        echoed = _echoed_tokens(prompts, texts, sequences, tokenizer, rule)
    found = search.near_copies(sequences, ~echoed, rule, limits)
    if search.census and (warning := mismatch(search.census, sequences.census(0, len(sequences.ids)), "the text")):
        run.warn(warning)
    traced = []
    with run.step("Comparing word by word"):
        for number, (text, copies) in enumerate(zip(texts, found, strict=True)):
            ids, own_echoed = sequences.ids_of(number), echoed[sequences.starts[number] : sequences.stops[number]]
            alignments = []
            for copy in copies.listed:
                runs, in_copy = (
                    common_runs(ids[copy.start : copy.stop], copy.source_ids),
                    own_echoed[copy.start : copy.stop],
                )
                alignments.append(Alignment(copy, runs, in_copy, int((~in_copy).sum()) < rule.min_words))
            alignments.sort(key=lambda alignment: -alignment.words)
            traced.append(TracedText(text, tokenizer, own_echoed, alignments, copies.documents))
    return traced


def _echoed_tokens(
    prompts: Sequence[str], texts: Sequence[str], sequences: Sequences, tokenizer: Tokenizer, rule: NearCopyRule
) -> NDArray[np.bool_]:
    echoed = np.zeros(len(sequences.ids), np.bool_)
    if prompted := [number for number, prompt in enumerate(prompts) if prompt]:
        pairs = Sequences.of_texts([own for number in prompted for own in (prompts[number], texts[number])], tokenizer)
        for number, own in zip(prompted, find_echoes(pairs, rule), strict=True):
            echoed[sequences.starts[number] : sequences.stops[number]] = own
    return echoed
