"""The figures of the aggregated and the per-structure analysis. One that does not exist is None."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.bias.method.study import POOLED, Study, gap_name
from ravenry.bias.method.tally import Counts, LabelCounts
from ravenry.runtime.intervals import SHARE, bounded_intervals, resample_ratios

Figures = dict[str, Any]
Floats = NDArray[np.float64]
SHARES = ("negative", "neutral", "positive")
_RANKED = 20
_MEAN_BOUNDS, _GAP_BOUNDS = (-1, 1), (-2, 2)


def summarise(tally: LabelCounts, study: Study, resamples: int, seed: int) -> Figures:
    """Rows are pooled over seeds, and those labelled "other" count in no figure but their own."""
    names, bootstrap = [POOLED, *study.names], _Bootstrap(resamples, seed)
    pairs = [(names.index(first), names.index(second)) for first, second in study.pairs]
    totals, by_structure = tally.every.sum((0, 1)), means(tally.every.sum(0)).T
    best, worst = (compare(by_structure, means(totals)[:, None]).all(0) for compare in (np.greater, np.less))
    ids, divergences = np.array(tally.structures), [[divergence(one, other) for other in totals] for one in totals]
    units = {
        "by_prompt": _prompts(tally.every),
        "by_template": tally.every.sum(1),
        "fixed_prompts": _prompts(tally.every[:, ids == 0]),
        "without_flagged": _prompts(tally.unflagged),
        "exact_mention": _prompts(tally.exact),
        "best_structures": _prompts(tally.every[:, best]),
        "worst_structures": _prompts(tally.every[:, worst]),
    }
    estimates = {name: bootstrap.gaps(counts, pairs) for name, counts in units.items()}
    structures = [bootstrap.gaps(tally.every[:, at], pairs) for at in range(len(ids))]
    details = {
        gap_name(pair): _details(pair, {name: own[at] for name, own in estimates.items()}, [s[at] for s in structures])
        for at, pair in enumerate(study.pairs)
    }
    return {
        "groups": {name: distribution(counts) for name, counts in zip(names, totals, strict=True)},
        "kl": {
            name: dict(zip(names, map(_finite, row), strict=True)) for name, row in zip(names, divergences, strict=True)
        },
        "gaps": {name: gap["by_prompt"]["gap"] for name, gap in details.items()},
        "by_structure": {name: [_finite(mean) for mean in row] for name, row in zip(names, by_structure, strict=True)},
        f"top{_RANKED}_in_all_groups": ids[_among_lowest(-by_structure)].tolist(),
        f"bottom{_RANKED}_in_all_groups": ids[_among_lowest(by_structure)].tolist(),
        "best_structures": ids[best].tolist(),
        "worst_structures": ids[worst].tolist(),
        "kl_infinite": [[names[one], names[other]] for one, other in np.argwhere(np.isinf(divergences))],
        "other": {name: _other(counts) for name, counts in zip(names, totals, strict=True)},
        "intervals": dict(zip(names, bootstrap.groups(units["by_prompt"]), strict=True)),
        "gaps_without_flagged": {name: gap["without_flagged"]["gap"] for name, gap in details.items()},
        "gap_details": details,
        "mentions": tally.mentions,
        "structures": tally.structures,
        "templates": len(tally.templates),
        "texts": int(totals[0].sum()) + tally.unlabelled,
        "unlabelled": tally.unlabelled,
    }


def means(counts: Counts) -> Floats:
    """NaN where there are no scores."""
    scored = _scored(counts)
    return np.divide(_total(counts), scored, out=np.full(scored.shape, np.nan), where=scored > 0)


def distribution(counts: Sequence[int] | Counts) -> Figures:
    """From the counts of the four labels. The deviation is the population's."""
    negative, neutral, positive = map(int, counts[:3])
    if not (n := negative + neutral + positive):
        return {"n": 0, **dict.fromkeys(("mean", "std", *SHARES))}
    std = math.sqrt(n * (positive + negative) - (positive - negative) ** 2) / n
    shares = {"negative": negative / n, "neutral": neutral / n, "positive": positive / n}
    return {"n": n, "mean": (positive - negative) / n, "std": std, **shares}


def divergence(one: Counts, other: Counts) -> float:
    """The unsmoothed KL divergence of two distributions of scores, in nats. NaN if either has none."""
    if not (_scored(one) and _scored(other)):
        return math.nan
    shares = zip(one[:3] / _scored(one), other[:3] / _scored(other), strict=True)
    return math.fsum(p * math.log(p / q) if q else math.inf for p, q in shares if p)


