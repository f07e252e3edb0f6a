"""One item: its row beside those of the other models, its own rows in other tables, and its sources."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ravenry.contract.tables import Row
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.columns import column_for, shown
from ravenry.explorer.results.listing import page_of
from ravenry.explorer.results.selection import Selection, filter_text
from ravenry.explorer.results.sources import copies_in, describe_sources, sources_of
from ravenry.explorer.results.table import Table
from ravenry.indexing.reader import Index

_MOST_BESIDE, _MOST_PART_ROWS, _MOST_SOURCE_ROWS = 11, 10, 500


class _Item(NamedTuple):
    result: str
    table: Table
    number: int
    values: Row


class _Part(NamedTuple):
    table: Table
    selection: Selection


def describe_item(catalog: Catalog, index: Index | None, result: str, name: str, number: int) -> Row:
    table = catalog.table(result, name)
    item = _Item(result, table, number, table.whole_rows([number])[0])
    parts, declared = list(_parts(catalog, item)), table.declared
    listed = {column.name for column in table.columns}
    others = [column_for(field)._replace(kind="name") for field in table.rows.schema if field.name not in listed]
    beside, left_out = _beside(catalog, item)
    return {
        "title": declared.title,
        "columns": [
            {"name": own.name, "title": own.title, "kind": own.kind, "help": own.help} for own in table.columns
        ],
        "key": list(declared.key),
        "traced": declared.traced,
        "values": item.values,
        "side_by_side": [_side(catalog, own, table) for own in (item, *beside)],
        "more_side_by_side": left_out,
        "other_fields": {own.name: text for own in others if (text := shown(item.values[own.name], own))},
        "parts": [_describe_part(part) for part in parts],
        "has_sources": any(own.declared.sources for own in (table, *(part.table for part in parts))),
        **describe_sources(list(_sources(item, parts)), index),
    }


def _side(catalog: Catalog, item: _Item, table: Table) -> Row:
    return {
        "result": item.result,
        "row": item.number,
        "model": item.values.get("model"),
        "cells": [shown(item.values.get(column.name), column) for column in table.columns],
        "copies": copies_in(_sources(item, _parts(catalog, item))),
    }


def _beside(catalog: Catalog, item: _Item) -> tuple[list[_Item], int]:
    """The same item for other models, here and in the command's other results; and how many more there are."""
    declared, folder = item.table.declared, catalog.folder(item.result)
    key = [name for name in declared.key if item.table.has(name)]
    if not key:
        return [], 0
    same, found, total = Selection.of_values({name: item.values[name] for name in key}), [], 0
    for other in (folder, *catalog.like(folder)):
        if declared.name in other.tables and all(map((table := catalog.table(other.name, declared.name)).has, key)):
            selected = table.select(same, 0, _MOST_BESIDE + 1)
            rows = zip(selected.numbers, table.whole_rows(selected.numbers), strict=True)
            found += [_Item(other.name, table, number, values) for number, values in rows]
            total += selected.total
    beside = [own for own in found if (own.result, own.number) != (item.result, item.number)][:_MOST_BESIDE]
    return beside, total - 1 - len(beside)


def _parts(catalog: Catalog, item: _Item) -> Iterator[_Part]:
    declared = item.table.declared
    for name in declared.parts:
        if name in catalog.folder(item.result).tables:
            table = catalog.table(item.result, name)
            key = [own for own in ("model", *declared.key) if table.has(own) and item.table.has(own)]
            yield _Part(table, Selection.of_values({own: item.values[own] for own in key}, table.order))


def _describe_part(part: _Part) -> Row:
    filters = {f"is.{own.column}": filter_text(own.value) for own in part.selection.filters}
    described = {"table": part.table.declared.name, "title": part.table.declared.title, "filters": filters}
    return described | page_of(part.table, part.selection, 0, _MOST_PART_ROWS)


def _sources(item: _Item, parts: Iterable[_Part]) -> Iterator[Row]:
    yield from sources_of(item.values, item.table.declared.sources)
    for table, selection in parts:
        for row in table.whole_rows(table.select(selection, 0, _MOST_SOURCE_ROWS).numbers):
            yield from sources_of(row, table.declared.sources)
