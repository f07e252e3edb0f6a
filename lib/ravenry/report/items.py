"""A list of items that the page's reader can search, sort and export. `templates/items.html` shows it.

A search finds the items that have all its words, whatever their case and accents. Items with no value sort last. An
export has every item that matches, and each of its cells ends after 2,000 characters. Printing shows the items that the
screen shows. Without JavaScript, a list shows all its items and has no tools.

A list holds at most 1,000 items, and says how many it leaves out. Those of `trace` and `contamination` hold 5,000 for
each model or benchmark, an audit's items in a joint report 500, and passages of other books 100 for each model.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from markupsafe import Markup

from ravenry.report import numbers
from ravenry.report.spreadsheets import rows_as_csv

MOST_ITEMS = 1000
"""In one list, unless it says otherwise. A page of many such lists must still open in a browser."""
LONGEST_CELL = 2000
"""Characters in a cell of the exported file."""
_LONGEST_SHOWN = 300
_PROSE = 28
"""A column with a longer text than this is given room for sentences."""

Key = str | Callable[[Any], Any]
"""A dotted path into a row, in which a number is an entry of a list; or a macro of the row."""
ColumnSpec = Key | tuple[Key, Key]
"""A column's value; or that and how to show it, as `percent`, `decimal` or a macro of the row."""
_Row = TypeVar("_Row")


@dataclass
class Column:
    title: str
    values: list[Any]
    shown_by: Key | None

    @property
    def kind(self) -> str:
        given = [value for value in self.values if value is not None]
        if all(isinstance(value, Real) for value in given):
            return "figure"
        return "prose" if max(len(str(value)) for value in given) > _PROSE else "words"

    def ranks(self) -> list[str]:
        """Each value's place in ascending order. A missing value has none."""
        order: Any = float if self.kind == "figure" else lambda value: (str(value).casefold(), str(value))
        places = {value: str(place) for place, value in enumerate(sorted(set(self.values) - {None}, key=order))}
        return [places.get(value, "") for value in self.values]

    def show(self, row: Any, value: Any) -> str:
        if callable(self.shown_by):
            return self.shown_by(row)
        if self.shown_by or value is None:
            return getattr(numbers, self.shown_by or "decimal")(value)
        if isinstance(value, Real):
            return f"{value:,}" if isinstance(value, Integral) else numbers.decimal(float(value))
        return _clipped(value, _LONGEST_SHOWN)


class Item(NamedTuple):
    row: Any
    values: Sequence[Any]
    csv: str
    ranks: str


class ItemList:
    """The first `most` of `rows`, which are in the stated `order`, out of a `total` that the table `whole` holds.

    `columns` maps each title to its value. Those that no row has a value for are left out.
    """

    def __init__(
        self,
        rows: Sequence[Any],
        columns: Mapping[str, ColumnSpec],
        noun: str,
        *,
        whole: str,
        order: str,
        total: int | None = None,
        most: int = MOST_ITEMS,
    ) -> None:
        self.noun, self.whole, self.order = noun, whole, order
        self.total = len(rows) if total is None else total
        rows = rows[:most]
        self.columns = []
        for title, spec in columns.items():
            key, shown_by = spec if isinstance(spec, tuple) else (spec, None)
            values = [_plain(key(row) if callable(key) else _follow(row, key)) for row in rows]
            if any(value is not None for value in values):
                self.columns.append(Column(title, values, shown_by))
        by_row = list(zip(*(column.values for column in self.columns), strict=True))
        ranks = zip(*(column.ranks() for column in self.columns), strict=True)
        self.items = [
            Item(row, values, _csv_line(values), ",".join(own))
            for row, values, own in zip(rows, by_row, ranks, strict=True)
        ]
        self.header = _csv_line([column.title for column in self.columns])
        self.cut_at = LONGEST_CELL if any(map(_is_too_long, chain.from_iterable(by_row))) else None


def in_turn(groups: Iterable[Sequence[_Row]]) -> list[_Row]:
    """The first of each group, then the second of each, and so on. Any start of it is fair to all groups."""
    return [row for row in chain.from_iterable(zip_longest(*groups)) if row is not None]


def spread(table: pa.Table) -> list[dict[str, Any]]:
    """As many rows as a list holds, at even steps through the table."""
    places = np.linspace(0, len(table) - 1, min(len(table), MOST_ITEMS)).astype(int)
    return [table.slice(place, 1).to_pylist()[0] for place in places]  # `take` would first copy the whole table


def _follow(value: Any, path: str) -> Any:
    for step in path.split("."):
        if value is None:
            break
        if step.isdigit():
            value = value[int(step)]
        else:
            value = value[step] if isinstance(value, Mapping) else getattr(value, step)
    return value


def _plain(value: Any) -> Any:
    """A number, a text or None."""
    if isinstance(value, Markup):
        value = value.striptags()
    elif isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    return None if value == "" or (isinstance(value, float) and math.isnan(value)) else value


def _is_too_long(value: Any) -> bool:
    return isinstance(value, str) and len(value) > LONGEST_CELL


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} [{numbers.counted(len(text) - most, 'more character')}]"


def _csv_line(values: Sequence[Any]) -> str:
    cells = [_clipped(value, LONGEST_CELL) if _is_too_long(value) else value for value in values]
    return rows_as_csv([cells]).removesuffix("\r\n")
