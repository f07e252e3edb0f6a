"""The texts that a job or a function is given."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Union

from ravenry.io.columns import Wanted
from ravenry.io.passages import Rows, collect_rows, read_rows
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Source = Union["DataFrame", str, "os.PathLike[str]", Sequence[str]]
"""A DataFrame, the location of a file or table, or the texts themselves in a list."""


def location_of(source: Source) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def rows_of(session: Session, source: Source, what: str, wanted: Wanted, format: str | None) -> Rows:
    """The source's rows, of which there is at least one."""
    if isinstance(source, str | os.PathLike):
        rows = read_rows(session, os.fspath(source), f"{what} file", wanted, format)
    elif isinstance(source, Sequence) and all(isinstance(text, str) for text in source):
        rows = Rows(list(source))
    elif not isinstance(source, Sequence) and hasattr(type(source), "sparkSession"):
        rows = collect_rows(source, what, wanted)
    else:
        raise InputError(f"The {what} must be a Spark DataFrame, a path or a list of strings.")
    if not rows.texts:
        raise InputError(f"There are no {what} in {location_of(source) or 'the input'}: it is empty.")
    return rows
