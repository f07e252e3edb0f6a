"""Answers that are not filed by book, in any format that holds generations."""

from __future__ import annotations

import os

from ravenry.books.config import MatchOptions
from ravenry.books.reading.sources import read_blocks
from ravenry.io.blocks import Faults, Records
from ravenry.io.columns import Wanted
from ravenry.io.files import Reading
from ravenry.io.listing import Listing
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session


def holds_generations(session: Session, location: str, listing: Listing, options: MatchOptions) -> bool:
    """Whether it is a file or a table that lacks this audit's columns. A folder is looked at only with `--unfiled`."""
    if not listing.files:
        return bool(listing.tables)
    path = listing.files[0].path
    if not options.unfiled and os.path.basename(path) != os.path.basename(location):
        return False
    return not any(_has_columns(session, path, options, *names) for names in (["prompt_id", "output"], ["book_id"]))


def _has_columns(session: Session, path: str, options: MatchOptions, first: str, *others: str) -> bool:
    reading = Reading(Wanted(first, extras=others), encoding=options.encoding_of_passages)
    try:
        block = next(read_blocks(session, path, reading, Faults(True)), None)
    except InputError:  # if the file is damaged, its reader says so
        return False
    return isinstance(block, Records) and all(name in block.extras for name in others)
