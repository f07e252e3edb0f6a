"""Building questions on executors. Work is divided by subject, so a huge relation is no slower than many small ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.facts.config import QuestionOptions
from ravenry.facts.method.questions.building import Builder, Triple
from ravenry.facts.method.questions.negatives import Entity
from ravenry.facts.method.words import key_of
from ravenry.facts.pipeline.wording import PIECES
from ravenry.facts.reading.relations import Relation
from ravenry.facts.tables import QUESTIONS, TRIPLES
from ravenry.runtime.errors import on_executor
from ravenry.runtime.frames import as_frame, collected, spark_schema
from ravenry.runtime.rows import batches_of, rows_of
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import Shipped, ship

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_KEYED = pa.schema([("key", pa.string()), *TRIPLES.schema, PIECES.field("pieces"), ("mirrored", pa.bool_())])


@contextmanager
def questions_of(
    session: Session,
    triples: DataFrame,
    relations: Mapping[str, Relation],
    options: QuestionOptions,
    pieces: pa.Table | None = None,
) -> Iterator[DataFrame]:
    """`QUESTIONS` for distinct `TRIPLES`, to be computed inside the block. `pieces` are a model's wordings."""
    from pyspark.sql import functions as F

    if pieces is None:
        worded = triples.withColumn("pieces", F.lit(None).cast("array<string>"))
    else:
        worded = triples.join(as_frame(session.get(), pieces), PIECES.names[:-1], "left")
    with ship(session, Builder(relations, _objects(triples), options.generator, options.seed)) as builder:
        yield (
            worded.select(*TRIPLES.schema.names, "pieces")
            .mapInArrow(partial(_keyed, builder), spark_schema(_KEYED))
            .repartition("key")
            .sortWithinPartitions("key", "relation", "subject_id", "position", "object_id")
            .mapInArrow(partial(_built, builder), spark_schema(QUESTIONS.schema))
        )


def _objects(triples: DataFrame) -> dict[str, list[Entity]]:
    from pyspark.sql import functions as F

    distinct = triples.groupBy("relation", "object", "object_id").agg(
        F.flatten(F.collect_set("aliases")), F.min("evidence")
    )
    objects = defaultdict(list)
    for relation, *entity in rows_of(collected(distinct)):
        objects[relation].append(Entity(*entity))
    return objects


def _keyed(builder: Shipped[Builder], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    def rows() -> Iterator[tuple[Any, ...]]:
        pools = builder.get().pools
        for row in rows_of(batches):
            triple = Triple(*row)
            yield (key := key_of(triple.subject)), *triple
            if key in pools[triple.relation]:  # the subject could be drawn as an object of its own object
                yield key_of(triple.object), *triple.backwards()

    with on_executor():
        yield from batches_of(rows(), _KEYED)


def _built(builder: Shipped[Builder], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    def rows() -> Iterator[tuple[Any, ...]]:
        for _, namesakes in groupby(rows_of(batches), itemgetter(0)):
            yield from builder.get().questions([Triple._make(row[1:]) for row in namesakes])

    with on_executor():
        yield from batches_of(rows(), QUESTIONS.schema)
