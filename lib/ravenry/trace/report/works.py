"""The short form of the report, which goes by work. A work is one document of the corpus.

It lists the 50 works of which most words were recovered. Each has its title, author and owner from the corpus's
metadata, the share that each model's texts recover, those texts, and its two longest passages. A work's owner is the
first of the fields `owner`, `rights_holder`, `copyright_holder`, `copyright`, `rights` and `publisher` that it has.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from ravenry.contract.tables import Row
from ravenry.io.metadata import field_of
from ravenry.report.pairs import Pair
from ravenry.trace.tables import ModelRows

_MOST_WORKS, _PASSAGES = 50, 2
_OWNER_FIELDS = "owner", "rights_holder", "copyright_holder", "copyright", "rights", "publisher"
_PLACE = "file", "document", "line"


class Work(NamedTuple):
    copied_by: list[Row]
    """Its row of the table `documents` for each model, the most recovered first."""
    author: str | None
    owner: str | None
    passages: list[Pair]


class Works(NamedTuple):
    listed: list[Work]
    total: int


def works_of(models: Mapping[str, ModelRows]) -> Works:
    documents = pa.concat_tables(rows.documents for rows in models.values())
    most = documents.group_by(list(_PLACE), use_threads=False).aggregate([("recovered_words", "max")])
    order = [("recovered_words_max", "descending"), *((name, "ascending") for name in _PLACE)]
    first = most.sort_by(order).slice(0, _MOST_WORKS).to_pylist()

    copied_by: dict[tuple[Any, ...], list[Row]] = {_place(row): [] for row in first}
    for number, place in enumerate(zip(*(documents[name].to_pylist() for name in _PLACE), strict=True)):
        if place in copied_by:
            copied_by[place] += documents.slice(number, 1).to_pylist()
    copies = defaultdict(list)
    for row in (row for rows in models.values() for row in rows.alignments):
        # A file that is one document has no line of its own, and its copies have the line on which they start.
        place = _place(row) if _place(row) in copied_by else _place(row | {"line": None})
        if place in copied_by and row["kind"] != "reworded" and not row["from_prompt"]:
            copies[place].append(row)
    return Works([_work(rows, copies[place]) for place, rows in copied_by.items()], len(most))


def _place(row: Row) -> tuple[Any, ...]:
    return tuple(row[name] for name in _PLACE)


def _work(copied_by: list[Row], copies: list[Row]) -> Work:
    meta = dict(copied_by[0]["meta"] or ())
    in_lower_case = {name.lower(): value for name, value in meta.items()}
    owner = next(filter(None, (field_of(in_lower_case, name) for name in _OWNER_FIELDS)), None)
    ranked = sorted(copied_by, key=lambda row: -row["recovered_words"])
    return Work(ranked, meta.get("author"), owner, [Pair(row) for row in _longest(copies)])


def _longest(copies: list[Row]) -> list[Row]:
    """The longest copies of distinct stretches of the work."""
    chosen: list[Row] = []
    for row in sorted(copies, key=lambda row: -row["words"]):
        if len(chosen) < _PASSAGES and not any(_overlap(row, other) for other in chosen):
            chosen.append(row)
    return chosen


def _overlap(row: Row, other: Row) -> bool:
    if row["source_start"] is None:
        return row["source_text"] == other["source_text"]
    return row["source_start"] < other["source_end"] and other["source_start"] < row["source_end"]
