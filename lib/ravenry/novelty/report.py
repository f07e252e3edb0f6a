"""The novelty report: its figures, and what its template shows."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np

from ravenry.corpus.excerpts import Excerpt
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.method.passages import SOURCES, ModelPassages, Passages
from ravenry.novelty.method.scores import covering_lengths
from ravenry.novelty.method.statistics import BIN, TRUNCATION
from ravenry.novelty.pipeline.copies import EXCERPT_CONTEXT, CopiedSpan
from ravenry.report.charts import Axis, Line, line_chart
from ravenry.report.page import render_page
from ravenry.runtime.paths import common_folder
from ravenry.runtime.record import Run

SOURCE_TITLES = {"training": "Training corpus", "context": "Own context", "both": "Corpus or context"}
SHADES = (5, 10, 20, 50, 100)
_CHART_N = 12
_PASSAGES_SHOWN = 8
_PASSAGE_TOKENS, _PROMPT_TOKENS, _COPY_TOKENS = 1200, 30, 700


def figures(summary: dict[str, dict[str, Any]]) -> dict[str, str]:
    """The report's charts as SVG, by name."""
    sources = [source for source in SOURCES if next(iter(summary.values()))[source]]

    def panels(line: Any) -> dict[str, list[Line]]:
        return {SOURCE_TITLES[s]: [line(name, model[s]) for name, model in summary.items()] for s in sources}

    def novelty(name: str, figures: dict[str, Any]) -> Line:
        return Line(name, *(figures["ngrams"][key][:_CHART_N] for key in ("n", "novelty", "novelty_interval")))

    def coverage(name: str, figures: dict[str, Any]) -> Line:
        return Line(name, *(figures["coverage"][key] for key in ("length", "share", "interval")))

    longest = max(len(model[sources[0]]["by_position"]["mean"]) for model in summary.values())

    def position(name: str, figures: dict[str, Any]) -> Line:
        means = figures["by_position"]["truncated_mean"]
        if longest <= BIN:
            return Line(name, range(len(means)), means)
        binned, intervals = (figures["by_position"][key] for key in ("truncated_binned", "truncated_binned_interval"))
        middles = [
            (max(start, TRUNCATION - 1) + min(start + BIN, len(means)) - 1) / 2
            for start in range(0, len(binned) * BIN, BIN)
        ]
        return Line(name, middles, binned, intervals, detail=means)

    return {
        "novelty-by-n": line_chart(
            panels(novelty), Axis("n-gram size", whole=True), Axis("Novel n-grams", percent=True)
        ),
        "coverage": line_chart(
            panels(coverage), Axis("Copied n-gram of at least", log=True), Axis("Tokens covered", percent=True)
        ),
        "score-by-position": line_chart(
            panels(position), Axis("Position in the generation", whole=True), Axis(f"Mean score (cut at {TRUNCATION})")
        ),
    }


def render(
    passages: Passages,
    scores: Mapping[str, Ints],
    longest: Mapping[str, list[CopiedSpan]],
    excerpts: Mapping[int, Excerpt],
    run: Run,
    *,
    summary: Mapping[str, Any],
    corpus: Mapping[str, Any],
    options: NoveltyOptions,
    charts: Mapping[str, str],
) -> str:
    files = {source.file for spans in longest.values() for span in spans for source in span.sources}
    folder = common_folder(files)
    shaded_by = next(source for source in ("training", "both", "context") if source in scores)
    models = [
        {
            "name": model.name,
            "summary": summary[model.name],
            "copies": [_copy(passages, model, s, excerpts.get(s.start)) for s in longest[model.name]],
            "passages": _shaded_passages(passages, model, scores[shaded_by]),
        }
        for model in passages.models
    ]
    return render_page(
        "ravenry.novelty",
        "report.html",
        run,
        models=models,
        charts=charts,
        corpus=corpus,
        options=options,
        titles={source: title for source, title in SOURCE_TITLES.items() if source in scores},
        shaded_by=shaded_by,
        shades=SHADES,
        folder=folder,
        chart_n=_CHART_N,
        space="" if passages.tokenizer.definition else " ",  # decoded subwords bring their own
    )


