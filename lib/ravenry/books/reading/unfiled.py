"""Answers that are not filed by book, in any format that holds generations."""

from __future__ import annotations

import os

from ravenry.books.config import MatchOptions
from ravenry.io.blocks import Faults
from ravenry.io.fields import plain
from ravenry.io.listing import Listing
from ravenry.io.passages import first_rows
from ravenry.io.rows import Fields, open_rows
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session


def holds_generations(session: Session, location: str, listing: Listing, options: MatchOptions) -> bool:
    """Whether it is a file or a table that lacks this audit's columns. A folder is looked at only with `--unfiled`."""
    if not listing.files:
        return bool(listing.tables)
    path = listing.files[0].path
    if not options.unfiled and os.path.basename(path) != os.path.basename(location):
        return False
    columns = _columns(session, path, options)
    return not ({"prompt_id", "output"} <= columns or "book_id" in columns)


def _columns(session: Session, path: str, options: MatchOptions) -> set[str]:
    reading = Fields.named(["prompt_id", "book_id"]).reading(options.encoding_of_passages, "either")
    try:
        with open_rows(session, path, reading, Faults(True)) as source:
            rows = [row.values for row in first_rows(source) if isinstance(row.values, dict)]
            return {plain(name) for row in [source.columns or (), *rows] for name in row}
    except InputError:  # if the file is damaged, its reader says so
        return set()
