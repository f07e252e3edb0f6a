"""Reading the small side on the driver: prompts, generations and other lists of texts."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ravenry.io import files
from ravenry.io.arrow_records import checked_records
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.columns import TEXT_NAMES, Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.io.frames import choose_columns, open_table
from ravenry.io.listing import list_inputs
from ravenry.io.whole_files import opened
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected
from ravenry.runtime.session import Session
from ravenry.runtime.storage import local_path

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_GENERATION_NAMES = ("generation", "generations", "generated_text", "completion", "continuation", "output", "response")
PROMPT_NAMES = ("prompt", "prompts")
_ORDER = "passage"

GENERATIONS = Wanted(
    text_flag="--generation-column",
    usual=(_GENERATION_NAMES, TEXT_NAMES[:1], TEXT_NAMES[1:]),
    never=PROMPT_NAMES,
)
PROMPTS = Wanted(
    text_flag="--prompt-column", usual=(PROMPT_NAMES, TEXT_NAMES[:1], TEXT_NAMES[1:]), never=_GENERATION_NAMES
)


@dataclass
class Rows:
    """Texts in order, with whichever of the wanted extra columns the input has."""

    texts: list[str] = field(default_factory=list)
    extras: dict[str, list[str | None]] = field(default_factory=dict)

    def add(self, block: Records) -> None:
        for name in {*self.extras, *block.extras}:
            values = self.extras.setdefault(name, [None] * len(self.texts))
            values += block.extras.get(name, [None] * len(block.texts))
        self.texts += block.texts.to_pylist()

    def fingerprint(self) -> dict[str, Any]:
        """The number of rows and a digest of their texts, which does not depend on the file's format."""
        digest = hashlib.sha256()
        for text in self.texts:
            data = text.encode(errors="surrogatepass")
            digest.update(len(data).to_bytes(8, "little") + data)
        return {"rows": len(self.texts), "sha256": digest.hexdigest()}


def split_name(item: str) -> tuple[str | None, str]:
    """`NAME=FILE` or `FILE`. A path that exists is never split, whatever it holds."""
    name, _, location = item.partition("=")
    if not name or not location or ":/" in name or os.path.exists(local_path(item)):
        return None, item
    # A slash may belong to a model's name, as in org/model=FILE, or to a path with a folder such as day=1.
    if (
        "/" in name
        and os.path.isdir(local_path(os.path.dirname(name) or "/"))
        and not os.path.exists(local_path(location))
    ):
        return None, item
    return name, location


def file_stem(location: str) -> str:
    """A file's name without its format and compression suffixes."""
    stem, suffix = os.path.splitext(os.path.basename(location.rstrip("/")))
    return os.path.splitext(stem)[0] if suffix.lower() in files.COMPRESSIONS else stem


def read_rows(
    session: Session,
    location: str,
    what: str,
    wanted: Wanted,
    format: str | None = None,
    format_flag: str = "--passage-format",
    encoding: Encoding = UTF8,
) -> Rows:
    """A row per line or record of a file, folder, glob or table. Nothing is skipped, since rows pair up by number.

    Rows come in the order of a `passage` column if there is one; otherwise in order of file and position.
    """
    listing = list_inputs(session, [location], what)
    if listing.tables:
        if listing.files or len(listing.tables) > 1:
            raise InputError(f"The {what} {location} holds more than one table. Name one of them.")
        return collect_rows(open_table(session.get(), listing.tables[0]), location, wanted)
    wanted = replace(wanted, extras=(*wanted.extras, _ORDER))
    reading = files.Reading(wanted, format, format_flag, line_documents=True, passages=True, encoding=encoding)
    rows = Rows()
    for file in listing.files:
        with opened(session, file.path) as stream:
            for block in files.read(file.path, stream, reading, Faults()):
                assert isinstance(block, Records)
                rows.add(block)
    return _in_order(rows)


def collect_rows(frame: DataFrame, name: str, wanted: Wanted) -> Rows:
    """The rows of a DataFrame: in the order of its `passage` column, or else of its id column, or else as they come."""
    columns, by_name = choose_columns(frame, name, replace(wanted, extras=(*wanted.extras, _ORDER)))
    *extras, order = columns.extras
    if key := order or columns.id:
        number = by_name[key].cast("string").try_cast("long")  # or else "10" would come before "2"
        frame = frame.orderBy(number, by_name[key], by_name[columns.text])
    present = {extra: column for extra, column in zip(wanted.extras, extras, strict=True) if column}
    chosen = [by_name[column].cast("string").alias(f"extra_{extra}") for extra, column in present.items()]
    table = collected(frame.select(by_name[columns.text].cast("binary").alias("text"), *chosen))
    more = {extra: table[f"extra_{extra}"].combine_chunks() for extra in present}
    rows = Rows()
    try:
        for block in checked_records(table["text"].combine_chunks(), None, np.arange(len(table)), more, Faults()):
            rows.add(block)
    except BadInput as fault:
        raise fault.explained(name, offer_skip=False) from None
    return _in_order(rows)


def _in_order(rows: Rows) -> Rows:
    keys = rows.extras.pop(_ORDER, [])
    order = list(range(len(rows.texts)))
    if keys and all(key and key.strip().isdecimal() for key in keys):
        order.sort(key=lambda row: int(keys[row] or 0))
    extras = {name: values for name, values in rows.extras.items() if any(value is not None for value in values)}
    return Rows(
        [rows.texts[row] for row in order], {name: [values[row] for row in order] for name, values in extras.items()}
    )
