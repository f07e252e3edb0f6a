"""What a task returns of a large array that it has left mostly at zero."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Touched(NamedTuple):
    """The entries that are not zero. Their places are kept as the gaps between them, which compress well."""

    size: int
    gaps: NDArray[np.uint32]
    values: NDArray

    @classmethod
    def of(cls, array: NDArray) -> Touched:
        places = np.flatnonzero(array != 0)
        return cls(len(array), np.diff(places, prepend=0).astype(np.uint32), array[places])

    @classmethod
    def merged(cls, parts: Sequence[Touched], combine: np.ufunc) -> Touched:
        array = parts[0].whole()
        for part in parts[1:]:
            places = np.cumsum(part.gaps, dtype=np.int64)
            array[places] = combine(array[places], part.values)
        return cls.of(array)

    def whole(self) -> NDArray:
        array = np.zeros(self.size, self.values.dtype)
        array[np.cumsum(self.gaps, dtype=np.int64)] = self.values
        return array
