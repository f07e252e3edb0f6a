"""Replacing parts of a text while remembering where each character came from."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]


class Rewritten:
    """`source` with each match of `pattern` replaced."""

    def __init__(self, source: str, pattern: re.Pattern[str], replacement: Callable[[str], str]) -> None:
        edits = [(0, 0, 0)]

        def edit(found: re.Match[str]) -> str:
            new = replacement(found[0])
            edits.append((*found.span(), len(new)))
            return new

        self.text = pattern.sub(edit, source)
        self._edits = edits

    def origin(self, starts: Positions, stops: Positions) -> tuple[Positions, Positions]:
        """The ranges of the source that these non-empty ranges of `text` came from."""
        old_starts, old_stops, widths = np.array(self._edits).T
        shifts = np.cumsum(widths - (old_stops - old_starts))
        new_stops = old_stops + shifts

        def source(positions: Positions, inside_edit: Positions) -> Positions:
            edit = np.searchsorted(new_stops - widths, positions, "right") - 1
            return np.where(positions < new_stops[edit], inside_edit[edit], positions - shifts[edit])

        return source(starts, old_starts), source(stops - 1, old_stops - 1) + 1
