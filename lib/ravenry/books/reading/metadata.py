"""A book's metadata: from the head of its file, or from a table with a row per book.

The table has `book_id`, and adds or overrides fields such as `title` and `first_sentence`. A column `file` assigns the
id to a file. A list such as `characters`, in brackets or with `;` or `|` between its items, gives the fields
`characters0`, `characters1` and so on.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from ravenry.io.cells import items
from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from ravenry.io.passages import read_rows
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session

Metadata = dict[str, str]
_USUAL = ("file", "title", "author", "corpus", "first_sentence", "last_sentence", "characters")


def flattened(values: Mapping[str, Any]) -> Metadata:
    """A list `name` becomes `name0`, `name1` and so on. Empty values are left out."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= {f"{name}{at}": item for at, item in enumerate(value)} if isinstance(value, list) else {name: value}
    return {name: str(value) for name, value in flat.items() if value is not None and str(value).strip()}


def read_metadata(session: Session, location: str, fields: Collection[str], encoding: Encoding) -> dict[str, Metadata]:
    """The usual columns and `fields`, by book id. For a field `name0`, a column `name` is read as a list."""
    lists = {"characters", *(re.sub(r"\d+$", "", field) for field in fields if field[-1].isdigit())}
    columns = tuple(dict.fromkeys((*_USUAL, *sorted({*fields, *lists}))))
    wanted = Wanted(text_flag="the header book_id", usual=(("book_id",), ("id",)), never=columns, extras=columns)
    rows = read_rows(session, location, "metadata table", wanted, encoding=encoding)
    if not rows.texts:
        raise InputError(f"The metadata table {location} has no rows.")
    books: dict[str, Metadata] = {}
    for row, id in enumerate(text.strip() for text in rows.texts):
        if id in books:
            raise InputError(f"{location} has more than one row for the book {id}.")
        cells = {name: cell.strip() for name, values in rows.extras.items() if (cell := values[row])}
        books[id] = flattened({name: items(cell) if name in lists else cell for name, cell in cells.items()})
    return books
