"""Estimating how long parsing will take, from a sample."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ravenry.runtime.devices import task_slots
from ravenry.runtime.errors import from_executors
from ravenry.syntax.pipeline.parsing.store import CHUNK_SENTENCES, KEYS, sentence_key
from ravenry.syntax.pipeline.parsing.udf import ChunkParser

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def estimate(pending: DataFrame, size: int, sample: int, parser: ChunkParser) -> dict[str, Any]:
    """Time about `sample` of the `size` pending sentences, with every slot busy. Loading the parser is not counted."""
    from pyspark.sql import functions as F

    slots, sampled, seconds = task_slots(pending.sparkSession), 0, 0.0
    while size and not sampled:  # a tiny sample may come out empty
        chunks = slots * -(-min(sample, size) // (slots * CHUNK_SENTENCES))
        chosen = pending.where(sentence_key() < KEYS * min(sample, size) // size)
        parses = parser.parse(chosen.select("sentence", (sentence_key() % chunks).alias("chunk")), chunks)
        with from_executors():
            sampled, seconds = parses.agg(F.count("*"), F.sum("seconds")).collect()[0]
        sample *= 2
    busy = min(slots, -(-size // CHUNK_SENTENCES))
    return {
        "sampled": sampled,
        "to_parse": size,
        "slots": slots,
        "sentences_per_second_per_slot": sampled / seconds if sampled else None,
        "seconds": size * seconds / sampled / busy if sampled else 0.0,
    }
