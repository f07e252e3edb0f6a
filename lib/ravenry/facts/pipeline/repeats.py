"""Finding answers that were given twice."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.facts.pipeline.grading import Graded
from ravenry.facts.reading.answers import KEY
from ravenry.facts.reading.sources import Origin
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.rows import row_hashes, rows_of


class Repeats:
    """The hash of each answer's key, by the item of --answers that it came from."""

    def __init__(self, origins: Sequence[Origin], graded: Graded) -> None:
        ends = accumulate(tally.rows for tally in graded.tallies)
        self._ends = list({origin.item: end for origin, end in zip(origins, ends, strict=True)}.values())
        self._hashes: list[list[NDArray[np.uint64]]] = [[] for _ in self._ends]

    def add(self, piece: pa.Table) -> None:
        hashes = row_hashes(piece.select(KEY))
        items = np.searchsorted(self._ends, piece["position"].to_numpy(), "right")
        for item in np.unique(items):
            self._hashes[item].append(hashes[items == item])

    def update(self, other: Repeats) -> None:
        for own, more in zip(self._hashes, other._hashes, strict=True):
            own += more

    def tell(self, graded: Graded, run: Run) -> None:
        """Refuse an answer that two items have, and warn of those that one item repeats."""
        distinct = np.concatenate([_counted(np.concatenate(own))[0] for own in self._hashes])
        every, items = _counted(distinct)
        if len(shared := every[items > 1]):
            raise _given_twice(graded, shared)
        if repeats := graded.size - len(every):
            run.warn(f"{repeats:,} of the answers repeat the id of an earlier one. Each is graded and counted.")


def _counted(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    return np.unique(hashes, return_counts=True)


def _given_twice(graded: Graded, shared: NDArray[np.uint64]) -> InputError:
    found = (piece.filter(np.isin(row_hashes(piece.select(KEY)), shared)) for piece in graded.pieces())
    model, id = next(row for piece in found for row in rows_of(piece, ["model", "id"]))
    return InputError(
        f"More than one of --answers holds the answer of {model} to {id}. "
        "Give each once, or tell them apart as MODEL=PATH."
    )