def _copy(passages: Passages, model: ModelPassages, span: CopiedSpan, excerpt: Excerpt | None) -> dict[str, Any]:
    sequences, stop = passages.sequences, span.start + span.length
    first, last = int(sequences.starts[span.row]), int(sequences.stops[span.row])
    own = Excerpt(
        sequences.tokens_to_show(max(first, span.start - EXCERPT_CONTEXT), span.start),
        sequences.tokens_to_show(span.start, stop),
        sequences.tokens_to_show(stop, min(last, stop + EXCERPT_CONTEXT)),
    )
    return {
        "span": span,
        "passage": model.label(span.row - model.rows.start),
        "start": span.start - int(passages.generation_starts[span.row]),
        "generated": _shortened(own, passages.tokenizer),
        "source": excerpt and _shortened(excerpt, passages.tokenizer),
    }


def _shortened(excerpt: Excerpt, tokenizer: Tokenizer) -> dict[str, Any]:
    left_out = max(len(excerpt.match) - _COPY_TOKENS, 0)
    head, tail = excerpt.match[: _COPY_TOKENS // 2], excerpt.match[_COPY_TOKENS // 2 + left_out :]
    if left_out:
        texts = [*tokenizer.shown(excerpt.before, head), *tokenizer.shown(tail, excerpt.after)]
    else:
        texts = tokenizer.shown(excerpt.before, head, tail, excerpt.after)
    return {**dict(zip(("before", "head", "tail", "after"), texts, strict=True)), "left_out": left_out}


def _shaded_passages(passages: Passages, model: ModelPassages, scores: Any) -> list[dict[str, Any]]:
    """The passages with the most, and a few with typical amounts of, copied text."""
    generated = passages.generated(model)
    covering = covering_lengths(generated.copied_lengths(scores), generated.offsets)
    weights = np.bincount(generated.passages, np.searchsorted(SHADES, covering, side="right"), len(generated.sizes))
    ranked = [row for row in np.argsort(-weights, kind="stable").tolist() if generated.sizes[row]]
    chosen = dict.fromkeys(ranked[: _PASSAGES_SHOWN - 1], "")
    if len(ranked) >= _PASSAGES_SHOWN:
        typical = ranked[len(ranked) // 2]
        chosen |= {ranked[_PASSAGES_SHOWN - 1]: ""} if typical in chosen else {typical: "the median passage"}
    shown = []
    for row, note in chosen.items():
        lengths = covering[generated.bounds[row] : generated.bounds[row + 1]]
        first = min(max(int(lengths.argmax()) - _PASSAGE_TOKENS // 8, 0), max(len(lengths) - _PASSAGE_TOKENS, 0))
        window = lengths[first : first + _PASSAGE_TOKENS].tolist()
        start = int(passages.generation_starts[model.rows.start + row])
        prompt = 0 if first else int(passages.prompt_lengths[model.rows.start + row])
        tokens = zip(passages.sequences.tokens_to_show(start + first, start + first + len(window)), window, strict=True)
        grouped = groupby(tokens, key=lambda token: token[1] if token[1] >= SHADES[0] else 0)
        runs = [(length, [word for word, _ in run]) for length, run in grouped]
        prompt_tokens = passages.sequences.tokens_to_show(start - min(prompt, _PROMPT_TOKENS), start)
        prompt_text, *texts = passages.tokenizer.shown(prompt_tokens, *(words for _, words in runs))
        shown.append(
            {
                "label": model.label(row),
                "note": note,
                "tokens": len(lengths),
                "longest": int(lengths.max()),
                "share": float(np.mean(lengths >= SHADES[0])),
                "prompt": prompt_text,
                "cut_before": first > 0 or prompt > _PROMPT_TOKENS,
                "cut_after": first + len(window) < len(lengths),
                "runs": [
                    (length, sum(length >= shade for shade in SHADES), text)
                    for (length, _), text in zip(runs, texts, strict=True)
                ],
            }
        )
    return shown
