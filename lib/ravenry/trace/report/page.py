"""The report: what was found, every document, every text, and each copy beside its source."""

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from ravenry.report.page import render_page
from ravenry.report.pairs import Pair, fold_pairs
from ravenry.runtime.record import Run
from ravenry.search.align.echoes import SHORTEST_ECHO
from ravenry.search.questions import NearCopyRule
from ravenry.trace.tables import ModelRows


def render(
    run: Run, rule: NearCopyRule, rows: Mapping[str, ModelRows], summary: Mapping[str, Any], corpus: Mapping[str, Any]
) -> str:
    models = [
        {
            "name": name,
            "number": number,
            "figures": summary[name],
            "documents": own.documents,
            "texts": own.texts,
            "ranked": sorted(own.texts, key=lambda row: -row["copied_words"]),
            "pairs": pairs_by_passage(own),
        }
        for number, (name, own) in enumerate(rows.items(), 1)
    ]
    return render_page("ravenry.trace", "report.html", run, models=models, corpus=corpus, rule=rule, echo=SHORTEST_ECHO)


def pairs_by_passage(rows: ModelRows) -> dict[int, list[Pair]]:
    return {passage: fold_pairs(own) for passage, own in groupby(rows.alignments, key=itemgetter("passage"))}
