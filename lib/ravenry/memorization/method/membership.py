"""Scores of how familiar a text is to a model, and how well they tell the corpus from held-out text.

They use the log-probabilities of all a window's tokens that have one before them. Higher means more familiar.

| Column | Is |
|---|---|
| `loss_score` | Their mean |
| `zlib_score` | That mean, over the bytes of the compressed text |
| `reference_score` | That mean, minus the control model's |
| `min_k_score` | The mean of the lowest 20% |
| `min_k_plus_score` | The same, with each measured against the model's distribution there. A server cannot give it. |

Half as many windows again are drawn from `--held-out`, and any that the corpus has are set aside. For the intervals and
for the blind baseline's folds, windows from the same 2,000 tokens of a document stay together.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ravenry.contract.headlines import Estimate
from ravenry.models.interface import Predictions
from ravenry.runtime.intervals import wilson_interval

SCORES = {
    "loss_score": "Loss",
    "zlib_score": "zlib",
    "reference_score": "Reference",
    "min_k_score": "Min-K%",
    "min_k_plus_score": "Min-K%++",
}
"""Each column, and its name in the literature. Higher means more familiar."""
_LOWEST_SHARE = 0.2
_FOLDS = 5
Floats = NDArray[np.float64]


def membership_scores(text: str, own: Predictions, control: Predictions | None) -> dict[str, float | None]:
    mean = float(np.mean(own.logprobs))
    return {
        "loss_score": mean,
        "zlib_score": mean / len(zlib.compress(text.encode())),
        "reference_score": None if control is None else mean - float(np.mean(control.logprobs)),
        "min_k_score": _mean_of_lowest(own.logprobs),
        "min_k_plus_score": None if own.standardized is None else _mean_of_lowest(own.standardized),
    }


def auc(members: pd.Series, others: pd.Series) -> dict[str, Any]:
    """How often a member outscores a held-out text, a tie counting half. Both are indexed by their passage.

    The variance is that of DeLong et al. (1988), summed by passage as Obuchowski (1997) does. It gives the number of
    independent trials for Wilson's interval, which has a width also where the two sets do not overlap.
    """
    wins, losses = _share_below(members, others), 1 - _share_below(others, members)
    value, passages = float(wins.mean()), [own.index.nunique() for own in (members, others)]
    if min(passages) < 2:
        return Estimate(value).as_entry()
    variance = sum(
        count / (count - 1) * float(((own - value).groupby(level=0).sum() ** 2).sum()) / len(own) ** 2
        for own, count in zip((wins, losses), passages, strict=True)
    )
    most = 3 * min(passages) if variance > 1e-12 else min(passages)
    trials = min(value * (1 - value) / variance, most) if variance > 1e-12 else most
    return Estimate(value, wilson_interval(value * trials, trials)).as_entry()


def blind_scores(tokens: Sequence[Sequence[int]], is_member: NDArray[np.bool_], passages: Sequence[str]) -> Floats:
    """Membership as a classifier guesses it that never sees the model: naive Bayes on the tokens that a window has.

    Each window is scored by a classifier that was trained without its passage.
    """
    distinct = [np.unique(own) for own in tokens]
    windows = np.repeat(np.arange(len(distinct)), list(map(len, distinct)))
    vocabulary, words = np.unique(np.concatenate(distinct), return_inverse=True)
    folds = np.zeros(len(distinct), np.int64)
    for side in (is_member, ~is_member):
        folds[side] = pd.factorize(np.asarray(passages)[side])[0] % _FOLDS
    scores = np.zeros(len(distinct))
    for fold in range(_FOLDS):
        counts = [
            np.bincount(words[(side & (folds != fold))[windows]], minlength=len(vocabulary))
            for side in (is_member, ~is_member)
        ]
        inside, outside = (own / max(own.sum(), 1) for own in counts)
        both = (inside + outside) / 2  # smoothing towards this leaves an unseen token without a say
        odds = np.log(np.divide(inside + both, outside + both, out=np.ones(len(both)), where=both > 0))
        scores[folds == fold] = np.bincount(windows, odds[words])[folds == fold]
    return scores


def shows_membership(score: dict[str, Any], blind: dict[str, Any]) -> bool:
    """Whether its whole interval lies above chance, and above the blind baseline's."""
    return bool(score["interval"] and blind["interval"] and score["interval"][0] > max(0.5, blind["interval"][1]))


def _mean_of_lowest(values: Sequence[float]) -> float:
    return float(np.mean(np.sort(values)[: max(1, int(_LOWEST_SHARE * len(values)))]))


def _share_below(scores: pd.Series, others: pd.Series) -> pd.Series:
    ordered = np.sort(others.to_numpy(float))
    below, up_to = (np.searchsorted(ordered, scores.to_numpy(float), side) for side in ("left", "right"))
    return pd.Series((below + up_to) / (2 * len(ordered)), scores.index)
