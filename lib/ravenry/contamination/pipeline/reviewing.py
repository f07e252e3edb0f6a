"""A reviewer decides a verbatim leak as a whole item, for all the documents that hold it in any wording.

A rejected item is kept: it is in the clean subset and the clean score, and costs the clean corpus no document. Its name
in `pairs` depends on its question, passage, choices and answer, on which of its words were found, and on whether its
answer was. So a verdict lapses if the item is edited, or if a new corpus has more of it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ravenry.contamination.method.findings import REJECTED, VERBATIM
from ravenry.contamination.method.items import Item
from ravenry.contamination.pipeline.items import Match
from ravenry.contamination.pipeline.searching import Searched
from ravenry.contract.rewordings import Overruled, copy_row, source_columns
from ravenry.contract.tables import Row
from ravenry.search.similar.deciding import Deciders, copy_id
from ravenry.search.similar.shortlist import ACCEPTED


class Leak(NamedTuple):
    """An item that the rule flags as verbatim."""

    row: int
    name: str
    verdict: bool | None


def review_leaks(searched: Searched, items: Sequence[Item], deciders: Deciders) -> list[Leak]:
    """Change the grades of the verbatim leaks that a reviewer rejected. Returns all, rejected or not."""
    leaks = []
    for row, (item, grade) in enumerate(zip(items, searched.grades, strict=True)):
        if grade.verdict in VERBATIM:
            found = searched.notes.best[row].finding
            name = copy_id(item.text, item.choices, item.answer, grade.verdict, found.start, found.stop)
            leaks.append(Leak(row, name, deciders.verdict_on(name)))
            if leaks[-1].verdict is False:
                searched.grades[row] = grade._replace(verdict=REJECTED)
    return leaks


def leak_rows(
    leaks: Sequence[Leak], searched: Searched, items: Sequence[Item], matches: Mapping[int, Match]
) -> Iterator[Row]:
    """Their rows in `pairs`, each with its best source."""
    for row, name, verdict in leaks:
        grade, source = searched.grades[row], searched.notes.best[row].source(searched.extents)
        text = items[row].question if grade.part == "question" else items[row].text
        excerpt = matches[row].excerpt if row in matches else None
        yield (
            copy_row(name, verdict, text, grade.score, grade.documents) | source_columns(source, excerpt) | {"row": row}
        )


def count_overruled(leaks: Sequence[Leak], pairs: Sequence[Row], deciders: Deciders) -> dict[str, Overruled]:
    """For each benchmark, the items that a reviewer has made kept or flagged. `pairs` are all rows of that table."""
    verdicts = {leak.row: leak.verdict for leak in leaks}
    by_item = defaultdict(list)
    for pair in pairs:
        by_item[pair["benchmark"], pair["row"]].append((pair["pair"], pair["decision"] == ACCEPTED))
    counts: dict[str, Overruled] = defaultdict(Overruled)
    for (benchmark, row), decisions in by_item.items():
        if row in verdicts:
            counts[benchmark].rejected += verdicts[row] is False
        else:
            counts[benchmark].count(decisions, deciders)
    return counts
