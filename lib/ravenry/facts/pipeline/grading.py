"""Grading on executors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import UNSETTLED, Asked, Verdict
from ravenry.facts.tables import VERDICTS
from ravenry.runtime.frames import as_frame, collected, spark_schema
from ravenry.runtime.rows import batches_of, rows_of

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_NEEDED = ["position", "predicted", "status", "logprobs", *Asked._fields]
_GRADED = pa.schema(VERDICTS.field(name) for name in ("position", "verdict", "invalid", "rule"))


def grade_on_executors(spark: SparkSession, answers: pa.Table, typos: int) -> pa.Table:
    """`VERDICTS` for `ANSWERS`, in their order. None of them may be a failed request."""
    frame = as_frame(spark, answers.select(_NEEDED).combine_chunks())
    verdicts = collected(frame.mapInArrow(partial(_grade_batches, typos), spark_schema(_GRADED))).sort_by("position")
    return _joined(answers, verdicts)


def grade_here(answers: pa.Table, typos: int) -> pa.Table:
    """The same, in this process."""
    return _joined(answers, pa.Table.from_batches(_grade_batches(typos, answers.select(_NEEDED).to_batches()), _GRADED))


def _joined(answers: pa.Table, verdicts: pa.Table) -> pa.Table:
    columns = {name: table[name] for table in (answers, verdicts) for name in table.column_names}
    columns["unsettled"] = pc.is_in(verdicts["rule"], pa.array(sorted(UNSETTLED)))
    return pa.table({**columns, "judge": pa.nulls(len(answers), pa.string())}).select(VERDICTS.names).cast(VERDICTS)


def _grade_batches(typos: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return batches_of(((position, *_verdict(typos, *row)[:3]) for position, *row in rows_of(batches)), _GRADED)


def _verdict(typos: int, predicted: str, status: str, logprobs: list[float] | None, *question: Any) -> Verdict:
    asked = Asked(*question)
    if status in ("refused", "blocked"):
        return Verdict.abstention("refusal" if status == "refused" else "blocked")
    if logprobs and predicted in (asked.choices or ("correct", "incorrect")):
        return Verdict.of(predicted in asked.answers, "likelihood")
    return grade(asked, predicted, typos)
