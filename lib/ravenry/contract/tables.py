"""A result's table is declared once. That gives its schema, its place in the explorer, and how it is read back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from ravenry.corpus.stored_meta import META_TYPE
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import StoredTable

Row = dict[str, Any]
Kind = Literal["text", "name", "category", "flag", "count", "number", "share"]
"""`text` is prose, and a `name` is an id or a row number. A `category` has few values, and a `flag` is true or false:
both become filters. A `count` is a whole number, and a `share` is from 0 to 1. A list is shown with its values joined.
"""


TEXT, INTEGER, INT32, REAL, FLAG = pa.string(), pa.int64(), pa.int32(), pa.float64(), pa.bool_()
TEXTS = pa.list_(TEXT)


class Column(NamedTuple):
    type: pa.DataType
    title: str = ""
    """By default, its name in words."""
    kind: Kind | None = None
    """By default, the kind follows from the type."""
    help: str = ""
    labels: Mapping[Any, str] = {}
    """What to call a category's values, if not by themselves."""
    added: str | None = None
    """The version of ravenry that added it. Where an earlier one wrote the table, it is read as null."""
    name: str = ""
    meanings: Mapping[Any, str] = {}
    """What each of a category's values says, for a reader who does not know the audit."""
    show: Callable[[Any, Row], str] | None = None
    """Writes a value whose unit depends on the other listed columns of its row."""

    def named(self, name: str) -> Column:
        """The column as a table has it, with its title and kind filled in."""
        return self._replace(name=name, title=self.title or _in_words(name), kind=self.kind or _kind_of(self.type))


class Sources(NamedTuple):
    """Where a row says which documents of the corpus hold its text."""

    text: str | None = None
    """The column with the words that are found there. `a.b` is a field of a struct."""
    places: str | None = None
    """The column with a source or a list of them. By default, the row has `file`, `document` and `line` itself."""
    within: str | None = None
    """A column with a list of structs, each of which is read in place of the row."""
    around: str | None = None
    """The column that has those words with their surroundings."""
    label: str | None = None
    """The column that says what the run made of the place."""


class Review(NamedTuple):
    """A reviewer says yes or no to each row, and `flag` reads a CSV file of the columns `name` and `verdict`."""

    name: str
    """The column that names what is decided. Rows that agree in it have one verdict."""
    verdict: str
    """The column with the `yes` or `no` that the run was given."""
    question: str
    flag: str


class Table:
    """One of the folders under a result's `tables/`.

    Args:
        columns: In their stored order, each as a `Column` or as a type alone.
        title: By default, its name in words.
        about: What one row is, in a sentence.
        listed: The names of the columns that a list of its rows shows. By default, all that are plain.
        key: Rows that agree in these columns are the same item, and stand side by side, one for each `model`.
            `passage` stands for a text's prompt or id if it has one, as in `key_of`.
        details: The names of further columns that one item shows.
        order: The column that sorts the list at first. With a minus before it, the greatest value comes first.
        sources: Where a row says which documents of the corpus hold its text.
        parts: The tables with an item's own rows: those that agree in `model` and in what they have of `key`.
        traced: The column with the text that a reader may want to trace to the corpus.
        review: How a reviewer decides its rows.
    """

    def __init__(
        self,
        name: str,
        columns: Mapping[str, Column | pa.DataType],
        title: str = "",
        about: str = "",
        *,
        listed: str = "",
        key: Sequence[str] = (),
        details: str = "",
        order: str | None = None,
        sources: Sequence[Sources] = (),
        parts: Sequence[str] = (),
        traced: str | None = None,
        review: Review | None = None,
    ) -> None:
        self.name, self.title, self.about = name, title or _in_words(name), about
        self.columns = {name: _as_column(column).named(name) for name, column in columns.items()}
        self.schema = pa.schema({name: column.type for name, column in self.columns.items()})
        self.listed = [self.columns[name] for name in listed.split()]
        self.added = [name for name, column in self.columns.items() if column.added]
        self.key, self.order, self.sources, self.parts, self.traced = key, order, sources, parts, traced
        self.details, self.review = [self.columns[name] for name in details.split()], review

    def key_of(self, row: Row) -> list[str]:
        """The columns by which a row is the same item in another result, whatever the order of that one's input.

        As in `ravenry compare`, a text is known by its prompt; without one by its id; and only without both by its row.
        """
        key = [name for name in self.key if name in row]
        if "passage" not in key and "prompt" not in key:
            return key
        others = [name for name in key if name != "passage"]
        if (row.get("prompt") or "").strip():
            return others
        if row.get("id") is not None:
            return [*others, "id"]
        return [*key, "id"] if "id" in row else key

    def of(self, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
        return pa.Table.from_pylist(list(rows), self.schema)

    def stored(self, session: Session, folder: str) -> StoredTable:
        """The table in a result folder, with today's columns and types, whichever version wrote it."""
        return StoredTable.of_result(session, folder, self.name, declared=self.schema, added=self.added)

    def report_columns(self) -> dict[str, str]:
        """The names of the listed columns by their titles, as a report's `item_list` takes them."""
        return {column.title: column.name for column in self.listed}


def struct_of(columns: Mapping[str, Column | pa.DataType]) -> pa.DataType:
    return pa.struct({name: _as_column(column).type for name, column in columns.items()})


def _as_column(given: Column | pa.DataType) -> Column:
    return given if isinstance(given, Column) else Column(given)


def _in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _kind_of(type: pa.DataType) -> Kind:
    if pa.types.is_boolean(type):
        return "flag"
    if pa.types.is_integer(type):
        return "count"
    return "number" if pa.types.is_floating(type) else "text"


CATEGORY, NAME, SHARE = Column(TEXT, kind="category"), Column(TEXT, kind="name"), Column(REAL, kind="share")
PASSAGE = Column(INTEGER, kind="name", help="The row of the input, from 0.")
OWN_ID = Column(TEXT, kind="name", help="The id that the input gave it.", added="0.2.0")
SOURCE_META = Column(
    META_TYPE, "About the source", help="Its title, address, licence and other short fields.", added="0.2.0"
)
TEXT_META = Column(META_TYPE, "About the text", help="The short fields of its row in the input.", added="0.2.0")
GROUP = Column(TEXT, kind="name", help="The value of the field that --by names.")
STATUS = Column(TEXT, kind="category", help="Whether the model's reply arrived.")
REASONING = Column(TEXT, added="0.2.0")
INTERVAL = {"low": Column(REAL, "Interval from"), "high": Column(REAL, "Interval to")}
PASSAGE_KEY = {"model": CATEGORY, "passage": PASSAGE, "id": OWN_ID}

ALIGNMENT = Sources("source_text")
"""For a row with `ALIGNMENT_COLUMNS`. Its differences are shown too."""


OVERLAPS = (Sources("excerpt.match", "sources", around="excerpt.text"), Sources("text", "sources", within="spans"))
"""For a row with `OVERLAP_COLUMNS`."""
