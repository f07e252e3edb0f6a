"""What a function may be given as its texts or its corpus: locations, a Spark DataFrame, or rows in memory.

Rows in memory are a pandas DataFrame, an Arrow table, or a list of dicts or strings. As a corpus, strings are locations
unless each is plainly a sentence. A pandas index that has a name, or holds labels, counts as a column.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Union

import pyarrow as pa

from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from ravenry.io.in_memory import is_spark_frame, records_of, spark_frame
from ravenry.io.names import suffixes
from ravenry.io.passages import SOURCE_KINDS, Rows, location_of, read_rows
from ravenry.io.tree import is_glob
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame

Path = Union[str, "os.PathLike[str]"]
InMemory = Union["pd.DataFrame", "pd.Series", pa.Table, Sequence[Mapping[str, Any]], Sequence[str]]
GivenTable = Union["DataFrame", "pd.DataFrame", pa.Table, Sequence[Mapping[str, Any]]]
"""Rows with named columns: a Spark or pandas DataFrame, an Arrow table or a list of dicts."""
TextSource = Union["DataFrame", Path, InMemory]
"""A Spark DataFrame, the location of a file or table, or the rows or texts themselves."""

_NOT_DATA = ("notes_and_metadata", "ignored_paths")


def read_source(
    session: Session, source: Any, what: str, wanted: Wanted, format: str | None, encoding: Encoding
) -> Rows:
    """The source's rows, of which there is at least one."""
    location = location_of(source)
    rows = read_rows(session, source, f"{what} file" if location else what, wanted, format, encoding=encoding)
    if not rows.texts:
        raise InputError(f"There are no {what} in {location or 'the input'}: it is empty.")
    return rows


def tell_counts(rows: Rows, location: str, run: Run) -> None:
    """Report, once, what reading the rows mended or passed over."""
    counts = +rows.counts
    rows.counts.clear()
    run.skipped.update({kind: counts.pop(kind) for kind in _NOT_DATA if kind in counts})
    run.skip(counts, f"Some records of {location} give no passage", "Passages are numbered without them.")


def locations_or_frame(given: Any, what: str, session: Session) -> list[str] | DataFrame:
    """A corpus that a function was given: one or more locations as a list, and rows or texts as a DataFrame."""
    items = given if isinstance(given, list | tuple) else [given]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        if items is not given or not all(map(_is_prose, items)):
            return [os.fspath(path) for path in items]
        given = [{"id": number, "text": text} for number, text in enumerate(items)]
    if not is_spark_frame(given) and records_of(given) is None:
        raise InputError(
            f"The {what} must be {SOURCE_KINDS}, not {type(given).__name__ if items else 'an empty list'}."
        )
    return given if is_spark_frame(given) else spark_frame(given, what, session.get())


def _is_prose(item: Path) -> bool:
    """Whether a string can only be a document: it has several words, and nothing of a path that was mistyped."""
    if not isinstance(item, str) or len(item.split()) < 2 or "\0" in item:
        return False
    if is_remote(item) or any(suffixes(item)) or os.path.exists(local_path(item)):
        return False
    folder = item.partition("/")[0]
    return "/" not in item or not (os.path.isdir(local_path(folder or "/")) or is_glob(folder))
