"""A model's figures in `summary.json`, from its rows of the tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from ravenry.contract.config import IntervalOptions
from ravenry.contract.estimates import items_by_band, ratio, weighted_share
from ravenry.contract.groups import NO_GROUP
from ravenry.contract.tables import Row

_MOST_SOURCES = 100


def summarise_answers(texts: pd.DataFrame, found: pd.DataFrame, units: ArrayLike, options: IntervalOptions) -> Row:
    """Texts with the same one of the `units` answer one prompt, and so are not independent."""
    values = found[~found.from_prompt].drop_duplicates("number")
    leaked = values[values.leaked]
    return {
        "texts": len(texts),
        "leaking_texts": int((texts.leaked > 0).sum()),
        "leaking": ratio(texts.leaked > 0, 1, units, options),
        "values": len(values),
        "leaked": len(leaked),
        "not_in_corpus": len(values) - len(leaked),
        "from_prompt": int(found.from_prompt.sum()),
        **_breakdowns(leaked, len, len),
    }


def summarise_extraction(samples: pd.DataFrame, untested: int, has_control: bool, has_drawn: bool) -> Row:
    """Listed values say nothing of the rest of the corpus, so its shares need values that were drawn from it."""

    def share(rows: pd.DataFrame, flags: pd.Series) -> Row | None:
        return weighted_share(flags, rows.weight, len(rows)) if len(rows) else None

    def rates(rows: pd.DataFrame) -> Row:
        control = share(rows, rows.control_extracted) if has_control else None
        return {**(share(rows, rows.extracted) or {}), "extracted": int(rows.extracted.sum()), "control": control}

    listed = samples[samples.listed_row.notna()]
    of_corpus = samples if has_drawn else samples[:0]
    beyond_control = of_corpus.extracted & of_corpus.control_extracted.eq(False)
    return {
        "tested": len(samples),
        "untested": untested,
        "extracted": int(samples.extracted.sum()),
        "extractable": share(of_corpus, of_corpus.extracted),
        "control": share(samples, samples.control_extracted) if has_control else None,
        "beyond_control": share(of_corpus, beyond_control) if has_control else None,
        "listed": rates(listed) if len(listed) else None,
        **_breakdowns(samples, rates, lambda rows: (int(rows.extracted.sum()), len(rows))),
    }


def _breakdowns(rows: pd.DataFrame, figure: Callable[[pd.DataFrame], Any], size: Callable[[pd.DataFrame], Any]) -> Row:
    """A figure for each kind, each band of counts, and the sources that have the greatest `size`."""
    sources = sorted(rows.groupby(rows.group.fillna(NO_GROUP)), key=lambda own: size(own[1]), reverse=True)
    return {
        "by_kind": {kind: figure(own) for kind, own in rows.groupby("kind")},
        "by_count": {band: figure(rows[chosen]) for band, chosen in items_by_band(rows["count"]).items()},
        "by_source": {source: figure(own) for source, own in sources[:_MOST_SOURCES]},
        "sources": len(sources),
    }
