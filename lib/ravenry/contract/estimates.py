"""Ratios over subsets of items, with bootstrap intervals, and the documents that items copy most."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ravenry.contract.config import IntervalOptions
from ravenry.contract.headlines import Estimate
from ravenry.contract.tables import Row
from ravenry.runtime.intervals import bounded_intervals, percentile_intervals, resample_ratios, wilson_interval

K = TypeVar("K")
BANDS = {"0": 0, "1": 1, "2-9": 2, "10-99": 10, "100-999": 100, "1000+": 1000}
_TOP_DOCUMENTS = 10


def ratios(
    above: ArrayLike,
    below: ArrayLike,
    units: ArrayLike,
    subsets: Mapping[K, ArrayLike],
    options: IntervalOptions,
    *,
    shares: bool = True,
) -> dict[K, Row]:
    """The sum of `above` over the sum of `below` in each subset. Items of one unit are resampled together.

    Each is the entry of an `Estimate`, with the number of `items` behind it.
    Unless they are `shares`, the ratios may have any size.
    """
    distinct, codes = np.unique(np.asarray(units), return_inverse=True)
    masks = [np.broadcast_to(np.asarray(mask, bool), len(codes)) for mask in subsets.values()]
    if not masks or not len(codes):
        return {name: Estimate().as_entry(items=0) for name in subsets}
    tops, bottoms = (
        np.stack([np.bincount(codes, mask * np.asarray(values, float), len(distinct)) for mask in masks], axis=1)
        for values in (above, below)
    )
    samples = resample_ratios(len(distinct), lambda some: (tops[some], bottoms[some]), options.resamples, options.seed)
    sizes = np.count_nonzero(bottoms, axis=0)
    values = np.divide(tops.sum(0), bottoms.sum(0), out=np.full(len(masks), np.nan), where=sizes > 0)
    intervals = bounded_intervals(samples, values, sizes) if shares else percentile_intervals(samples)
    return {
        name: Estimate(value if size else None, interval if size > 1 else None).as_entry(items=int(mask.sum()))
        for name, mask, value, size, interval in zip(subsets, masks, values.tolist(), sizes, intervals, strict=True)
    }


def ratio(above: ArrayLike, below: ArrayLike, units: ArrayLike, options: IntervalOptions) -> Row:
    return ratios(above, below, units, {"all": True}, options)["all"]


def weighted_share(flags: ArrayLike, weights: ArrayLike, draws: int) -> Row:
    """The share of the weight that is flagged, from so many independent `draws`.

    Unequal weights are worth fewer draws, by Kish's formula.
    """
    weights = np.asarray(weights, float)
    value = math.fsum(weights[np.asarray(flags, bool)]) / math.fsum(weights)
    effective = float(draws * weights.mean() ** 2 / (weights**2).mean())
    return Estimate(value, wilson_interval(value * effective, effective)).as_entry(items=len(weights))


def band_of(count: int) -> str:
    return next(name for name, least in reversed(BANDS.items()) if count >= least)


def items_by_band(counts: ArrayLike) -> dict[str, NDArray[np.bool_]]:
    """The items in each band of counts that has any. A missing count is in none."""
    values = np.nan_to_num(np.asarray(counts, float), nan=-1)
    bands = np.searchsorted(list(BANDS.values()), values, side="right") - 1
    return {name: bands == band for band, name in enumerate(BANDS) if band in bands}


def top_documents(spans_of_items: Iterable[Iterable[Row]]) -> list[Row]:
    """The documents that hold most of the items' copied tokens. A span counts for each of its listed sources."""
    tokens: Counter[tuple[str, str]] = Counter()
    items: Counter[tuple[str, str]] = Counter()
    metas: dict[tuple[str, str], dict[str, str]] = {}
    for spans in spans_of_items:
        reached: dict[tuple[str, str], int] = defaultdict(int)
        for span in spans:
            stop = span["start"] + span["length"]
            sources = {(source["file"], source["document"]): source for source in span["sources"]}
            for place, source in sources.items():
                if place not in metas:
                    metas[place] = {name: own for name, own in dict(source.get("meta") or ()).items() if name != "page"}
                tokens[place] += int(stop - max(span["start"], reached[place]))
                reached[place] = stop
        items.update(reached.keys())
    ranked = sorted(tokens, key=lambda place: (-tokens[place], place))[:_TOP_DOCUMENTS]
    return [{"file": p[0], "document": p[1], "tokens": tokens[p], "items": items[p], "meta": metas[p]} for p in ranked]
