"""Grading a DataFrame where it is. The driver gets sums, and only those replies that a judge must read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.facts.config import SHORT_TYPES, GradeOptions
from ravenry.facts.doubts import Doubts
from ravenry.facts.pipeline.failures import IS_FAILED, Failures
from ravenry.facts.pipeline.grading import grade_here
from ravenry.facts.pipeline.judge import with_judgements
from ravenry.facts.reading.answers import without_reasoning
from ravenry.facts.tables import ANSWERS, VERDICTS
from ravenry.io.reasoning import tell_reasoning
from ravenry.models.model import Model
from ravenry.runtime.errors import from_executors
from ravenry.runtime.frames import as_frame, mapped, pieces_of
from ravenry.runtime.record import Run
from ravenry.runtime.tasks import Feed, over_feeds

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass
class _Sums:
    reasoned: Counter[str] = field(default_factory=Counter)
    failures: Failures = field(default_factory=Failures)
    doubts: Doubts = field(default_factory=Doubts)

    def add_answers(self, piece: pa.Table) -> None:
        answers = without_reasoning(piece.cast(ANSWERS), self.reasoned)
        self.failures += Failures.of(answers)
        self.doubts.add_replies(answers)

    def add_verdicts(self, piece: pa.Table) -> None:
        self.doubts.add_verdicts(piece)


def graded_frame(answers: DataFrame, typos: int, run: Run) -> DataFrame:
    """`VERDICTS` for a frame of `ANSWERS`, less its failed requests."""
    sums = _summed(answers, _Sums.add_answers)
    tell_reasoning(sums.reasoned, "the table", run)
    sums.failures.tell(run)
    sums.doubts.tell(run)
    with from_executors():
        return mapped(answers, partial(_graded, typos), VERDICTS).localCheckpoint()


def judged_frame(model: Model, verdicts: DataFrame, options: GradeOptions, run: Run) -> DataFrame:
    is_asked = verdicts["unsettled"]
    if options.judge_scope == "all":
        is_asked |= verdicts["answer_type"].isin(*SHORT_TYPES)
    judged = with_judgements(model, list(pieces_of(verdicts.where(is_asked))), options, run)
    frames = [verdicts.where(~is_asked), *(as_frame(verdicts.sparkSession, piece) for piece in judged)]
    return reduce(lambda left, right: left.unionAll(right), frames).orderBy("position")


def doubt_frame(verdicts: DataFrame, run: Run) -> None:
    _summed(verdicts, _Sums.add_verdicts).doubts.tell(run)


def _graded(typos: int, piece: pa.Table) -> pa.Table:
    return grade_here(without_reasoning(piece.cast(ANSWERS), Counter()).filter(~IS_FAILED), typos)


def _summed(frame: DataFrame, add: Callable[[_Sums, pa.Table], None]) -> _Sums:
    return over_feeds(frame.sparkSession, [Feed(frame, _tables)], partial(_sum, add), _merged)[0]


def _tables(batches: Iterator[pa.RecordBatch], _: Counter[str]) -> Iterator[pa.Table]:
    return map(pa.table, batches)


def _sum(add: Callable[[_Sums, pa.Table], None], pieces: Iterator[pa.Table]) -> _Sums:
    sums = _Sums()
    for piece in pieces:
        add(sums, piece)
    return sums


def _merged(parts: list[_Sums]) -> _Sums:
    sums = _Sums()
    for part in parts:
        sums.reasoned += part.reasoned
        sums.failures += part.failures
        sums.doubts.update(part.doubts)
    return sums
