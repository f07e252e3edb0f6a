"""`ravenry perplexity`: it is measured per passage over its generated tokens, then the mean over passages.

A text's perplexity covers its generated tokens, with the prompt as context. RAVEN's GPT-2 script divides by a length
that includes the prompt, so its figures differ. A long text is read in overlapping windows, and each token is scored
once. In the summary, `value` is the mean over texts and `pooled` is the perplexity of all tokens together. Each has a
bootstrap interval over texts. Empty texts are left out and counted.

Files of tokenized text have no space between prompt and generation. If no generation begins with a space and most begin
with a word, one is added, and `run.json` says so.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from ravenry.contract.headlines import Estimate
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.corpus.detokenize import with_line_breaks
from ravenry.generation.config import PerplexityConfig, PerplexityOptions
from ravenry.generation.method import lost_their_spaces
from ravenry.generation.tables import PERPLEXITIES, texts_output
from ravenry.io.generations import Texts, read_texts
from ravenry.io.passages import split_name
from ravenry.io.stored import stored_eos
from ravenry.models.interface import Continuation, Scores
from ravenry.models.model import Model
from ravenry.report.numbers import decimal, number
from ravenry.report.terminal import print_table
from ravenry.runtime.intervals import percentile_intervals, resample_ratios
from ravenry.runtime.record import Run
from ravenry.runtime.spill import Spool


def perplexity(job: Job, config: PerplexityConfig) -> Output:
    if not config.eos:
        locations = [split_name(item)[1] for item in (*config.generations, *config.prompts)]
        job.run.settings["eos"] = stored_eos(job.session, *locations)
        config = config.model_copy(update={"eos": job.run.settings["eos"]})
    texts = read_texts(job.session, config.generations, config.prompts, config, job.run)
    return score_texts(job, texts, config.model, config)


def score_texts(job: Job, texts: Sequence[Texts], model: str, options: PerplexityOptions) -> Output:
    summary, rows = measure_perplexity(job.open_model(model, "score", options), texts, options, job.run)
    return texts_output(job, PERPLEXITIES, rows, summary, partial(_print_summary, summary))


def measure_perplexity(
    model: Model, texts: Sequence[Texts], options: PerplexityOptions, run: Run
) -> tuple[dict[str, Any], pa.Table]:
    """Score all the named sets of texts together. Returns each one's figures, and a row per passage."""
    passages = (_continuations(one.name, one.prompts, one.generations, options, run) for one in texts)
    scores = iter(model.score(chain.from_iterable(passages)))
    tables = {one.name: _table(one, islice(scores, len(one.generations))) for one in texts}
    summary = {name: _summary(table, options) for name, table in tables.items()}
    if empty := sum(figures["empty"] for figures in summary.values()):
        run.skipped["passages_without_perplexity"] += empty
    return summary, pa.concat_tables(tables.values())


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
        },
        PERPLEXITIES.schema,
    )


def _summary(table: pa.Table, options: PerplexityOptions) -> dict[str, Any]:
    scored = table.filter(table["perplexity"].is_valid())
    values, totals, tokens = (scored[name].to_numpy() for name in ("perplexity", "log_probability", "tokens"))
    counts = {"passages": len(scored), "tokens": int(tokens.sum()), "empty": len(table) - len(scored)}
    if not len(scored):
        return Estimate().as_entry() | Estimate().as_keys("pooled") | counts
    above, below = np.column_stack([values, -totals]), np.column_stack([np.ones(len(values)), tokens])
    samples = resample_ratios(len(values), lambda rows: (above[rows], below[rows]), options.resamples, options.seed)
    samples[:, 1] = np.exp(samples[:, 1])
    interval, pooled_interval = percentile_intervals(samples) if len(values) > 1 else (None, None)
    pooled = Estimate(float(np.exp(-totals.sum() / tokens.sum())), pooled_interval)
    return Estimate(float(values.mean()), interval).as_entry() | pooled.as_keys("pooled") | counts


def _print_summary(summary: dict[str, Any]) -> None:
    rows = [
        [name, decimal(own["value"]), Estimate.read(own).interval_text(decimal), number(own["tokens"])]
        for name, own in summary.items()
    ]
    print_table(("Text", "Perplexity", "95% interval", "Tokens"), rows)
