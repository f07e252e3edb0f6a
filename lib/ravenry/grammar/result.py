"""The result of scoring pairs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from ravenry.contract.result import HeldResult
from ravenry.grammar import tables
from ravenry.grammar.config import GrammarScoreOptions
from ravenry.grammar.method.accuracy import Estimator, Judged, accuracy_rows, summarise
from ravenry.grammar.reading.checkpoints import series_of
from ravenry.grammar.report import BASELINE, render
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session

Scored = Mapping[str, tuple[dict[str, Any], Sequence[Judged]]]
"""How each model scored, and its pairs."""


class GrammarResult(HeldResult):
    """Use `summary`, `baseline`, `warnings`, `table`, `to_arrow`, `to_pandas`, `html` and `write`."""

    def __init__(
        self,
        session: Session,
        run: Run,
        options: GrammarScoreOptions,
        scored: Scored,
        baseline: Sequence[Judged] | None,
    ) -> None:
        super().__init__(session, run)
        self._options = options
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
    def with_baseline(self) -> dict[str, Any]:
        """The figures of the models and then of the baseline, by name."""
        return self.summary | ({BASELINE: self.baseline} if self.baseline else {})

    def _make_tables(self) -> dict[str, pa.Table]:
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
        return render(self.with_baseline, self._judged, self._options, self.run)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, baseline=self.baseline, **tables.VERSION)
