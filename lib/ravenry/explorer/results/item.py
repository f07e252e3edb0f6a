"""One item: its row beside those of the other models, its own rows in other tables, and its sources."""

from __future__ import annotations

from collections.abc import Iterator

from ravenry.contract.tables import Column, Row
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.columns import column_for, shown
from ravenry.explorer.results.keys import key_of
from ravenry.explorer.results.listing import page_of
from ravenry.explorer.results.related import Item, Part, beside, owner_of, parts_of
from ravenry.explorer.results.selection import Selection, filter_text
from ravenry.explorer.results.sources import copies_in, describe_sources, sources_of
from ravenry.explorer.results.table import Table
from ravenry.indexing.reader import Index

_MOST_PART_ROWS, _MOST_SOURCE_ROWS = 10, 500


def describe_item(catalog: Catalog, index: Index | None, result: str, name: str, number: int) -> Row:
    table = catalog.table(result, name)
    item = Item.at(result, table, number)
    parts, owner = list(parts_of(catalog, item)), owner_of(catalog, item)
    columns = _columns(table)
    visible = {column.name for column in columns}
    others = [column_for(field)._replace(kind="name") for field in table.rows.schema if field.name not in visible]
    alongside, left_out = beside(catalog, item)
    sources = _sources(catalog, item)
    owners_sources = _sources(catalog, owner) if owner else []
    return {
        **_describe_table(table),
        "values": item.values,
        "key": [name for name in table.declared.key_of(item.values) if name in visible],
        "side_by_side": [
            _side(item, columns, sources),
            *(_side(own, columns, _sources(catalog, own)) for own in alongside),
        ],
        "more_side_by_side": left_out,
        "other_fields": {own.name: text for own in others if (text := shown(item.values[own.name], own))},
        "owner": owner and _describe_table(owner.table) | _side(owner, _columns(owner.table), owners_sources),
        "parts": [_describe_part(part) for part in parts],
        "has_sources": any(own.declared.sources for own in (table, *(part.table for part in parts))),
        **describe_sources(sources, index, item.text or (owner and owner.text), owners_sources),
    }


def _columns(table: Table) -> list[Column]:
    return [*table.columns, *(own for own in table.declared.details if table.has(own.name))]


def _describe_table(table: Table) -> Row:
    columns = [{"name": own.name, "title": own.title, "kind": own.kind, "help": own.help} for own in _columns(table)]
    declared = table.declared
    review = declared.review and declared.review._asdict()
    return {
        "table": declared.name,
        "title": declared.title,
        "columns": columns,
        "traced": declared.traced,
        "review": review,
    }


def _side(item: Item, columns: list[Column], sources: list[Row]) -> Row:
    values = item.values
    return {
        "result": item.result,
        "row": item.number,
        "key": key_of(item.table, values),
        "model": values.get("model"),
        "cells": [shown(values.get(own.name), own, values) for own in columns],
        "lists": {own.name: values[own.name] for own in columns if _is_list_of_texts(values.get(own.name))},
        "meanings": {own.name: own.meanings.get(values.get(own.name)) for own in columns if own.meanings},
        "copies": copies_in(sources, item.text),
    }


def _is_list_of_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(own, str) for own in value)


def _describe_part(part: Part) -> Row:
    declared = part.table.declared
    described = {
        "table": declared.name,
        "title": declared.title,
        "filters": {f"is.{name}": filter_text(value) for name, value in part.shared.items()},
    }
    return described | page_of(part.table, part.selection, 0, _MOST_PART_ROWS)


def _sources(catalog: Catalog, item: Item) -> list[Row]:
    """Those of the row and of its parts. A reviewer's verdict holds for several rows, so each has the places of all."""
    review = item.table.declared.review
    if review:
        return list(_sources_in(item.table, Selection.of_values({review.name: item.values[review.name]})))
    own = sources_of(item.values, item.table.declared)
    return [*own, *(source for part in parts_of(catalog, item) for source in _sources_in(part.table, part.selection))]


def _sources_in(table: Table, selection: Selection) -> Iterator[Row]:
    for row in table.whole_rows(table.select(selection, 0, _MOST_SOURCE_ROWS).numbers):
        yield from sources_of(row, table.declared)
