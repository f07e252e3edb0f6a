"""Telling whether the inputs of a step have changed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from ravenry.io.listing import list_inputs
from ravenry.io.passages import split_name
from ravenry.io.walk import INDEX_FILE
from ravenry.runtime.config import input_mark, one_or_many
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.results import read_run
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session


def input_locations(config: BaseModel) -> Iterator[str]:
    """The inputs that a command's settings name."""
    for name, field in type(config).model_fields.items():
        mark, value = input_mark(field), getattr(config, name)
        if mark is None or not value:
            continue
        for item in one_or_many(value):
            if mark.form == "path":
                yield item
            elif mark.form == "NAME=path":
                yield split_name(item)[1]
            elif item.startswith("hf:") and os.path.exists(os.path.expanduser(folder := item.removeprefix("hf:"))):
                yield folder


def stamp_of(session: Session, location: str) -> Any:
    """What changes when the input does. It must exist. None for a catalog table, whose state is not known."""
    store = file_system(session, location)
    if store.exists(manifest := f"{location.rstrip('/')}/{INDEX_FILE}"):
        return work_key(store.cat_file(manifest).decode())
    if record := read_run(session, location):
        return work_key(record)
    listing = list_inputs(session, [location], "input", all_text=True)
    if any(table.in_catalog for table in listing.tables):
        return None
    return work_key(listing.files, [_last_commit(session, table.name) for table in listing.tables])


def _last_commit(session: Session, table: str) -> str:
    """The latest entry of a Delta table's log. It holds the time, so a table that was made anew differs too."""
    store, log = file_system(session, table), f"{table}/_delta_log"
    name = max((name for name in store.names(log) if re.fullmatch(r"\d+\.json", name)), default=None)
    return work_key(name, name and store.cat_file(f"{log}/{name}").decode(errors="replace"))
