"""What the commands that give totals `--by` a field have in common.

Documents that lack the field are the group null, which is shown as "(none)". What is in several groups counts in each,
so the groups can add up to more than the total. `--by file` needs no metadata.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ravenry.report.numbers import number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.record import Run

NO_GROUP = "(none)"
"""What people see for the documents that lack the field."""
_PRINTED_GROUPS = 10


def doubt_field(by: str, groups: Iterable[str | None], run: Run) -> None:
    """Only the documents with a match are looked at, so a field that none of them has may or may not be misspelled."""
    if set(groups) == {None}:
        run.warn(f"No source that was found has a field {by!r}, so all are in one group. Check --by against `meta`.")


def print_groups(title: str, rows: Sequence[Mapping[str, Any]], columns: Mapping[str, str]) -> None:
    """The first of some rows of a table `groups`. `columns` has the counts to show, by their titles."""
    shown = [[row["group"] or NO_GROUP, *(number(row[name]) for name in columns.values())] for row in rows]
    if shown:
        print_table((title, *columns), shown[:_PRINTED_GROUPS])
    if len(shown) > _PRINTED_GROUPS:
        print_line(f"The table groups has all {number(len(shown))}.")
