"""The result of scoring pairs."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.grammar import tables
from ravenry.grammar.config import ScoreOptions
from ravenry.grammar.scoring.accuracy import Estimator, Judged, accuracy_rows, summarise
from ravenry.grammar.scoring.checkpoints import series_of
from ravenry.grammar.scoring.report import BASELINE, render
from ravenry.report.page import framed
from ravenry.runtime.config import JobConfig, TableFormat, load_settings
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Scored = Mapping[str, tuple[dict[str, Any], Sequence[Judged]]]
"""How each model scored, and its pairs."""


class GrammarResult:
    """Use `summary`, `baseline`, `warnings`, `table`, `to_arrow`, `html` and `write`."""

    def __init__(
        self, session: Session, run: Run, options: ScoreOptions, scored: Scored, baseline: Sequence[Judged] | None
    ) -> None:
        self._session, self._run, self._options = session, run, options
        self._judged = {name: judged for name, (_, judged) in scored.items()}
        estimator = Estimator(options.ties, options.resamples, options.seed)
        self.summary = {name: summarise(judged, estimator) | settings for name, (settings, judged) in scored.items()}
        """Each model's figures, as under `results` in `summary.json`."""
        self.baseline = summarise(baseline, Estimator("half", options.resamples, options.seed)) if baseline else None
        """The same figures for the frequency baseline, if there was a vocabulary."""
        for series, steps in series_of(self.summary).items():
            for step, name in steps.items():
                self.summary[name] |= {"series": series, "step": step}

    @property
    def warnings(self) -> list[str]:
        return self._run.warnings

    @property
    def with_baseline(self) -> dict[str, Any]:
        """The figures of the models and then of the baseline, by name."""
        return self.summary | ({BASELINE: self.baseline} if self.baseline else {})

    def table(self, name: str) -> DataFrame:
        """One of the result's tables: `sentences`, `pairs` or `accuracy`."""
        return self._session.get().createDataFrame(self.to_arrow()[name])

    def to_arrow(self) -> dict[str, pa.Table]:
        """All tables by name, without a Spark job."""
        pairs: list[dict[str, Any]] = []
        scores: dict[tuple[str, str], float] = {}
        for model, judged in self._judged.items():
            for one in judged:
                figures = {"score_good": one.score_good, "score_bad": one.score_bad}
                pairs.append(
                    {"model": model, **one.pair._asdict(), **figures, "won": one.margin > 0, "tied": not one.margin}
                )
                scores.setdefault((model, one.pair.sentence_bad), one.score_bad)
                scores.setdefault((model, one.pair.sentence_good), one.score_good)
        sentences = ({"model": model, "sentence": text, "score": score} for (model, text), score in scores.items())
        accuracy = (row for name, summary in self.with_baseline.items() for row in accuracy_rows(name, summary))
        return {
            "sentences": tables.table_of(sentences, tables.SENTENCES),
            "pairs": tables.table_of(pairs, tables.PAIRS),
            "accuracy": tables.table_of(accuracy, tables.ACCURACY),
        }

    def html(self) -> str:
        """The report, as one self-contained page."""
        return render(self.with_baseline, self._judged, self._options, self._run)

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet") -> None:
        """Write the result folder, as the command does."""
        config = load_settings(JobConfig, {"out": out, "format": format})
        self.write_to(ResultFolder(self._session, config.out, self._run.job, config.format))

    def write_to(self, folder: ResultFolder) -> None:
        with folder.writing(self._run) as draft, self._run.step("Writing the result"):
            for name, table in self.to_arrow().items():
                draft.write_table(name, table)
            draft.write_summary(self.summary, baseline=self.baseline, **tables.VERSION)
            draft.write_text("report.html", self.html())

    def __repr__(self) -> str:
        return f"<GrammarResult of {', '.join(self.with_baseline)}>"

    def _repr_html_(self) -> str:
        return framed(self.html())
