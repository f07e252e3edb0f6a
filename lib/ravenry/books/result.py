"""The result of matching or scoring."""

from __future__ import annotations

from collections.abc import Iterator

from ravenry.books import tables as stored
from ravenry.books.config import MatchOptions, ScoreOptions
from ravenry.books.csv_files import labelling_csv, matches_csv
from ravenry.books.report import render
from ravenry.books.scores import assumed_public, nothing_is_declared, summarise
from ravenry.books.tables import Tables
from ravenry.report.lists import some
from ravenry.report.results import TabularResult
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session


class BooksResult(TabularResult):
    """Use `summary`, `warnings`, `table`, `to_arrow`, `to_pandas`, `html` and `write`."""

    def __init__(self, session: Session, run: Run, options: ScoreOptions, tables: Tables) -> None:
        super().__init__(session, run)
        self._options, self._tables = options, tables
        with run.step("Scoring"):
            self.summary = summarise(tables, options)
            """Each model's figures, as under `results` in `summary.json`."""
        if lacking := list(self._lacking_outputs()):
            run.warn(f"Books have no outputs in some or all trials, and count as 0 there: {some(lacking)}.")
        if (assumed := assumed_public(self.summary)) and not nothing_is_declared(self.summary):
            run.warn(
                f"Books whose set is not declared are assumed to be public domain: {some(assumed)}. If they are, say "
                "so with --books publicdomain=PATH; if not, that set's SRR and the CDR mean nothing."
            )

    def to_arrow(self) -> Tables:
        """All tables by name, without a Spark job."""
        return dict(self._tables)

    def html(self) -> str:
        """The report, as one self-contained page."""
        return render(self._tables, self.summary, self._options, self.run)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, **stored.VERSION)
        if isinstance(self._options, MatchOptions):
            draft.write_text("matches.csv", matches_csv(self._tables))
            if self._options.mode == "output":
                draft.write_text("labelling.csv", labelling_csv(self._tables))

    def _lacking_outputs(self) -> Iterator[str]:
        for model, figures in self.summary.items():
            for id, book in figures["per_book"].items():
                if book["trials"] < figures["sets"][book["corpus"]]["trials"]:
                    yield f"{id} ({model})" if len(self.summary) > 1 else id
