"""The novelty report: its figures, and what its template shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np

from ravenry.corpus.tokens import Ints
from ravenry.corpus.written import Excerpt, Written
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.method.matches import CopiedSpan
from ravenry.novelty.method.passages import SOURCES, ModelPassages, Passages, Scored
from ravenry.novelty.method.scores import covering_lengths
from ravenry.novelty.method.statistics import BIN, TRUNCATION
from ravenry.novelty.pipeline.copies import EXCERPT_CONTEXT
from ravenry.report.charts import Axis, Chart, Line, line_chart
from ravenry.report.numbers import MISSING, decimal, number, percent
from ravenry.report.page import render_page
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.record import Run

SOURCE_TITLES = {"training": "Training corpus", "context": "Own context", "both": "Corpus or context"}
SHADES = (5, 10, 20, 50, 100)
_CHART_N = 12
_PASSAGES_SHOWN = 8
_PASSAGE_TOKENS, _PROMPT_TOKENS, _COPY_TOKENS = 1200, 30, 700


def _charts(summary: Mapping[str, Any]) -> dict[str, Chart]:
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
    listed: Sequence[CopiedSpan],
    copy_count: int,
) -> str:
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
        listed_copies=_listed_copies(passages, listed),
        copy_count=copy_count,
        charts=_charts(summary),
        corpus=corpus,
        options=options,
        titles={source: title for source, title in SOURCE_TITLES.items() if source in scores},
        shaded_by=shaded_by,
        shades=SHADES,
        chart_n=_CHART_N,
    )


def _listed_copies(passages: Passages, copies: Sequence[CopiedSpan]) -> list[dict[str, Any]]:
    written, listed = cache(passages.written), []
    for span in copies:
        model = next(model for model in passages.models if span.row < model.rows.stop)
        start, passage = span.start - int(passages.sequences.starts[span.row]), span.row - model.rows.start
        decoded = passages.decoded(span.row, span.start, span.start + span.length)
        text = decoded or written(span.row).cut(start, start + span.length).text.strip()
        listed.append({"model": model.name, "passage": passage, "id": model.ids[passage], "text": text, "span": span})
    return listed


def _copy(passages: Passages, model: ModelPassages, span: CopiedSpan, excerpt: Excerpt | None) -> dict[str, Any]:
    start = span.start - int(passages.sequences.starts[span.row])
    own = Excerpt.around(passages.written(span.row), start, start + span.length, EXCERPT_CONTEXT)
    return {
        "span": span,
        "passage": model.label(span.row - model.rows.start),
        "start": span.start - int(passages.generation_starts[span.row]),
        "generated": _shortened(own),
        "source": excerpt and _shortened(excerpt),
    }


def _shortened(excerpt: Excerpt) -> dict[str, Any]:
    """A long copy keeps its two ends."""
    left_out = max(excerpt.length - _COPY_TOKENS, 0)
    middle = excerpt.start + _COPY_TOKENS // 2
    if left_out:
        before, head, _, tail, after = excerpt.written.pieces(
            [(excerpt.start, middle), (middle + left_out, excerpt.stop)]
        )
    else:
        (before, head, after), tail = excerpt.written.pieces([(excerpt.start, excerpt.stop)]), ""
    return {"before": before.lstrip(), "head": head, "tail": tail, "after": after.rstrip(), "left_out": left_out}


def _shaded_passages(passages: Passages, model: ModelPassages, scores: Any) -> list[dict[str, Any]]:
    """The passages with the most, and a few with typical amounts of, copied text."""
    scored, weights = Scored(passages, model.rows, scores), []
    for generated, copied in scored.pieces():
        shades = np.searchsorted(SHADES, covering_lengths(copied, generated.offsets), side="right")
        weights.append(np.bincount(generated.passages, shades, len(generated.sizes)))
    ranked = [row for row in np.argsort(-np.concatenate(weights), kind="stable").tolist() if scored.sizes[row]]
    chosen = dict.fromkeys(ranked[: _PASSAGES_SHOWN - 1], "")
    if len(ranked) >= _PASSAGES_SHOWN:
        typical = ranked[len(ranked) // 2]
        chosen |= {ranked[_PASSAGES_SHOWN - 1]: ""} if typical in chosen else {typical: "the median passage"}
    shown = []
    for row, note in chosen.items():
        ((generated, copied),) = scored.pieces(slice(row, row + 1))
        lengths = covering_lengths(copied, generated.offsets)
        first = min(max(int(lengths.argmax()) - _PASSAGE_TOKENS // 8, 0), max(len(lengths) - _PASSAGE_TOKENS, 0))
        window = lengths[first : first + _PASSAGE_TOKENS].tolist()
        start = int(passages.prompt_lengths[model.rows.start + row]) + first
        context = 0 if first else min(start, _PROMPT_TOKENS)
        cut_before, cut_after = start > context, first + len(window) < len(lengths)
        written = passages.written(model.rows.start + row).cut(
            start - context if cut_before else -1, start + len(window) + (not cut_after)
        )
        shown.append(
            {
                "label": model.label(row),
                "note": note,
                "tokens": len(lengths),
                "longest": int(lengths.max()),
                "share": float(np.mean(lengths >= SHADES[0])),
                "cut_before": cut_before,
                "cut_after": cut_after,
                **_shade(written, context, window),
            }
        )
    return shown


def _shade(written: Written, prompt_tokens: int, lengths: list[int]) -> dict[str, Any]:
    """The prompt, and each run of tokens in copies of one length: that length, its shade, its text and what follows."""
    runs = [(length, len(list(run))) for length, run in groupby(own if own >= SHADES[0] else 0 for own in lengths)]
    bounds = list(accumulate((size for _, size in runs), initial=prompt_tokens))
    prompt, *pieces = written.pieces(list(pairwise(bounds)))
    pieces[-1] = pieces[-1].rstrip()
    return {
        "prompt": prompt.lstrip(),
        "runs": [
            (length, sum(length >= shade for shade in SHADES), text, following)
            for (length, _), text, following in zip(runs, pieces[::2], pieces[1::2], strict=True)
        ],
    }


def print_summary(summary: Mapping[str, Any]) -> None:
    header = (
        "Model",
        "Tokens",
        "Novel\n2-grams",
        "Novel\n4-grams",
        "Novel\n8-grams",
        "Creativity\nIndex",
        "Longest\ncopy",
    )
    source = next(source for source in ("training", "both", "context") if next(iter(summary.values()))[source])
    print_table(header, [_table_row(name, model, source) for name, model in summary.items()])
    against = {"training": "the training corpus", "context": "each passage's context", "both": "corpus and context"}
    print_line(f"Figures are against {against[source]}. The report has their intervals.")


def _table_row(name: str, model: dict[str, Any], source: str) -> list[str]:
    novel = dict(zip(model[source]["ngrams"]["n"], model[source]["ngrams"]["novelty"], strict=True))
    spans = model["spans"]
    longest = MISSING if spans is None else number(spans["longest"]) if spans["count"] else f"<{spans['min_length']}"
    index = decimal(model[source]["creativity_index"]["value"])
    return [name, number(model["tokens"]), *(percent(novel.get(n)) for n in (2, 4, 8)), index, longest]
