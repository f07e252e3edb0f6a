"""Perplexity of generated text: per passage over its generated tokens, then the mean over passages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from ravenry.corpus.detokenize import with_line_breaks
from ravenry.generation.config import PerplexityOptions
from ravenry.generation.method.spacing import lost_their_spaces
from ravenry.generation.result import TextsResult
from ravenry.io.generations import Texts
from ravenry.models.interface import Continuation, Scores
from ravenry.models.model import Model
from ravenry.runtime.intervals import percentile_intervals, resample_ratios
from ravenry.runtime.record import Run
from ravenry.runtime.spill import Spool


def measure_perplexity(model: Model, texts: Sequence[Texts], options: PerplexityOptions, run: Run) -> TextsResult:
    """Score all the named sets of texts together. The summary has each one's `value` and `interval`."""
    passages = (_continuations(one.name, one.prompts, one.generations, options, run) for one in texts)
    scores = iter(model.score(chain.from_iterable(passages)))
    tables = {one.name: _table(one, islice(scores, len(one.generations))) for one in texts}
    summary = {name: _summary(table, options) for name, table in tables.items()}
    if empty := sum(figures["empty"] for figures in summary.values()):
        run.skipped["passages_without_perplexity"] += empty
    return TextsResult.of(model.session, run, pa.concat_tables(tables.values()), summary)


def _continuations(
    name: str, prompts: Sequence[str], texts: Sequence[str], options: PerplexityOptions, run: Run
) -> Iterator[Continuation]:
    pairs = Spool(
        (with_line_breaks(prompt, options.eos), with_line_breaks(text, options.eos))
        for prompt, text in zip(prompts, texts, strict=True)
    )
    spaced = options.space_before_generation
    if spaced is None:
        spaced = lost_their_spaces(pairs)
    run.inputs.setdefault("space_before_generation", {})[name] = spaced
    return (
        Continuation(prompt, f" {text}" if spaced and _touch(prompt, text) else text, options.window, options.stride)
        for prompt, text in pairs
    )


def _touch(prompt: str, text: str) -> bool:
    return bool(prompt[-1:].strip() and text[:1].strip())


def _table(texts: Texts, scores: Iterable[Scores]) -> pa.Table:
    sums = np.fromiter(((len(one.logprobs), one.total) for one in scores), [("tokens", np.int64), ("total", float)])
    tokens, totals = sums["tokens"], sums["total"]
    return pa.table(
        {
            "model": pa.repeat(texts.name, len(sums)),
            "passage": np.arange(len(sums)),
            "tokens": tokens,
            "log_probability": pa.array(totals, mask=tokens == 0),
            "perplexity": pa.array(np.exp(-totals / np.maximum(tokens, 1)), mask=tokens == 0),
            "id": pa.array(texts.ids, pa.string()),
        }
    )


def _summary(table: pa.Table, options: PerplexityOptions) -> dict[str, Any]:
    scored = table.filter(table["perplexity"].is_valid())
    values, totals, tokens = (scored[name].to_numpy() for name in ("perplexity", "log_probability", "tokens"))
    counts = {"passages": len(scored), "tokens": int(tokens.sum()), "empty": len(table) - len(scored)}
    if not len(scored):
        return dict.fromkeys(("value", "interval", "pooled", "pooled_interval")) | counts
    above, below = np.column_stack([values, -totals]), np.column_stack([np.ones(len(values)), tokens])
    samples = resample_ratios(len(values), lambda rows: (above[rows], below[rows]), options.resamples, options.seed)
    samples[:, 1] = np.exp(samples[:, 1])
    interval, pooled_interval = percentile_intervals(samples) if len(values) > 1 else (None, None)
    return {
        "value": float(values.mean()),
        "interval": interval,
        "pooled": float(np.exp(-totals.sum() / tokens.sum())),
        "pooled_interval": pooled_interval,
        **counts,
    }
