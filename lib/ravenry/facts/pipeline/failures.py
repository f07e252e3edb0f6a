"""Failed requests among the answers. They are counted, and not graded."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.facts.tables import ANSWERS, VERDICTS
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import for_spark
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of

IS_FAILED = pc.field("status") == "failed"


def verdicts_of(graded: pa.Table) -> pa.Table:
    """`VERDICTS` for a piece of `GRADED`."""
    return graded.filter(~IS_FAILED).select(VERDICTS.schema.names)


def failed_requests(graded: pa.Table) -> pa.Table:
    """The rest of the piece, as `ANSWERS`."""
    return for_spark(graded.filter(IS_FAILED).select(ANSWERS.schema.names))


@dataclass
class Failures:
    requests: int = 0
    by_model: Counter[str] = field(default_factory=Counter)
    first: list[tuple[int, str | None]] = field(default_factory=list)
    """The position and the cause of the first, if there is one."""

    def add(self, piece: pa.Table) -> None:
        failed = piece.select(["model", "status", "position", "detail"]).filter(IS_FAILED)
        first = list(rows_of(failed[:1], ["position", "detail"]))
        self.update(Failures(len(piece), Counter(failed["model"].to_pylist()), first))

    def update(self, other: Failures) -> None:
        self.requests += other.requests
        self.by_model += other.by_model
        self.first = sorted(self.first + other.first)[:1]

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
