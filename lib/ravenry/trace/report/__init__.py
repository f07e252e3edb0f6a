"""The report: what was found, the works, every document, every text, and each copy beside its source."""

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from ravenry.contract.rewordings import review_notes
from ravenry.corpus.config import FOLDING_TOKENIZERS
from ravenry.report.page import render_page
from ravenry.report.pairs import Pair, fold_pairs
from ravenry.runtime.record import Run
from ravenry.search.align.echoes import SHORTEST_ECHO
from ravenry.search.questions import NearCopyRule
from ravenry.trace.report.works import works_of
from ravenry.trace.tables import ModelRows

_MOST_LISTED = 5000


def render(
    run: Run,
    rule: NearCopyRule,
    rows: Mapping[str, ModelRows],
    summary: Mapping[str, Any],
    corpus: Mapping[str, Any],
    not_sought: str,
) -> str:
    models = [_model(name, number, own, summary[name]) for number, (name, own) in enumerate(rows.items(), 1)]
    values: dict[str, Any] = {
        "models": models,
        "corpus": corpus,
        "rule": rule,
        "echo": SHORTEST_ECHO,
        "most": _MOST_LISTED,
        "reviews": list(review_notes(summary)),
    }
    values |= {"works": works_of(rows), "models_by_name": {model["name"]: model for model in models}}
    return render_page("ravenry.trace", "report.html", run, folding=FOLDING_TOKENIZERS, not_sought=not_sought, **values)


def _model(name: str, number: int, rows: ModelRows, figures: Mapping[str, Any]) -> dict[str, Any]:
    ranked, pairs = (
        sorted(rows.texts, key=lambda row: (-row["copied_words"], -row["reworded_words"])),
        pairs_by_passage(rows),
    )
    side_by_side = [row for row in ranked if row["passage"] in pairs][:_MOST_LISTED]
    return {
        "name": name,
        "number": number,
        "figures": figures,
        "documents": rows.documents.slice(0, _MOST_LISTED).to_pylist(),
        "groups": rows.groups,
        "texts": rows.texts,
        "ranked": ranked,
        "pairs": pairs,
        "shown": {row["passage"]: row for row in side_by_side},
    }


def pairs_by_passage(rows: ModelRows) -> dict[int, list[Pair]]:
    return {passage: fold_pairs(own) for passage, own in groupby(rows.alignments, key=itemgetter("passage"))}
