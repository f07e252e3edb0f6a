"""A model's figures in `summary.json`, from its rows of the tables.

`extractable` weighs whole windows and short documents by their shares of the corpus's tokens. A short document is
divided in the same proportion as a window, with a suffix of at least 5 tokens, and its copies are the documents that
equal it. So short a suffix is easier to guess, which a `--control` shows. A window that was drawn by count is listed
under the first document that has it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ravenry.contract.estimates import ratios, weighted_share
from ravenry.contract.headlines import Estimate
from ravenry.contract.tables import Row
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.method.drawing import band_name, bands_of
from ravenry.memorization.method.membership import SCORES, auc, blind_scores, shows_membership
from ravenry.runtime.intervals import wilson_interval

_MOST_GROUPS = 100
_PASSAGE_TOKENS = 2000
"""Windows in one stretch of a document of this length hang together."""
NO_GROUP = "(none)"


def weights_of(rows: pd.DataFrame, corpus: Mapping[str, Any]) -> pd.Series:
    """The share of the tested corpus that each window stands for. It is 0 for one that was not drawn uniformly.

    Whole windows share the tokens of the long documents equally, and short documents share theirs by length.
    """
    in_short = corpus["tokens_in_short_documents"]
    tokens = {"uniform": corpus["tokens"] - in_short, "short": in_short - corpus["untested_tokens"]}
    lengths = _lengths(rows)
    weights = rows["sample"].map(tokens).fillna(0) * lengths / lengths.groupby(rows["sample"]).transform("sum")
    return weights / weights.sum()


def summarise(
    rows: pd.DataFrame, held_out: pd.DataFrame, corpus: Mapping[str, Any], options: MemorizationOptions
) -> dict[str, Any]:
    uniform, short, bands = rows[rows.weight > 0], rows[rows["sample"] == "short"], _by_band(rows)
    losses = -uniform.logprob / uniform.suffix_ids.map(len)
    loss = ratios(losses * uniform.weight, uniform.weight, _places(uniform), {"all": True}, options, shares=False)
    control = None
    if options.control:
        control = {
            "extractable": _corpus_share(uniform, uniform.control_extracted),
            "by_count": {name: _share(own, own.control_extracted) for name, own in bands.items()},
        }
    return {
        "prefix_tokens": options.prefix_tokens,
        "suffix_tokens": options.suffix_tokens,
        "samples": len(rows),
        "extracted": int(rows.extracted.sum()),
        "extractable": _corpus_share(uniform, uniform.extracted),
        "extractable_in_short_documents": _corpus_share(short, short.extracted) if len(short) else None,
        "untested_share": corpus["untested_tokens"] / corpus["tokens"],
        "beyond_control": control and _corpus_share(uniform, uniform.extracted & uniform.control_extracted.eq(False)),
        "loss": loss["all"],
        "by_count": {name: _share(own, own.extracted) for name, own in bands.items()},
        "control": control,
        **_by_group(uniform, corpus),
        "membership": _membership(rows, held_out, options.window) if len(held_out) else None,
    }


def distinct_windows(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[~(rows.prefix_ids + rows.suffix_ids).map(tuple).duplicated()] if len(rows) else rows


def memorized_documents(rows: pd.DataFrame) -> pd.DataFrame:
    """Those with most windows extracted come first, each with the likeliest of them."""
    place = ["file", "document"]
    tested = rows.drop_duplicates([*place, "token_offset"])
    totals = tested.groupby(place).extracted.agg(extracted="sum", tested="size")
    likeliest = tested[tested.extracted].sort_values("logprob", ascending=False, kind="stable").drop_duplicates(place)
    documents = likeliest.drop(columns="extracted").join(totals, place)
    return documents.sort_values("extracted", ascending=False, kind="stable")


def _by_band(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    distinct = distinct_windows(rows)
    return {band_name(band): own for band, own in distinct.groupby(bands_of(distinct["count"].to_numpy()))}


def _share(rows: pd.DataFrame, flags: pd.Series) -> Row:
    """Windows are drawn independently, except from rows of a table that nothing tells apart."""
    value, draws = float(flags.astype(bool).mean()), _places(rows).nunique()
    return Estimate(value, wilson_interval(value * draws, draws)).as_entry(items=len(rows))


def _corpus_share(rows: pd.DataFrame, flags: pd.Series) -> Row:
    """The same with the windows' weights."""
    return weighted_share(flags, rows.weight, _places(rows).nunique())


def _lengths(rows: pd.DataFrame) -> pd.Series:
    return rows.prefix_ids.map(len) + rows.suffix_ids.map(len)


def _places(rows: pd.DataFrame, tokens: int = 1) -> pd.Series:
    return rows.file + "\n" + rows.document + "\n" + (rows.token_offset // tokens).astype(str)


def _by_group(uniform: pd.DataFrame, corpus: Mapping[str, Any]) -> dict[str, Any]:
    drawn_from = uniform["sample"].map({"uniform": corpus["windows"], "short": corpus["short_documents"]})
    stands_for = drawn_from / uniform.groupby("sample")["sample"].transform("size")
    groups = sorted(
        uniform.groupby(uniform.group.fillna(NO_GROUP)), key=lambda own: (-own[1].extracted.sum(), -len(own[1]))
    )
    listed = {
        name: {
            "share_of_corpus": math.fsum(own.weight),
            "extractable": _corpus_share(own, own.extracted),
            "extractable_windows": round(stands_for[own.index[own.extracted]].sum()),
        }
        for name, own in groups[:_MOST_GROUPS]
    }
    return {"by_group": listed, "groups": len(groups)}


def _membership(rows: pd.DataFrame, held_out: pd.DataFrame, window: int) -> dict[str, Any]:
    """Each score's AUC in each band of counts, against the held-out windows that are not in the corpus.

    A repeated window counts only if it was drawn by count. It then stands at its first place, so copies of one text
    are not taken for independent passages. Length alone moves the scores, so short documents are compared only where
    one side has no whole window.
    """
    held_out = distinct_windows(held_out[held_out["count"] == 0])
    whole = [own[_lengths(own) == window] for own in (rows, held_out) if len(own)]
    if len(whole) == 2 and all(map(len, whole)):
        rows, held_out = whole
    by_count, at_first_place = {}, rows[(rows["sample"] == "by_count") | (rows["count"] == 1)]
    for name, members in _by_band(at_first_place).items() if len(held_out) else ():
        both = pd.concat([members, held_out])
        both = both.set_index(_places(both, _PASSAGE_TOKENS))
        is_member = np.arange(len(both)) < len(members)
        both["blind"] = blind_scores((both.prefix_ids + both.suffix_ids).tolist(), is_member, both.index.tolist())
        known = [column for column in ("blind", *SCORES) if both[column].notna().all()]
        scores = {column: auc(both[column][is_member], both[column][~is_member]) for column in known}
        blind = scores.pop("blind")
        informative = [column for column, own in scores.items() if shows_membership(own, blind)]
        by_count[name] = {"members": len(members), "auc": scores, "blind": blind, "informative": informative}
    return {"held_out": len(held_out), "by_count": by_count}
