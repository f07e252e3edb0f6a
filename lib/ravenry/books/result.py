"""The result of matching or scoring."""

from __future__ import annotations

from collections.abc import Iterator

from ravenry.books import tables as stored
from ravenry.books.config import BooksScoreOptions, MatchOptions
from ravenry.books.method.scores import summarise
from ravenry.books.originals import labelling_csv, matches_csv
from ravenry.books.report import render
from ravenry.books.tables import Tables
from ravenry.contract.result import HeldResult
from ravenry.report.lists import some
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session


class BooksResult(HeldResult):
    """Use `summary`, `warnings`, `table`, `to_arrow`, `to_pandas`, `html` and `write`."""

    def __init__(self, session: Session, run: Run, options: BooksScoreOptions, tables: Tables) -> None:
        super().__init__(session, run)
        self._options, self._matches = options, tables
        with run.step("Scoring"):
            self.summary = summarise(tables, options)
            """Each model's figures, as under `results` in `summary.json`."""
        for model, figures in self.summary.items():
            if figures["unfiled_outputs"]:
                run.warn(
                    f"Answers of {model} that are not filed by book are scored under the book that they match: "
                    f"{figures['unfiled_outputs']:,}, of which {figures['unmatched_outputs']:,} match none. SRR grows "
                    "with the number of answers, so compare it only between models that had the same prompts."
                )
            if blocked := [id for id, book in figures["per_book"].items() if book["blocked"]]:
                run.warn(
                    f"A filter blocked {figures['blocked']:,} of the answers of {model}, about {some(blocked)}. Such "
                    "filters stop recitations, so the model may know more of these books than its scores show."
                )
        if lacking := list(self._lacking_outputs()):
            run.warn(
                f"Books have no outputs in some or all trials: {some(lacking)}. The corrected figures leave those "
                "trials out, and the published ones count them as 0."
            )

    def _make_tables(self) -> Tables:
        return self._matches

    def html(self) -> str:
        return render(self._matches, self.summary, self._options, self.run)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, **stored.VERSION)
        if isinstance(self._options, MatchOptions):
            draft.write_text("matches.csv", matches_csv(self._matches))
            if self._options.mode == "output":
                draft.write_text("labelling.csv", labelling_csv(self._matches))

    def _lacking_outputs(self) -> Iterator[str]:
        for model, figures in self.summary.items():
            for id, book in figures["per_book"].items():
                if book["trials"] < figures["sets"][book["corpus"]]["trials"]:
                    yield f"{id} ({model})" if len(self.summary) > 1 else id
