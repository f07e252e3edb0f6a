"""Joining parses back to their sentences, and writing the result of `ravenry parse`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.runtime.errors import from_executors
from ravenry.runtime.frames import as_frame
from ravenry.runtime.results import Draft
from ravenry.runtime.rows import table_of
from ravenry.syntax.method.parses import place_of
from ravenry.syntax.originals.parsed import parsed_name, write_line
from ravenry.syntax.pipeline.parsing.passages import Split
from ravenry.syntax.reading import table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_LISTED_FAILURES = 50
_LISTED_CHARACTERS = 300
_PLACED = pa.schema(
    {**dict.fromkeys(("sentence", "model", "id"), pa.string()), **dict.fromkeys(table.PLACE_COLUMNS, pa.int64())}
)


def placed_sentences(spark: SparkSession, models: Mapping[str, Split]) -> DataFrame:
    """A row per sentence of each model's prompts and generations."""
    rows = [
        (own.text, name, own.passage_id, *place_of(own)) for name, split in models.items() for own in split.sentences
    ]
    return as_frame(spark, table_of(rows, _PLACED))


def with_parses(sentences: DataFrame, parses: DataFrame, parser: str, splitter: str) -> DataFrame:
    from pyspark.sql import functions as F

    record = dict(zip(table.RECORD_COLUMNS, map(F.lit, (parser, splitter, table.FORMAT)), strict=True))
    return sentences.join(parses.select(*table.PARSE_COLUMNS), "sentence").withColumns(record)


def listed_failures(failures: DataFrame) -> list[dict[str, Any]]:
    """The first few, shortened. The table `failures` has them all."""
    from pyspark.sql import functions as F

    first = failures.orderBy("sentence").limit(_LISTED_FAILURES)
    with from_executors():
        rows = first.select(F.substring("sentence", 1, _LISTED_CHARACTERS).alias("sentence"), "error").collect()
    return [row.asDict() for row in rows]


def write_raven_files(draft: Draft, tables: Mapping[str, DataFrame], models: Mapping[str, Split]) -> None:
    """Training lines are sorted, and a repeated sentence has a line for each time."""
    if (training := tables.get(table.TRAINING)) is not None:
        draft.write_text(parsed_name(table.TRAINING), _lines(training.orderBy("sentence")))
    for name in models:
        own = tables[table.GENERATIONS]
        draft.write_text(parsed_name(name), _lines(own.where(own["model"] == name).orderBy(*table.PLACE_COLUMNS)))


def _lines(frame: DataFrame) -> Iterator[str]:
    with from_executors():
        for row in (row.asDict() for row in frame.toLocalIterator()):
            yield from repeat(write_line(table.read_row(row, "The new table")), row.get("count", 1))
