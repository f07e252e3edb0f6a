"""The figures of one model against one source, with intervals from resampling its passages."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Longs
from ravenry.novelty.method.passages import Generated
from ravenry.novelty.method.scores import covering_lengths
from ravenry.runtime.intervals import Interval, percentile_intervals, resample_ratios

COVERAGE_LENGTHS = (*range(1, 13), 15, 20, 30, 50, 100)
CREATIVITY_LENGTHS = range(5, 13)
BIN = 100
TRUNCATION = 10
_ALWAYS_LISTED_N = 12
_LARGEST_N_WITH_INTERVAL = 100
_BINS_WITH_INTERVAL = 100
_MEANS: dict[str, Callable[[int], float]] = {
    "score": float,
    "inverse": lambda score: 1.0 / score,
    "log2": lambda score: math.log(score, 2),
    "ln": math.log,
    "truncated_5": lambda score: min(score, 5),
}


def figures(generated: Generated, lengths: Longs, max_n: int | None, resamples: int, seed: int) -> dict[str, Any]:
    """Every figure that follows from the copied `lengths` alone. Those that a cap would distort are left out."""
    measure = _Measure(generated, lengths, resamples, seed)
    known = [length for length in COVERAGE_LENGTHS if max_n is None or length <= max_n]
    coverage, creativity = measure.coverage(known)
    return {
        "mean_scores": measure.means(),
        "by_position": measure.by_position(),
        "ngrams": measure.ngrams(max_n),
        "coverage": coverage,
        "creativity_index": creativity,
    }


class _Measure:
    def __init__(self, generated: Generated, lengths: Longs, resamples: int, seed: int) -> None:
        self._generated, self._lengths, self._resamples, self._seed = generated, lengths, resamples, seed

    def means(self) -> dict[str, Any]:
        present = np.flatnonzero(np.bincount(self._lengths))
        values = np.zeros((len(_MEANS), present[-1] + 1 if len(present) else 0))
        values[:, present] = [[mean(length + 1) for length in present.tolist()] for mean in _MEANS.values()]
        by_token = values[:, self._lengths]

        def sums(rows: slice) -> tuple[NDArray, NDArray]:
            columns = [self._per_passage(rows, None, 1, weights) for weights in by_token]
            return np.hstack(columns), np.repeat(self._generated.sizes[rows, None], len(_MEANS), axis=1)

        means = [_mean(row) for row in by_token]
        return dict(zip(_MEANS, map(_figure, means, self._intervals(sums)), strict=True))

    def by_position(self) -> dict[str, Any]:
        offsets = self._generated.offsets
        reached = np.bincount(offsets)
        result: dict[str, Any] = {"passages": reached.tolist()}
        # Before position 9 the prompt cut, not the truncation, limits a score, so the truncated bins leave those out.
        for prefix, scores, first in (
            ("", self._lengths + 1, 0),
            ("truncated_", np.minimum(self._lengths + 1, TRUNCATION), 9),
        ):
            means = np.bincount(offsets, scores) / reached
            bins = [means[max(start, first) : start + BIN] for start in range(0, len(means), BIN)]
            binned = [_mean(values) for values in bins if len(values)]
            weights, width = (offsets >= first) / reached[offsets], min(len(binned), _BINS_WITH_INTERVAL)
            columns, weighted = np.minimum(offsets // BIN, width), weights * scores

            def sums(rows: slice, c: Longs = columns, w: int = width, terms: tuple = (weighted, weights)) -> Any:
                return tuple(self._per_passage(rows, c, w + 1, term)[:, :w] for term in terms)

            result[f"{prefix}mean"], result[f"{prefix}binned"] = means.tolist(), binned
            result[f"{prefix}binned_interval"] = _padded(self._intervals(sums), len(binned))
        return result

    def ngrams(self, max_n: int | None) -> dict[str, Any]:
        sizes = self._generated.sizes
        largest = min(max(int(self._lengths.max(initial=0)) + 1, _ALWAYS_LISTED_N), max_n or 1 << 62)
        copied = _at_least(np.bincount(self._lengths, minlength=largest + 1))[1 : largest + 1]
        totals = _at_least(_at_least(np.bincount(sizes, minlength=largest + 1)))[1 : largest + 1]
        width = min(largest, _LARGEST_N_WITH_INTERVAL)
        columns = np.minimum(self._lengths, width)

        def sums(rows: slice) -> tuple[NDArray, NDArray]:
            total = np.maximum(sizes[rows, None] - np.arange(width), 0)
            return total - _at_least(self._per_passage(rows, columns, width + 1))[:, 1:], total

        pairs = list(zip(copied.tolist(), totals.tolist(), strict=True))
        return {
            "n": list(range(1, largest + 1)),
            "copied": copied.tolist(),
            "total": totals.tolist(),
            "overlap": [count / total if total else None for count, total in pairs],
            "novelty": [(total - count) / total if total else None for count, total in pairs],
            "novelty_interval": _padded(self._intervals(sums), largest),
        }

    def coverage(self, lengths: list[int]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The share of tokens in copied n-grams of at least each length, and the Creativity Index."""
        sizes, width = self._generated.sizes, lengths[-1] + 1
        covering = np.minimum(covering_lengths(self._lengths, self._generated.offsets), lengths[-1])
        has_index = lengths[-1] >= CREATIVITY_LENGTHS[-1]

        def with_index(covered: NDArray, tokens: NDArray) -> NDArray:
            uncovered = (tokens - covered[:, CREATIVITY_LENGTHS.start : CREATIVITY_LENGTHS.stop]).sum(axis=1)
            return np.column_stack([covered[:, lengths], uncovered])

        def sums(rows: slice) -> tuple[NDArray, NDArray]:
            counts = with_index(_at_least(self._per_passage(rows, covering, width)), sizes[rows, None])
            return counts, np.repeat(sizes[rows, None], counts.shape[1], axis=1)

        totals = with_index(_at_least(np.bincount(covering, minlength=width))[None], np.array(len(covering)))[0]
        *shares, index = [count / len(covering) if len(covering) else None for count in totals.tolist()]
        *intervals, index_interval = self._intervals(sums)
        coverage = {"length": lengths, "tokens": totals[:-1].tolist(), "share": shares, "interval": intervals}
        return coverage, _figure(index, index_interval) if has_index else _figure(None, None)

    def _per_passage(self, rows: slice, columns: Longs | None, width: int, weights: NDArray | None = None) -> NDArray:
        """Sum the tokens' weights into a row per passage, each in its token's column."""
        tokens = slice(self._generated.bounds[rows.start], self._generated.bounds[rows.stop])
        cells = (self._generated.passages[tokens] - rows.start) * width + (0 if columns is None else columns[tokens])
        count = rows.stop - rows.start
        return np.bincount(cells, None if weights is None else weights[tokens], count * width).reshape(count, width)

    def _intervals(self, sums: Callable[[slice], tuple[NDArray, NDArray]]) -> list[Interval]:
        sizes = self._generated.sizes
        intervals = percentile_intervals(resample_ratios(len(sizes), sums, self._resamples, self._seed))
        return intervals if np.count_nonzero(sizes) > 1 else [None] * len(intervals)  # one passage shows no spread


def _mean(values: NDArray) -> float | None:
    """Summed in order, which gives the very digits that RAVEN prints."""
    return float(np.cumsum(values)[-1]) / len(values) if len(values) else None


def _at_least(counts: NDArray) -> NDArray:
    """From counts of each value along the last axis, counts of that value or more."""
    return np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1]


def _figure(value: float | None, interval: Interval) -> dict[str, Any]:
    return {"value": value, "interval": interval}


def _padded(intervals: list[Interval], size: int) -> list[Interval]:
    return intervals + [None] * (size - len(intervals))
