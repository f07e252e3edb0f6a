"""Choosing a file's layout, given the columns that the user named for its benchmark."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.reading.fields import Record
from ravenry.contamination.reading.layouts import (
    USUAL,
    USUAL_COLUMNS,
    Layout,
    lone_layout,
    published_layouts,
    refuse_unknown_passages,
    usual_extras,
    usual_layout,
    with_usual_passages,
)
from ravenry.io.blocks import BadInput
from ravenry.io.columns import Wanted
from ravenry.io.fields import column_names, listed_columns, plain, value_at
from ravenry.runtime.config import unknown_name_message
from ravenry.runtime.errors import InputError

_SETTINGS = {
    "question": "column",
    "passage": "passage_column",
    "choices": "choices_column",
    "answer": "answer_column",
    "id": "item_id_column",
}
NAMED = "named columns"
_SAMPLED = 200


@dataclass(frozen=True)
class LayoutChoice:
    layouts: Sequence[Layout]
    """The user's own come first."""
    named: dict[str, tuple[str, ...]]
    """The columns that the user named, by the key of a layout that they replace."""

    @classmethod
    def of(
        cls, benchmark: str, benchmarks: Collection[str], layouts: Sequence[Layout], options: ContaminationOptions
    ) -> LayoutChoice:
        named = {key: _meant_for(benchmark, benchmarks, getattr(options, name)) for key, name in _SETTINGS.items()}
        if len(named["id"]) > 1:
            raise InputError(f"--item-id-column names {len(named['id'])} columns for {benchmark}. Give one.")
        return cls(layouts, {key: columns for key, columns in named.items() if columns})

    @property
    def wanted(self) -> Wanted:
        """The names by which a header is known."""
        known = [*USUAL_COLUMNS, *(path for layout in self.layouts if not layout.cells for path in layout.question)]
        return Wanted(usual=([plain(name) for name in self.named.get("question") or known],))

    def lacks_header(self, rows: list[list[str]]) -> bool:
        """Whether the rows are those of a known layout with no header, or the user named columns by their numbers."""
        if asked := self.named.get("question"):
            return all(name.isdecimal() for name in asked) and len(rows[0]) >= max(2, *map(int, asked))
        names_a_column = not self.wanted.names.isdisjoint(map(plain, rows[0][:1]))
        return not names_a_column and any(layout.fits_cells(rows) for layout in self.layouts)

    def is_record(self, value: Record) -> bool:
        if asked := self.named.get("question"):
            return all(value_at(value, path) is not None for path in asked)
        return bool(usual_layout([value])) or any(layout.fits([value]) for layout in self.layouts)

    def choose(self, records: list[Record], has_header: bool, is_delimited: bool) -> Layout:
        sample = records[:: len(records) // _SAMPLED + 1]
        if has_header:
            fitting = (self._completed(layout, sample) for layout in self.layouts if layout.fits(sample))
        else:
            rows = [list(record.values()) for record in records]
            fitting = (layout for layout in self.layouts if layout.fits_cells(rows))
        layout = next(fitting, None) or usual_layout(records)
        if layout and layout.name == USUAL and not {"question", "passage"} & self.named.keys():
            refuse_unknown_passages(self._with_named_columns(layout, records), sample)
        if layout is None and "question" in self.named:
            layout = Layout(question=self.named["question"], **usual_extras(column_names(records)))
        return self._with_named_columns(layout or lone_layout(records, is_delimited), records)

    @staticmethod
    def _completed(layout: Layout, records: list[Record]) -> Layout:
        """A layout of the user's own is taken as it stands."""
        return with_usual_passages(layout, records) if layout in published_layouts() else layout

    def _with_named_columns(self, layout: Layout, records: list[Record]) -> Layout:
        if not self.named:
            return layout
        items = [item for record in records for item in layout.items_of(record)]
        names = column_names(items)
        taken = {plain(path): path for paths in self.named.values() for path in paths}
        for key, path in taken.items():
            if key not in map(plain, names) and all(value_at(item, path) is None for item in items):
                raise BadInput(f"there is no column {path!r}", remedy=listed_columns(names))
        left = {
            key: tuple(path for path in getattr(layout, key) if plain(path) not in taken)
            for key in ("question", "passage", "choices", "answer")
        }
        changed = left | self.named | {"id": self.named.get("id", [layout.id])[0], "name": NAMED}
        if not changed["question"] and not layout.chat:
            raise BadInput("no column is left for the question", remedy=f"{listed_columns(names)} Give --column.")
        return layout.model_copy(update=changed)


def _meant_for(benchmark: str, benchmarks: Collection[str], given: Sequence[str]) -> tuple[str, ...]:
    """The columns given as `BENCHMARK=NAME` for this one, or else those given for all."""
    own, for_all = [], []
    for item in dict.fromkeys(given):
        name, is_named, column = item.partition("=")
        if is_named and name not in benchmarks:
            raise InputError(f"In the column {item!r}: {unknown_name_message(name, benchmarks, 'benchmark')}")
        if not is_named:
            for_all.append(item)
        elif name == benchmark:
            own.append(column)
    return tuple(own or for_all)
