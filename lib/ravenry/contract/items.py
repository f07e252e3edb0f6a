"""How a command's tables are shown to people, so that the explorer need not know any audit."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

Kind = Literal["text", "name", "category", "flag", "count", "number", "share"]
"""`text` is prose, and a `name` is an id or a row number. A `category` has few values, and a `flag` is true or false:
both become filters. A `count` is a whole number, and a `share` is from 0 to 1. A list is shown with its values joined.
"""


class Column(NamedTuple):
    name: str
    """One that a stored table lacks is left out, so results of earlier versions still open."""
    title: str
    kind: Kind
    help: str = ""
    labels: Mapping[Any, str] = {}
    """What to call a category's values, if not by themselves."""


class Sources(NamedTuple):
    """Where a row says which documents of the corpus hold its text."""

    text: str | None = None
    """The column with the words that are found there. `a.b` is a field of a struct."""
    places: str | None = None
    """The column with a source or a list of them. By default, the row has `file`, `document` and `line` itself."""
    within: str | None = None
    """A column with a list of structs, each of which is read in place of the row."""


class ItemTable(NamedTuple):
    name: str
    """Its folder under `tables/`."""
    title: str
    about: str
    """What one row is, in a sentence."""
    columns: Sequence[Column]
    """Those of the list. An item's own page and the export have all the others too."""
    key: Sequence[str] = ()
    """Rows that agree in these columns are the same item, and stand side by side, one for each `model`."""
    order: str | None = None
    """The column that sorts the list at first. With a minus before it, the greatest value comes first."""
    sources: Sequence[Sources] = ()
    parts: Sequence[str] = ()
    """Tables with an item's own rows: those that agree in `model` and in what they have of `key`."""
    traced: str | None = None
    """The column with the text that a reader may want to trace to the corpus."""


MODEL = Column("model", "Model", "category")
PASSAGE = Column("passage", "Passage", "name", "The row of the input, from 0.")
OWN_ID = Column("id", "Id", "name", "The id that the input gave it.")
PROMPT = Column("prompt", "Prompt", "text")
DOCUMENT = Column("document", "Document", "name")
FILE = Column("file", "File", "name")
SOURCE_META = Column("meta", "About the source", "text", "Its title, address, licence and other short fields.")
TEXT_META = Column("meta", "About the text", "text", "The short fields of its row in the input.")
GROUP = Column("group", "Group", "name", "The value of the field that --by names.")
STATUS = Column("status", "Status", "category", "Whether the model's reply arrived.")

ALIGNMENT = Sources("source_text")
"""For a row with `ALIGNMENT_COLUMNS`. Its differences are shown too."""
OVERLAPS = (Sources("excerpt.match", "sources"), Sources("text", "sources", within="spans"))
"""For a row with `OVERLAP_COLUMNS`."""
