"""Prompts, texts and labels in a user's DataFrame, Arrow table or list of dicts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.bias.method.study import USUAL_GROUPS, Study
from ravenry.bias.tables import PROMPT_KEY, with_columns
from ravenry.io.in_memory import spark_frame
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.frames import collected

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def collect(
    spark: SparkSession | None, given: Any, schema: pa.Schema, required: Sequence[str], *, count_as: str | None = None
) -> pa.Table:
    """The rows in `schema`, sorted. With `count_as`, Spark merges equal rows and counts them in that column."""
    frame = spark_frame(given, "input", spark)
    if missing := [name for name in (*PROMPT_KEY, *required) if name not in frame.columns]:
        raise InputError(f"The DataFrame has no column {missing[0]}. The columns are: {', '.join(frame.columns)}.")
    present = [name for name in schema.names if name in frame.columns and name != count_as]
    chosen = frame.groupBy(present).count().toDF(*present, count_as) if count_as else frame.select(present)
    rows = collected(chosen)
    try:
        table = with_columns(rows, schema)
    except pa.ArrowException as error:
        raise InputError(f"A column of the DataFrame has the wrong type: {first_line(error)}.") from None
    if not len(table):
        raise InputError("The DataFrame has no rows.")
    if lacking := [name for name in PROMPT_KEY if table[name].null_count]:
        raise InputError(f"Every row needs a {lacking[0]}, and some are null.")
    return table.sort_by([(name, "ascending") for name in schema.names])


def study_of(table: pa.Table, groups: Sequence[str]) -> Study:
    """The groups that the user named, or else those of the table."""
    present = set(table["group"].unique().to_pylist())
    return Study.of(groups or [*(name for name in USUAL_GROUPS if name in present), *sorted(present - {*USUAL_GROUPS})])
