"""The figures of one model against one source, with intervals from resampling its passages.

`summary.json` has them under `results`, then the model, then the source. Lists under one key run in parallel. Those by
n and by position stop at 10,000; RAVEN's files have them whole.

- `mean_scores`: the means of the score s, 1/s, log2 s, ln s and min(s, 5).
- `by_position`: the mean score at each position, and the mean of those means in bins of 100. The `truncated_` ones use
  min(s, 10), and their bins leave out positions 0 to 8.
- `ngrams`: for each n, the `copied` and `total` n-grams, their ratio `overlap`, and `novelty`, which is 1 minus that.
- `coverage`: the share of tokens inside a copied n-gram of at least each `length`.
- `creativity_index`: the share that is not covered, summed over the lengths 5 to 12.
- `novel_bigrams`: how many tokens with score 2 have ten tokens on each side of their bigram, and a sample of 100.
- `supercopies`: the maximal runs of 100 or more copied tokens, as their number, a sample of 5 and the longest.
  `training_counts` says how often their 100-grams occur in the corpus.

Intervals are given for n up to 100 and for the first 100 bins, and are null for a single passage. A bin's interval
weights each position by the passages that reach it in the full sample.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.contract.headlines import Estimate
from ravenry.corpus.tokens import Longs
from ravenry.novelty.method.passages import Generated, Scored
from ravenry.novelty.method.scores import covering_lengths
from ravenry.runtime.intervals import Interval, bounded_intervals, percentile_intervals, resample_ratios

COVERAGE_LENGTHS = (*range(1, 13), 15, 20, 30, 50, 100)
CREATIVITY_LENGTHS = range(5, 13)
BIN = 100
TRUNCATION = 10
_ALWAYS_LISTED_N = 12
_LARGEST_N_WITH_INTERVAL = 100
_BINS_WITH_INTERVAL = 100
MOST_LISTED = 10_000
_MEANS: dict[str, Callable[[int], float]] = {
    "score": float,
    "inverse": lambda score: 1.0 / score,
    "log2": lambda score: math.log(score, 2),
    "ln": math.log,
    "truncated_5": lambda score: min(score, 5),
}
_POSITION_MEANS = (("", 1 << 40, 0), ("truncated_", TRUNCATION, 9))
"""A prefix for the keys, the largest score and the first position. Before position 9 the prompt cut, not the
truncation, limits a score, so the truncated bins leave those out."""
_Sums = tuple[NDArray, NDArray]


def figures(scored: Scored, max_n: int | None, resamples: int, seed: int) -> dict[str, Any]:
    """Every figure that follows from the copied lengths alone. Those that a cap would distort are left out."""
    measure = _Measure(scored, max_n)
    samples = measure.resampled(resamples, seed)
    coverage, creativity = measure.coverage(samples["coverage"])
    return {
        "mean_scores": measure.means(samples["means"]),
        "by_position": measure.by_position(samples),
        "ngrams": measure.ngrams(samples["ngrams"]),
        "coverage": coverage,
        "creativity_index": creativity,
    }


def abridged(figures: dict[str, Any]) -> dict[str, Any]:
    """The same, with n and positions only up to `MOST_LISTED`. One long text would make those lists as long."""
    positions = figures["by_position"].items()
    return figures | {
        "by_position": {key: own[: MOST_LISTED // BIN if "binned" in key else MOST_LISTED] for key, own in positions},
        "ngrams": {key: own[:MOST_LISTED] for key, own in figures["ngrams"].items()},
    }


class _Piece(NamedTuple):
    generated: Generated
    lengths: Longs

    def per_passage(self, columns: Longs | int, width: int, weights: NDArray | None = None) -> NDArray:
        """Sum the tokens' weights into a row per passage, each in its token's column."""
        count = len(self.generated.sizes)
        return np.bincount(self.generated.passages * width + columns, weights, count * width).reshape(count, width)


class _Measure:
    """One pass over the tokens gives the totals, and a second the sums of each passage that intervals need."""

    def __init__(self, scored: Scored, max_n: int | None) -> None:
        self._scored, self._tokens = scored, int(scored.sizes.sum())
        self._known = [length for length in COVERAGE_LENGTHS if max_n is None or length <= max_n]
        self._reached = _at_least(np.bincount(scored.sizes))[1:]
        """How many passages have each position."""
        self._by_length = np.zeros(len(self._reached) + 1, np.int64)
        self._values = np.zeros((len(_MEANS), len(self._by_length)))
        """What each length adds to each mean, if it occurs."""
        self._totals = np.zeros(len(_MEANS))
        self._by_position = np.zeros((len(_POSITION_MEANS), len(self._reached)))
        self._by_covering = np.zeros(self._known[-1] + 1, np.int64)
        for piece in scored.pieces():
            self._add(_Piece(*piece))
        longest = int(np.flatnonzero(self._by_length).max(initial=0))
        self._largest_n = min(max(longest + 1, _ALWAYS_LISTED_N), max_n or 1 << 62)

    def _add(self, piece: _Piece) -> None:
        counts = np.bincount(piece.lengths, minlength=len(self._by_length))
        new = np.flatnonzero((counts > 0) & (self._by_length == 0))
        self._by_length += counts
        self._values[:, new] = [[mean(length + 1) for length in new.tolist()] for mean in _MEANS.values()]
        for number, values in enumerate(self._values):  # in order, which gives the very digits that RAVEN prints
            self._totals[number] = np.cumsum(np.append(self._totals[number], values[piece.lengths]))[-1]
        for sums, (_, most, _) in zip(self._by_position, _POSITION_MEANS, strict=True):
            sums += np.bincount(piece.generated.offsets, _cut_scores(piece, most), len(sums))
        self._by_covering += np.bincount(self._covering(piece), minlength=len(self._by_covering))

    def means(self, samples: NDArray) -> dict[str, Any]:
        means = [total / self._tokens if self._tokens else None for total in self._totals.tolist()]
        return dict(zip(_MEANS, map(_figure, means, percentile_intervals(samples)), strict=True))

    def by_position(self, samples: dict[str, NDArray]) -> dict[str, Any]:
        result: dict[str, Any] = {"passages": self._reached.tolist()}
        for sums, (prefix, _, first) in zip(self._by_position, _POSITION_MEANS, strict=True):
            means = sums / self._reached
            binned = [_mean(means[max(start, first) : start + BIN]) for start in self._bins(first)]
            result[f"{prefix}mean"], result[f"{prefix}binned"] = means.tolist(), binned
            result[f"{prefix}binned_interval"] = _padded(percentile_intervals(samples[f"{prefix}bins"]), len(binned))
        return result

    def ngrams(self, samples: NDArray) -> dict[str, Any]:
        largest = self._largest_n
        copied = _at_least(np.pad(self._by_length, (0, largest)))[1 : largest + 1]
        totals = _at_least(_at_least(np.bincount(self._scored.sizes, minlength=largest + 1)))[1 : largest + 1]
        pairs = list(zip(copied.tolist(), totals.tolist(), strict=True))
        novelty, width = [(total - count) / total if total else None for count, total in pairs], samples.shape[1]
        long_enough = np.pad(self._reached, (0, width))[:width]
        intervals = bounded_intervals(samples, np.array(novelty[:width], float), long_enough)
        return {
            "n": list(range(1, largest + 1)),
            "copied": copied.tolist(),
            "total": totals.tolist(),
            "overlap": [count / total if total else None for count, total in pairs],
            "novelty": novelty,
            "novelty_interval": _padded(intervals, largest),
        }

    def coverage(self, samples: NDArray) -> tuple[dict[str, Any], dict[str, Any]]:
        """The share of tokens in copied n-grams of at least each length, and the Creativity Index."""
        totals = self._with_index(_at_least(self._by_covering)[None], np.array(self._tokens))[0]
        *shares, index = [count / self._tokens if self._tokens else None for count in totals.tolist()]
        intervals = bounded_intervals(samples[:, :-1], np.array(shares, float), np.count_nonzero(self._scored.sizes))
        coverage = {"length": self._known, "tokens": totals[:-1].tolist(), "share": shares, "interval": intervals}
        has_index = self._known[-1] >= CREATIVITY_LENGTHS[-1]
        return coverage, _figure(index, *percentile_intervals(samples[:, -1:])) if has_index else _figure(None, None)

    def resampled(self, resamples: int, seed: int) -> dict[str, NDArray]:
        """By the group of figures, with a row per resample. All are resampled together."""
        widths: dict[str, int] = {}

        def sums(rows: slice) -> _Sums:
            pieces = [self._sums(_Piece(*piece)) for piece in self._scored.pieces(rows)]
            widths.update({group: above.shape[1] for group, (above, _) in pieces[0].items()})
            above, below = (np.block([[own[side] for own in piece.values()] for piece in pieces]) for side in (0, 1))
            return above, below

        sizes = self._scored.sizes
        samples = resample_ratios(len(sizes), sums, resamples, seed)
        if np.count_nonzero(sizes) < 2:  # one passage shows no spread
            samples[:] = np.nan
        return dict(zip(widths, np.hsplit(samples, np.cumsum(list(widths.values()))[:-1]), strict=True))

    def _sums(self, piece: _Piece) -> dict[str, _Sums]:
        sizes, offsets = piece.generated.sizes[:, None], piece.generated.offsets
        means = np.hstack([piece.per_passage(0, 1, values[piece.lengths]) for values in self._values])
        sums = {"means": (means, np.broadcast_to(sizes, means.shape))}
        for prefix, most, first in _POSITION_MEANS:
            width = min(len(self._bins(first)), _BINS_WITH_INTERVAL)
            weights, bins = (offsets >= first) / self._reached[offsets], np.minimum(offsets // BIN, width)
            above = piece.per_passage(bins, width + 1, weights * _cut_scores(piece, most))
            sums[f"{prefix}bins"] = above[:, :width], piece.per_passage(bins, width + 1, weights)[:, :width]
        width = min(self._largest_n, _LARGEST_N_WITH_INTERVAL)
        ngrams = np.maximum(sizes - np.arange(width), 0)
        copied = _at_least(piece.per_passage(np.minimum(piece.lengths, width), width + 1))[:, 1:]
        covered = self._with_index(_at_least(piece.per_passage(self._covering(piece), len(self._by_covering))), sizes)
        return sums | {
            "ngrams": (ngrams - copied, ngrams),
            "coverage": (covered, np.broadcast_to(sizes, covered.shape)),
        }

    def _bins(self, first: int) -> range:
        """The start of each bin that has a position from `first` on."""
        return range(0, len(self._reached) if len(self._reached) > first else 0, BIN)

    def _covering(self, piece: _Piece) -> Longs:
        return np.minimum(covering_lengths(piece.lengths, piece.generated.offsets), self._known[-1])

    def _with_index(self, covered: NDArray, tokens: NDArray) -> NDArray:
        uncovered = (tokens - covered[:, CREATIVITY_LENGTHS.start : CREATIVITY_LENGTHS.stop]).sum(axis=1)
        return np.column_stack([covered[:, self._known], uncovered])


def _cut_scores(piece: _Piece, most: int) -> Longs:
    return np.minimum(piece.lengths + 1, most)


def _mean(values: NDArray) -> float | None:
    """Summed in order, which gives the very digits that RAVEN prints."""
    return float(np.cumsum(values)[-1]) / len(values) if len(values) else None


def _at_least(counts: NDArray) -> NDArray:
    """From counts of each value along the last axis, counts of that value or more."""
    return np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1]


def _figure(value: float | None, interval: Interval) -> dict[str, Any]:
    return Estimate(value, interval).as_entry()


def _padded(intervals: list[Interval], size: int) -> list[Interval]:
    return intervals + [None] * (size - len(intervals))
