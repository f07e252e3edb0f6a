"""Failed requests among the answers. They are counted, and not graded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.report.lists import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import for_spark
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of

IS_FAILED = pc.field("status") == "failed"


def to_grade(answers: Iterable[pa.Table]) -> Iterator[pa.Table]:
    return filter(len, (piece.filter(~IS_FAILED) for piece in answers))


def failed_requests(answers: Iterable[pa.Table]) -> Iterator[pa.Table]:
    return (for_spark(piece.filter(IS_FAILED)) for piece in answers)


@dataclass(frozen=True)
class Failures:
    requests: int = 0
    by_model: Counter[str] = field(default_factory=Counter)
    first: tuple[tuple[int, str | None], ...] = ()
    """The position and the cause of the first, if there is one."""

    @classmethod
    def of(cls, answers: pa.Table) -> Failures:
        failed = answers.filter(IS_FAILED)
        return cls(len(answers), Counter(failed["model"].to_pylist()), (*rows_of(failed[:1], ["position", "detail"]),))

    def __add__(self, other: Failures) -> Failures:
        first = sorted(self.first + other.first)[:1]
        return Failures(self.requests + other.requests, self.by_model + other.by_model, tuple(first))

    def tell(self, run: Run) -> None:
        """Warn of them, or refuse if there is nothing else."""
        if (count := self.by_model.total()) == self.requests:
            cause = "".join(f" The first: {detail}." for _, detail in self.first if detail)
            raise InputError(
                f"All {count:,} requests failed, so there is no answer to grade.{cause} Ask the model again."
            )
        if count:
            models = some(sorted(self.by_model))
            run.skip({"failed_requests": count}, f"Requests to {models} had failed", "They are not graded.")
