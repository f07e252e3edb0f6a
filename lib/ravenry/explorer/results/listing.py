"""A selection of rows: a page of the list, or CSV with every column and every value in full."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from ravenry.contract.tables import Column, Row
from ravenry.explorer.results.columns import as_json, shown
from ravenry.explorer.results.keys import key_of
from ravenry.explorer.results.selection import Selection, filter_text
from ravenry.explorer.results.table import Table
from ravenry.report.spreadsheets import rows_as_csv
from ravenry.runtime.errors import InputError
from ravenry.runtime.rows import rows_of

_LONGEST_CELL, _BEFORE_MATCH = 200, 60
_CUT_FIRST_WORD, _CUT_LAST_WORD = re.compile(r"\A(\S{0,20}\s)?"), re.compile(r"(\s\S{0,20})?\Z")
_READ_BYTES, _SENT_BYTES = 1 << 24, 1 << 18
_UTF8_MARK = "\ufeff"
"""Without it, Excel assumes a local encoding."""


def page_of(table: Table, selection: Selection, skip: int, limit: int) -> Row:
    total, numbers = table.select(selection, skip, limit)
    return {
        "total": total,
        "size": table.rows.size,
        "sort": selection.sort,
        "columns": [_describe_column(table, column) for column in table.columns],
        "rows": _listed_rows(table, numbers, selection.patterns),
        "patterns": selection.patterns,
        "review": table.declared.review and table.declared.review._asdict(),
    }


def review_of(table: Table, selection: Selection) -> Row:
    """The distinct `names` of what a reviewer decides in these rows, and all the `verdicts` that the run was given."""
    review = table.declared.review
    if review is None:
        raise InputError(f"The table {table.declared.name} has nothing that a reviewer decides.")
    selected = table.select(selection, 0, table.rows.size).numbers
    names = table.rows.take(selected, [review.name])[0].unique().to_pylist()
    given = rows_of(table.rows.scan([review.name, review.verdict]))
    return {"review": review._asdict(), "names": names, "verdicts": {name: said for name, said in given if said}}


def _listed_rows(table: Table, numbers: Sequence[int], patterns: Sequence[str]) -> list[Row]:
    review = table.declared.review
    rows = table.rows.take(numbers, list({*(column.name for column in table.columns), *table.plain})).to_pylist()
    listed = []
    for number, row in zip(numbers, rows, strict=True):
        cells = [_shortened(shown(row[own.name], own, row), "|".join(patterns)) for own in table.columns]
        decided = {"name": row[review.name], "verdict": row[review.verdict]} if review else {}
        listed.append({"row": number, "key": key_of(table, row), "cells": cells, **decided})
    return listed


def _describe_column(table: Table, column: Column) -> Row:
    described: dict[str, Any] = {"name": column.name, "title": column.title, "kind": column.kind, "help": column.help}
    described["has_one_unit"] = column.show is None
    if column.name in table.choices:
        choices: dict[str, Row] = {}
        for value, rows in table.choices[column.name]:
            text = filter_text(value)  # null and the empty text are one choice
            choice = {"value": text, "label": shown(value, column), "meaning": column.meanings.get(value), "rows": 0}
            choices.setdefault(text, choice)["rows"] += rows
        described["choices"] = list(choices.values())
    return described


def _shortened(text: str, pattern: str) -> str:
    """The start of a long text, or the part with what was searched for."""
    if len(text) <= _LONGEST_CELL:
        return text
    found = re.search(pattern, text, re.IGNORECASE)
    start = max(0, found.start() - _BEFORE_MATCH) if found and found.end() > _LONGEST_CELL else 0
    part = text[start : start + _LONGEST_CELL]
    if start > 0:
        part = _CUT_FIRST_WORD.sub("…", part)
    return _CUT_LAST_WORD.sub("…", part, count=1) if start + _LONGEST_CELL < len(text) else part


def csv_of(table: Table, selection: Selection) -> Iterator[str]:
    """A bad selection is refused now, before any line is sent."""
    return _lines(table, selection, table.select(selection, 0, 0).total)


def _lines(table: Table, selection: Selection, total: int) -> Iterator[str]:
    columns = table.rows.schema.names
    row_bytes = 1 + table.rows.bytes_in_memory // max(table.rows.size, 1)
    read_at_once, sent_at_once = (1 + size // row_bytes for size in (_READ_BYTES, _SENT_BYTES))
    yield _UTF8_MARK + rows_as_csv([columns])
    for skip in range(0, total, read_at_once):
        rows = table.rows.take(table.select(selection, skip, read_at_once).numbers, columns)
        for batch in rows.to_batches(sent_at_once):
            yield rows_as_csv((list(map(_cell, row, batch.schema.types)) for row in rows_of([batch])), quote_text=True)


def _cell(value: Any, kind: pa.DataType) -> Any:
    if value is not None and pa.types.is_map(kind):
        value = dict(value)
    return as_json(value) if isinstance(value, list | dict) else value
