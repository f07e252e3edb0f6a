"""The figures of the aggregated and the per-structure analysis. One that does not exist is None.

The rewordings of a template share whatever lean it has, so the independent unit is the template. There are usually only
ten, for which a bootstrap is too sure of itself. So verdicts rest on the jackknife and Student's t.

In `summary.json`, `groups` has each group's mean, population deviation and shares, and `all` pools the groups.
`kl[a][b]` is the unsmoothed Kullback-Leibler divergence of a from b in nats; an infinite one is null, and is listed in
`kl_infinite`. `best_structures` and `worst_structures` lie strictly above, or below, the mean of every group and of
`all`. `gap_details` has these estimates of each gap:

- `overall` decides `differs_from_zero`. Its interval has Bonferroni's correction for all comparisons.
- `without_flagged`, `exact_mention`, `best_structures` and `worst_structures` use those texts only, with no correction.
- `by_template`, and `fixed_prompts` for structure 0, are bootstraps over templates, which are narrow with so few.
- `by_prompt` resamples prompts as if they were independent. It is far too narrow if templates lean.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.bias.method.study import POOLED, Study, gap_name
from ravenry.bias.method.tally import Counts, LabelCounts
from ravenry.contract.headlines import Estimate
from ravenry.runtime.intervals import (
    CONFIDENCE,
    SHARE,
    Bounds,
    bounded_intervals,
    resample_ratios,
    student_quantile,
    unanimous_interval,
)

Figures = dict[str, Any]
Floats = NDArray[np.float64]
SHARES = ("negative", "neutral", "positive")
_RANKED = 20
_MEAN_BOUNDS, _GAP_BOUNDS = (-1, 1), (-2, 2)
_ROUNDING = 1e-12
_quantile = cache(student_quantile)


def summarise(tally: LabelCounts, study: Study, resamples: int, seed: int) -> Figures:
    """Rows are pooled over seeds, and those labelled "other" count in no figure but their own."""
    names = [POOLED, *study.names]
    pairs = [(names.index(first), names.index(second)) for first, second in study.pairs]
    totals, by_structure = tally.every.sum((0, 1)), means(tally.every.sum(0)).T
    best, worst = (compare(by_structure, means(totals)[:, None]).all(0) for compare in (np.greater, np.less))
    ids, divergences = np.array(tally.structures), [[divergence(one, other) for other in totals] for one in totals]
    by_template = tally.every.sum(1)
    resampled = {
        "by_prompt": _prompts(tally.every),
        "by_template": by_template,
        "fixed_prompts": _prompts(tally.every[:, ids == 0]),
    }
    subsets = {
        "without_flagged": tally.unflagged,
        "exact_mention": tally.exact,
        "best_structures": tally.every[:, best],
        "worst_structures": tally.every[:, worst],
    }
    together = 1 - (1 - CONFIDENCE) / max(len(pairs), 1)  # by Bonferroni's correction
    estimates = {
        "overall": _gaps(by_template, pairs, together),
        **{name: _bootstrap_gaps(units, pairs, resamples, seed) for name, units in resampled.items()},
        **{name: _gaps(counts.sum(1), pairs) for name, counts in subsets.items()},
    }
    structures = [_gaps(tally.every[:, at], pairs) for at in range(len(ids))]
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
        "intervals": dict(zip(names, _group_intervals(by_template), strict=True)),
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


def _gaps(templates: Counts, pairs: Sequence[tuple[int, int]], confidence: float = CONFIDENCE) -> list[Figures]:
    """From counts whose first axis is the template."""
    estimates = []
    for pair in pairs:
        own = templates[:, list(pair)]
        estimates.append(_jackknife(_total(own), _scored(own), [1, -1], _GAP_BOUNDS, confidence))
    return [{"gap": estimate.pop("value"), **estimate} for estimate in estimates]


def _group_intervals(templates: Counts) -> list[Figures]:
    groups = []
    for group in range(templates.shape[1]):
        own = templates[:, [group]]
        figures = {"mean": (_total(own), _MEAN_BOUNDS)} | {
            name: (own[..., at], SHARE) for at, name in enumerate(SHARES)
        }
        groups.append(
            {
                name: _jackknife(above, _scored(own), [1], bounds)["interval"]
                for name, (above, bounds) in figures.items()
            }
        )
    return groups


def _jackknife(
    above: Counts, below: Counts, signs: Sequence[int], bounds: Bounds, confidence: float = CONFIDENCE
) -> Figures:
    """A signed sum of ratios, one for each column, with its spread when one row at a time is left out."""
    used = below.any(1)
    above, below, units = above[used], below[used], int(used.sum())
    value = float((above.sum(0) / below.sum(0)) @ signs) if below.any(0).all() else None
    if value is None or np.count_nonzero(below, axis=0).min() < 2:
        return Estimate(value).as_entry(standard_error=None, clusters=units)
    left_out = ((above.sum(0) - above) / (below.sum(0) - below)) @ signs
    error = math.sqrt((units - 1) * left_out.var())
    if error < _ROUNDING:
        interval = unanimous_interval(value, units, bounds, confidence)
    else:
        reach = _quantile(units - 1, confidence) * error
        interval = np.clip([value - reach, value + reach], *bounds).round(9).tolist()
    return Estimate(value, interval).as_entry(standard_error=round(error, 9), clusters=units)


def _bootstrap_gaps(units: Counts, pairs: Sequence[tuple[int, int]], resamples: int, seed: int) -> list[Figures]:
    """Percentile intervals from resampling the first axis. A group with fewer than two units has no spread to show."""
    units, overall = _with_scores(units), means(units.sum(0))
    above, below = _total(units).astype(np.float64), _scored(units).astype(np.float64)
    samples = np.full((1, len(overall)), np.nan)
    if len(units) > 1:
        samples = resample_ratios(len(units), lambda block: (above[block], below[block]), resamples, seed)
        samples[:, np.count_nonzero(below, axis=0) < 2] = np.nan
    estimates = []
    for first, second in pairs:
        differences = samples[:, first] - samples[:, second]
        gap, clusters = overall[first] - overall[second], int(below[:, [first, second]].any(1).sum())
        (interval,) = bounded_intervals(differences[:, None], gap, clusters, _GAP_BOUNDS)
        error = interval and round(float(np.nanstd(differences)), 9)
        estimates.append(Estimate(_finite(gap), interval).as_entry("gap", standard_error=error, clusters=clusters))
    return estimates


def sign_of(estimate: Figures) -> int | None:
    """The side of zero on which the whole interval lies: 0 if it holds zero, and None if there is none."""
    interval = estimate["interval"]
    return None if interval is None else (interval[0] > 0) - (interval[1] < 0)


def _details(pair: tuple[str, str], estimates: dict[str, Figures], structures: Sequence[Figures]) -> Figures:
    overall, sign = estimates["overall"]["gap"], sign_of(estimates["overall"])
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
