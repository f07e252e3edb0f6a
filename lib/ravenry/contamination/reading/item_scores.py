"""What a log of an evaluation holds: its items, and their scores."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ravenry.contamination.reading.record_files import RecordFile


class Score(NamedTuple):
    """An item's score is `total / weight`. The weight is 1, unless the item is scored in several parts."""

    total: float
    weight: float = 1


@dataclass
class Log:
    file: RecordFile
    """Its records are the items, each once."""
    scores: list[dict[str, Score]] = field(default_factory=list)
    """Of each item, by metric."""
    left_out: set[str] = field(default_factory=set)
    """Metrics that are no mean of a number per item."""

    def note(self, item: int, metric: str, score: Score | None) -> None:
        if score is None:
            self.left_out.add(metric)
        elif not math.isnan(score.total):
            self.scores[item][metric] = score