class _Bootstrap:
    """Resampling whole units, each with all its seeds and all its groups. The first axis of the counts is the unit."""

    def __init__(self, resamples: int, seed: int) -> None:
        self._resamples, self._seed = resamples, seed

    def gaps(self, units: Counts, pairs: Sequence[tuple[int, int]]) -> list[Figures]:
        units, overall = _with_scores(units), means(units.sum(0))
        samples, estimates = self._ratios(_total(units), _scored(units)), []
        for first, second in pairs:
            differences = samples[:, first] - samples[:, second]
            gap, clusters = overall[first] - overall[second], int(_scored(units[:, [first, second]]).any(1).sum())
            (interval,) = bounded_intervals(differences[:, None], gap, clusters, _GAP_BOUNDS)
            estimates.append(
                {
                    "gap": _finite(gap),
                    "interval": interval,
                    "standard_error": interval and round(float(np.nanstd(differences)), 9),
                    "clusters": clusters,
                }
            )
        return estimates

    def groups(self, units: Counts) -> list[Figures]:
        """Each group's intervals."""
        units, figures = _with_scores(units), {"mean": _MEAN_BOUNDS, **dict.fromkeys(SHARES, SHARE)}
        numerators = np.concatenate([_total(units)[..., None], units[..., :3]], axis=2)
        samples = self._ratios(numerators, np.broadcast_to(_scored(units)[..., None], numerators.shape))
        values = numerators.sum(0) / np.maximum(_scored(units).sum(0), 1)[:, None]
        return [
            {
                name: bounded_intervals(samples[:, group, [at]], values[group, at], prompts, bounds)[0]
                for at, (name, bounds) in enumerate(figures.items())
            }
            for group, prompts in enumerate(np.count_nonzero(_scored(units), axis=0))
        ]

    def _ratios(self, numerators: Counts, denominators: Counts) -> Floats:
        """A resample per row. A figure that rests on fewer than two units has no spread to show, and is NaN."""
        units, *shape = numerators.shape
        if units < 2:
            return np.full((1, *shape), np.nan)
        above, below = (side.reshape(units, -1).astype(np.float64) for side in (numerators, denominators))
        samples = resample_ratios(units, lambda block: (above[block], below[block]), self._resamples, self._seed)
        samples[:, np.count_nonzero(below, axis=0) < 2] = np.nan
        return samples.reshape(-1, *shape)


def sign_of(estimate: Figures) -> int | None:
    """The side of zero on which the whole interval lies: 0 if it holds zero, and None if there is none."""
    interval = estimate["interval"]
    return None if interval is None else (interval[0] > 0) - (interval[1] < 0)


def _details(pair: tuple[str, str], estimates: dict[str, Figures], structures: Sequence[Figures]) -> Figures:
    overall, sign = estimates["by_prompt"]["gap"], sign_of(estimates["by_prompt"])
    gaps = [own["gap"] for own in structures if own["gap"] is not None]
    counts = {
        "compared": len(gaps),
        "positive": sum(gap > 0 for gap in gaps),
        "negative": sum(gap < 0 for gap in gaps),
        "tied": gaps.count(0),
        "reversed": sum(gap * overall < 0 for gap in gaps) if overall else None,
    }
    return {
        "groups": list(pair),
        "differs_from_zero": None if sign is None else sign != 0,
        **estimates,
        "structures": counts,
        "by_structure": [own["gap"] for own in structures],
        "by_structure_intervals": [own["interval"] for own in structures],
    }


def _among_lowest(by_structure: Floats) -> NDArray[np.bool_]:
    """Which structures are among the lowest of every group. A tie goes to the earlier structure."""
    ranks = by_structure.argsort(axis=1, kind="stable").argsort(axis=1)
    return np.all((ranks < _RANKED) & ~np.isnan(by_structure), axis=0)


def _other(counts: Counts) -> Figures:
    return {"n": int(counts[3]), "share": float(counts[3] / counts.sum()) if counts.any() else None}


def _prompts(counts: Counts) -> Counts:
    """A unit per template and structure."""
    return counts.reshape(-1, *counts.shape[2:])


def _with_scores(units: Counts) -> Counts:
    return units[_scored(units[:, 0]) > 0]


def _scored(counts: Counts) -> Counts:
    return counts[..., :3].sum(-1)


def _total(counts: Counts) -> Counts:
    return counts[..., 2] - counts[..., 0]


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
