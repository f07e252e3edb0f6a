"""Who has the last word on a pair: a sentence model, then a language model, and above both a reviewer.

A pair is named by the words of its two sides, so a verdict holds for every document that has those words. Of a file of
verdicts, only `pair` and `verdict` are read. A judge's reply that is neither Yes nor No leaves the pair doubtful.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ravenry.models.config import Decoding
from ravenry.models.interface import Request
from ravenry.report.numbers import counted, some
from ravenry.runtime.resume import work_key
from ravenry.search.similar.meanings import Meanings, Subjects, Vectors
from ravenry.search.similar.shortlist import ACCEPTED, DOUBTFUL, REJECTED, Pair, Shortlist

if TYPE_CHECKING:
    from ravenry.models.model import Model
    from ravenry.runtime.record import Run
    from ravenry.search.interface import LocatingSearch

BY_JUDGE, BY_REVIEWER = "judge", "reviewer"
_MANY_PAIRS = 20
_PROMPT = (
    "Decide whether two texts are the same one in other words or in another language. A changed name or style makes no "
    "difference. Texts that are only on one subject, or that ask for different things, are not the same.\n\n"
    "First text: {text}\n\nSecond text: {source}\n\nAre they the same? Say Yes or No."
)
_SAID = re.compile(r"\W*(?:(?:the )?answer(?: is)?\W*)?(yes|no)\b|.*[.:\n]\W*(yes|no)\W*$", re.IGNORECASE | re.DOTALL)


def pair_id(pair: Pair, text: str, passage: str = "") -> str:
    """It depends only on the words of the two sides. The letter keeps a spreadsheet from taking it for a number."""
    return "p" + work_key(text, passage, pair.digest)[:11]


def copy_id(*judged: object) -> str:
    """The name of a verbatim flag, from all that a reviewer's verdict on it rests on."""
    return "c" + work_key(*judged)[:15]


@dataclass
class Deciders:
    """With none of them, the words alone decide."""

    embedder: Model | None = None
    embeds_all: bool = False
    judge: Model | None = None
    decoding: Decoding = field(default_factory=Decoding)
    verdicts: Mapping[str, bool] = field(default_factory=dict)
    """By the ids of pairs and of copies."""
    overruled: set[str] = field(default_factory=set)
    """The ids of the pairs that count, or do not, only because a reviewer says so."""
    embedded_tokens: int = 0
    """Those of the corpus, once the pairs have been decided."""
    _met: set[str] = field(default_factory=set)

    def decide(self, search: LocatingSearch, subjects: Subjects, pairs: list[Pair], empty: Shortlist) -> list[Pair]:
        """These pairs and those that the embedder adds to an `empty` shortlist, each with its decision."""
        if self.embedder and subjects.written:
            pairs = self._embedded(self.embedder, search, subjects, pairs, empty)
        pairs = self.reviewed(subjects, pairs)
        return self._judged(self.judge, subjects, pairs, search.run) if self.judge else pairs

    def reviewed(self, subjects: Subjects, pairs: Sequence[Pair]) -> list[Pair]:
        reviewed = []
        for pair in pairs:
            name = pair_id(pair, subjects.written[pair.text], subjects.passages[pair.text])
            verdict = self.verdict_on(name)
            if verdict is not None and verdict != (pair.decision == ACCEPTED):
                self.overruled.add(name)
            reviewed.append(pair if verdict is None else _decided(pair, verdict, BY_REVIEWER))
        return reviewed

    def verdict_on(self, name: str) -> bool | None:
        """Whether a reviewer accepts the pair or the copy that has this id. None if none has decided it."""
        if name in self.verdicts:
            self._met.add(name)
        return self.verdicts.get(name)

    def doubts(self) -> Iterator[str]:
        """For when all pairs have been decided."""
        if unmet := sorted(self.verdicts.keys() - self._met):
            yield (
                f"--verdicts decides {counted(len(unmet), 'pair')} that this run did not come upon: {some(unmet)}. "
                "Those change nothing. Give the corpus, the texts and the settings of the run that listed them."
            )

    def _embedded(
        self, model: Model, search: LocatingSearch, subjects: Subjects, pairs: list[Pair], empty: Shortlist
    ) -> list[Pair]:
        from ravenry.search.similar.sweep import sweep

        def embed(texts: Sequence[str]) -> Vectors:
            return np.array([own.vector for own in model.embed(texts)])

        meanings = Meanings.of(subjects, search.corpus.tokenizer, embed)
        pairs = list(map(meanings.judged, pairs, embed([pair.source_text for pair in pairs])))
        added, self.embedded_tokens = sweep(search, model, meanings, self.embeds_all, empty)
        places = {_place(pair) for pair in pairs if pair.decision == ACCEPTED}
        return sorted([*pairs, *(own for own in added if _place(own) not in places)], key=lambda own: own.text)

    def _judged(self, model: Model, subjects: Subjects, pairs: list[Pair], run: Run) -> list[Pair]:
        asked = [number for number, pair in enumerate(pairs) if pair.decision == DOUBTFUL]
        sides = ((subjects.written[pairs[own].text], _as_sentences(pairs[own])) for own in asked)
        requests = [Request(_PROMPT.format(text=text, source=source), self.decoding) for text, source in sides]
        answers = model.generate(requests, doubt_cut_off=False, holds_answer=lambda _, text: bool(_SAID.match(text)))
        undecided = Counter[str]()
        for number, answer in zip(asked, answers, strict=True):
            if said := _SAID.match(answer.text or ""):
                pairs[number] = _decided(pairs[number], (said[1] or said[2]).lower() == "yes", BY_JUDGE)
            elif answer.status != "failed":
                undecided["unparsed_judgements"] += 1
        if len(asked) >= _MANY_PAIRS and all(pairs[number].decision == ACCEPTED for number in asked):
            run.warn(
                f"The judge says yes to all {len(asked):,} doubtful pairs. Read some in pairs.csv before you trust it."
            )
        consequence = "Those pairs stay doubtful. It may be too small to follow its instruction."
        run.skip(undecided, "The judge said neither Yes nor No", consequence)
        return pairs


def _decided(pair: Pair, is_accepted: bool, by: str) -> Pair:
    return pair._replace(decision=ACCEPTED if is_accepted else REJECTED, decided_by=by)


def _place(pair: Pair) -> tuple[object, ...]:
    assert pair.source is not None
    return pair.text, pair.source.file, pair.source.document, pair.source.line


def _as_sentences(pair: Pair) -> str:
    """The source with the rest of its first and last sentence, as far as they were quoted."""
    excerpt = pair.quotation.excerpt
    before, match, after = excerpt.written.pieces([(excerpt.start, excerpt.stop)])
    return (re.split(r"[.!?]\s|\n", before)[-1] + match + re.split(r"(?<=[.!?])\s|\n", after)[0]).strip()
