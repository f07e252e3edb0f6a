"""The result of a novelty audit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import RavenResult
from ravenry.corpus.tokens import Ints
from ravenry.corpus.written import Excerpt
from ravenry.novelty import originals as raven
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.method.matches import CopiedSpan
from ravenry.novelty.method.passages import SOURCES, Passages
from ravenry.novelty.method.statistics import abridged
from ravenry.novelty.report import render
from ravenry.novelty.tables import passage_pieces, span_pieces
from ravenry.runtime.frames import Pieces
from ravenry.runtime.results import Draft

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(repr=False, eq=False)
class NoveltyResult(RavenResult):
    """Use `summary`, `corpus`, `warnings`, `passages`, `spans`, `to_arrow`, `to_pandas`, `html` and `write`."""

    options: NoveltyOptions
    scored: Passages
    scores: dict[str, Ints]
    copies: Sequence[CopiedSpan]
    longest: dict[str, list[CopiedSpan]]
    excerpts: dict[int, Excerpt] = field(default_factory=dict)
    summary: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each model's figures, as under `results` in `summary.json`."""
    corpus: dict[str, Any] = field(default_factory=dict)
    """The corpus's size, and its random counts if they were asked for."""
    listed: list[CopiedSpan] = field(default_factory=list)
    """The copies that the report lists."""
    _whole_figures: dict[str, dict[str, Any]] = field(default_factory=dict)

    def set_figures(self, by_model: dict[str, dict[str, Any]]) -> None:
        """The summary gets them abridged. RAVEN's files have them whole."""
        self._whole_figures = by_model
        self.summary = {
            name: own | {source: abridged(own[source]) for source in SOURCES if own[source]}
            for name, own in by_model.items()
        }

    @cached_property
    def passages(self) -> DataFrame:
        """A row per passage, with its tokens and their scores."""
        return self.table("passages")

    @cached_property
    def spans(self) -> DataFrame:
        """A row per copied span, with its count and sources."""
        return self.table("spans")

    def _make_tables(self) -> dict[str, Pieces]:
        return {
            "passages": Pieces(partial(passage_pieces, self.scored, self.scores)),
            "spans": Pieces(partial(span_pieces, self.scored, self.copies)),
        }

    def html(self) -> str:
        return render(
            self.scored,
            self.scores,
            self.longest,
            self.excerpts,
            self.run,
            summary=self.summary,
            corpus=self.corpus,
            options=self.options,
            listed=self.listed,
            copy_count=len(self.copies),
        )

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, corpus=self.corpus or None)

    def _write_raven_files(self, draft: Draft) -> None:
        for model in self.scored.models:
            summary = self._whole_figures[model.name]
            perplexity = (self.summary[model.name]["perplexity"] or {}).get("value")
            for source, scores in self.scores.items():
                name = raven.pointwise_name(self.scored, model, source, self.options.context)
                draft.write_text(name, raven.pointwise_lines(self.scored, model, source, scores))
                draft.write_text(
                    f"{name}.ngram_report",
                    raven.ngram_report(model.file_name, summary[source], self.corpus, perplexity),
                )
