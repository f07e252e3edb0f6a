"""The rows that go with an item: those of other models, its parts in other tables, and the item that it belongs to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ravenry.contract.tables import Row
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.selection import Selection
from ravenry.explorer.results.table import Table
from ravenry.runtime.errors import InputError

_MOST_BESIDE, _MOST_REPEATS = 11, 100_000


class Item(NamedTuple):
    result: str
    table: Table
    number: int
    values: Row

    @classmethod
    def at(cls, result: str, table: Table, number: int) -> Item:
        return cls(result, table, number, table.whole_rows([number])[0])

    @property
    def text(self) -> str | None:
        """The text whose sources were sought, if the table has one."""
        return self.values.get(self.table.declared.traced or "")


class Part(NamedTuple):
    table: Table
    shared: Row
    """The values that its rows have in common with the item."""

    @property
    def selection(self) -> Selection:
        return Selection.of_values(self.shared, self.table.order)


def parts_of(catalog: Catalog, item: Item) -> Iterator[Part]:
    for name in item.table.declared.parts:
        if name in catalog.folder(item.result).tables:
            table = catalog.table(item.result, name)
            yield Part(table, {own: item.values[own] for own in _link(item.table, table)})


def owner_of(catalog: Catalog, item: Item) -> Item | None:
    """The row of the first table that has the item's table among its parts."""
    for declared in catalog.folder(item.result).tables.values():
        if item.table.declared.name in declared.parts:
            table = catalog.table(item.result, declared.name)
            same = Selection.of_values({own: item.values[own] for own in _link(table, item.table)})
            total, numbers = table.select(same, 0, 1)
            return Item.at(item.result, table, numbers[0]) if total == 1 else None
    return None


def beside(catalog: Catalog, item: Item) -> tuple[list[Item], int]:
    """The same item for other models, here and in the command's other results; and how many more there are."""
    key = item.table.declared.key_of(item.values)
    if not key:
        return [], 0
    same = Selection.of_values({name: item.values[name] for name in key})
    turn = _turn_of(item, same)
    found = []
    for result, table in _tables_like(catalog, item, key):
        numbers = table.select(same, 0, _MOST_REPEATS).numbers
        if turn is not None:
            numbers = _same_turn(table, numbers, item, turn)
        found += [(result, table, own) for own in numbers if (result, own) != (item.result, item.number)]
    return [Item.at(*own) for own in found[:_MOST_BESIDE]], max(len(found) - _MOST_BESIDE, 0)


def _link(owner: Table, part: Table) -> list[str]:
    """The columns that tie a part to its item. The part's text is at most a piece of the item's."""
    names = [name for name in ("model", *owner.declared.key) if name != owner.declared.traced]
    return [name for name in names if owner.has(name) and part.has(name)]


def _tables_like(catalog: Catalog, item: Item, key: Sequence[str]) -> Iterator[tuple[str, Table]]:
    """Another result that cannot be read says so on its own card, and does not keep this item from opening."""
    yield item.result, item.table
    for other in catalog.like(catalog.folder(item.result)):
        with suppress(InputError, OSError):
            table = catalog.table(other.name, item.table.declared.name)
            if all(map(table.has, key)):
                yield other.name, table


def _turn_of(item: Item, same: Selection) -> int | None:
    """For a model's text, how many earlier ones of that model have the same prompt or id."""
    if "passage" not in item.table.declared.key:
        return None
    rows = _texts(item.table, item.table.select(same, 0, _MOST_REPEATS).numbers)
    own = {row["passage"] for row in rows if row.get("model") == item.values.get("model")}
    return sum(passage < item.values["passage"] for passage in own)


def _same_turn(table: Table, numbers: list[int], item: Item, turn: int) -> list[int]:
    """A prompt may be asked several times. Then each model's text is the one with the same id, or else in that turn."""
    rows = _texts(table, numbers)
    passages: dict[str | None, set[int]] = defaultdict(set)
    for row in rows:
        passages[row.get("model")].add(row["passage"])
    chosen = {model: sorted(own)[turn] for model, own in passages.items() if turn < len(own)}
    with_id: dict[str | None, set[int]] = defaultdict(set)
    for row in rows:
        if row.get("id") is not None and row["id"] == item.values.get("id"):
            with_id[row.get("model")].add(row["passage"])
    chosen |= {model: min(own) for model, own in with_id.items() if len(own) == 1}
    return [own for own, row in zip(numbers, rows, strict=True) if row["passage"] == chosen.get(row.get("model"))]


def _texts(table: Table, numbers: Sequence[int]) -> list[Row]:
    return table.rows.take(numbers, list(filter(table.has, ("model", "passage", "id")))).to_pylist()
