"""The page: figures, and every item that is flagged or doubtful, beside the corpus and grouped by cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.method.findings import CLEAN, FLAGGED, PARTIAL, REJECTED, REWORDED, SHARED, VERBATIM
from ravenry.contamination.pipeline.checking import Checked
from ravenry.contamination.pipeline.items import Match
from ravenry.contract.rewordings import review_notes
from ravenry.contract.tables import Row
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.written import Written
from ravenry.report.charts import Axis, Chart, Line, line_chart
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.search.align.differences import common_runs
from ravenry.search.similar.passages import Shared
from ravenry.search.similar.rewordings import digest, matched_text

_KINDS = {
    "Flagged": VERBATIM,
    "Flagged as reworded": (REWORDED,),
    "Rejected by a reviewer": (REJECTED,),
    "Partial": (PARTIAL,),
    "Only shared wording": (SHARED,),
}
_MOST_SIDE_BY_SIDE = 5000
"""Of one kind in one benchmark, and in its list of items, so that a browser can still open the page."""
_CHARTED_METRICS = 6
_UNSHOWN = ("spans", "sources", "excerpt")


class _Group(NamedTuple):
    cause: str | None
    rows: list[Row]


def render_report(
    run: Run,
    options: ContaminationOptions,
    checked: Checked,
    summary: Mapping[str, Any],
    cleaned: Mapping[str, int] | None,
    by_group: Mapping[str, Sequence[Row]],
    limits: Sequence[str],
) -> str:
    table = checked.items.table.drop_columns(list(_UNSHOWN))
    numbers = np.flatnonzero(pc.not_equal(table["verdict"], CLEAN).to_numpy())
    rows = [
        row | {"row": number} for number, row in zip(numbers.tolist(), table.take(numbers).to_pylist(), strict=True)
    ]
    listed = {
        name: {
            kind: _groups([row for row in rows if row["benchmark"] == name and row["verdict"] in verdicts], checked)
            for kind, verdicts in _KINDS.items()
        }
        for name in summary
    }
    charts = {name: _gain_chart(own["scores"]) for name, own in summary.items() if own["scores"]}
    values: dict[str, Any] = {"summary": summary, "options": options, "corpus": checked.corpus, "cleaned": cleaned}
    rows.sort(key=lambda row: (row["verdict"] not in FLAGGED, row["verdict"] == REWORDED, -row["score"]))
    suspects = {name: [row for row in rows if row["benchmark"] == name] for name in summary}
    values |= {"listed": listed, "suspects": suspects, "charts": charts, "most": _MOST_SIDE_BY_SIDE}
    values["reviews"] = list(review_notes(summary))
    return render_page("ravenry.contamination", "report.html", run, by_group=by_group, limits=limits, **values)


def _groups(rows: Sequence[Row], checked: Checked) -> list[_Group]:
    """The largest come first, and last the items that have no cause in common."""
    by_cause: dict[str | None, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: -row["score"]):
        by_cause[row["cause"]].append(row)
    groups = sorted(map(_Group, by_cause, by_cause.values()), key=lambda own: (own.cause is None, -len(own.rows)))
    matches = checked.items.matches
    deciders = {(own["row"], digest(own["excerpt"])): own["decided_by"] for own in checked.pairs if "excerpt" in own}
    for row in [row for group in groups for row in group.rows if row["row"] in matches][:_MOST_SIDE_BY_SIDE]:
        sides = _reworded_sides if row["verdict"] == REWORDED else _sides
        row["sides"] = sides(row[row["part"]], matches[row["row"]], checked.tokenizer)
        row["decided_by"] = deciders.get((row["row"], digest(matches[row["row"]].excerpt)))
    return groups


def _sides(text: str, match: Match, tokenizer: Tokenizer) -> tuple[list[str], list[str]]:
    """The item's text and the corpus's, in pieces. Every second piece has words that the other side has too."""
    written, start, stop = match.excerpt
    both = Sequences.of_texts([text, written.text[written.start_of(start) : written.end_of(stop)]], tokenizer)
    ours, theirs = both.ids_of(0)[match.start : match.stop], both.ids_of(1)
    if len(theirs) != stop - start:  # subwords that were decoded need not give the same ones again
        return Written.of_text(text, tokenizer).pieces([match[:2]]), written.pieces([(start, stop)])
    blocks = common_runs(ours, theirs)
    return (
        Written.of_text(text, tokenizer).pieces([(match.start + a, match.start + a + size) for a, _, size in blocks]),
        written.pieces([(start + b, start + b + size) for _, b, size in blocks]),
    )


def _reworded_sides(text: str, match: Match, tokenizer: Tokenizer) -> tuple[list[str], list[str]]:
    shared, excerpt = Shared.of(text, matched_text(match.excerpt), tokenizer), match.excerpt
    return Written.of_text(text, tokenizer).pieces(shared.ranges(0)), excerpt.written.pieces(
        shared.ranges(1, excerpt.start)
    )


def _gain_chart(scores: Mapping[str, Any]) -> Chart:
    lines = [
        Line(metric, *([point[key] for point in own["by_threshold"]] for key in ("threshold", "gain", "interval")))
        for metric, own in list(scores.items())[:_CHARTED_METRICS]
    ]
    return line_chart({"": lines}, Axis("Score at which an item is left out"), Axis("Gain"))
