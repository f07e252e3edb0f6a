"""Warnings about results that usually mean a mistake in the files or the settings."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from ravenry.grammar.method.accuracy import Judged
from ravenry.grammar.reading.pairs import Pair
from ravenry.grammar.reading.vocabulary import CountedWords
from ravenry.runtime.record import Run

_ENOUGH = 20
"""Fewer pairs than this show nothing."""
_ENOUGH_FOR_ALL, _PARADIGMS_FOR_ALL = 100, 3
"""A good model may win every pair of a paradigm or two."""
_DEVIATIONS = 3
_PARADIGM_SPREAD = 0.15
"""How far an untrained model's paradigms lie from chance, since the pairs of one tend to go the same way."""
_LOW = (0.25, 0.4)
"""The accuracy that is far below chance for one paradigm, and for very many."""
_ENOUGH_WORDS, _FEW_ENTRIES = 100, 0.1


def doubt_scores(name: str, judged: Sequence[Judged], from_file: bool, run: Run) -> None:
    """`from_file` says that the scores were given, and not computed here."""
    decided = _decided_by_paradigm(judged)
    size, untied, won = len(judged), sum(map(len, decided.values())), sum(map(sum, decided.values()))
    if size >= _ENOUGH and untied < size / 2:
        cause = (
            "The scores may be rounded too far, or come from the wrong column. Check --score-column."
            if from_file
            else "The model may read both sentences as the same tokens. Check its tokenizer and --lower-case."
        )
        run.warn(f"{name}: {size - untied:,} of {size:,} pairs tie, so its accuracy says little. {cause}")
    elif looks_inverted(judged):
        sign = ", or a higher score may mean the opposite of what --scores-are says" * from_file
        run.warn(
            f"{name}: the grammatical sentence wins only {won:,} of {size:,} pairs, far below chance. The two "
            f"sentences may be swapped{sign}. Read the report's lost pairs, and check --order for a text file, or "
            "--good-column and --bad-column."
        )
    elif won == size >= _ENOUGH_FOR_ALL and (from_file or len(decided) >= _PARADIGMS_FOR_ALL):
        run.warn(
            f"{name}: the grammatical sentence wins all {size:,} pairs. Something other than grammar may decide them, "
            f"such as length{', or scores that were made from the labels' * from_file}. Read a few in tables/pairs."
        )


def looks_inverted(judged: Sequence[Judged]) -> bool:
    """Whether the ungrammatical sentence wins far more often than chance would have it."""
    decided = _decided_by_paradigm(judged)
    return sum(map(len, decided.values())) >= _ENOUGH and _is_far_below_chance(list(decided.values()))


def _decided_by_paradigm(judged: Sequence[Judged]) -> dict[str, list[bool]]:
    decided: dict[str, list[bool]] = defaultdict(list)
    for one in (one for one in judged if one.margin):
        decided[one.pair.paradigm].append(one.margin > 0)
    return decided


def _is_far_below_chance(paradigms: Sequence[Sequence[bool]]) -> bool:
    """Their mean must be lower than both the choice of pairs and the choice of paradigms could make it."""
    count = len(paradigms)
    of_pairs = sum(0.25 / len(own) for own in paradigms) ** 0.5 / count
    of_paradigms = min(max(0.5 - _DEVIATIONS * _PARADIGM_SPREAD / count**0.5, _LOW[0]), _LOW[1])
    return fmean(map(fmean, paradigms)) < min(0.5 - _DEVIATIONS * of_pairs, of_paradigms)


def doubt_baseline(pairs: Sequence[Pair], vocabulary: CountedWords, run: Run) -> None:
    words = (word for pair in pairs for sentence in pair.sentences for word in re.findall(r"[^\W\d_]+", sentence))
    if not any(map(vocabulary.frequency, words)):
        run.warn(
            "No word of the pairs has a count in --vocab, so the frequency baseline says nothing. The vocabulary may "
            "be of another language, or of the wrong corpus. Check it against the sentences."
        )


def doubt_vocabulary(corpus: str, words: int, entries: int, run: Run) -> None:
    """Of the corpus's `words`, `entries` are in the tokenizer's vocabulary and have a letter."""
    if not entries or (words >= _ENOUGH_WORDS and entries < _FEW_ENTRIES * words):
        run.warn(
            f"Only {entries:,} of the {words:,} words of the corpus {corpus} are words of the tokenizer. It may be "
            "for another language or letter case, or the wrong column may have been read. Check --tokenizer, "
            "--lower-case and --text-column."
        )
