"""Parsing distinct sentences in waves, and keeping each wave so that a stopped run resumes.

Parses are kept by parser and sentence in `.ravenry-parses` under `--out`, so a later run with more text parses only
what is new. Delete that folder to free the space. A sentence that breaks the parser is listed in `tables/failures`, and
the next run tries it again.
"""

from __future__ import annotations

import math
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ravenry.report.numbers import number
from ravenry.runtime.devices import task_slots
from ravenry.runtime.errors import from_executors
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.paths import literal_path
from ravenry.runtime.record import Run
from ravenry.runtime.resume import WAVE_SECONDS, WorkStore, work_key
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX
from ravenry.runtime.tables import write_table
from ravenry.syntax.pipeline.parsing.udf import SCHEMA, ChunkParser
from ravenry.syntax.reading.table import FORMAT

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

CHUNK_SENTENCES = 1000
FIRST_WAVE_ROUNDS = 4
KEYS = 1 << 31


def sentence_key() -> Column:
    """A number below `KEYS` that depends only on the column `sentence`. It orders the work and picks samples."""
    from pyspark.sql import functions as F

    return F.shiftrightunsigned(F.xxhash64("sentence"), 33)


class ParseStore:
    """The parses that one parser has finished, in a hidden folder of the result."""

    def __init__(self, session: Session, folder: str, parser: str) -> None:
        self._session, self._files = session, file_system(session, folder)
        self._store = WorkStore(session, f"{folder}/{PREFIX}-parses/v{FORMAT}-{work_key(parser)}")
        self._scratch = f"{folder}/{PREFIX}-parses/scratch"
        self._earlier = self._store.waves()
        self._new: list[str] = []

    @contextmanager
    def open(self) -> Iterator[None]:
        """Scratch tables last as long as the block."""
        self._files.rm(self._scratch)
        try:
            yield
        finally:
            self._files.rm(self._scratch)

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute a frame once, into a scratch table."""
        location = f"{self._scratch}/{uuid.uuid4().hex}"
        write_table(self._session, frame, location, "parquet")
        return self._session.get().read.schema(frame.schema).parquet(literal_path(location))

    def missing(self, sentences: DataFrame) -> DataFrame:
        """The distinct `sentences` that have no parse yet. Earlier failures are tried again."""
        return sentences.join(self._earlier_parses(), "sentence", "left_anti") if self._earlier else sentences

    def parses(self) -> DataFrame:
        """Every stored parse, and this run's failures."""
        return self._earlier_parses().unionAll(self._store.frame(self._new, SCHEMA))

    def fill(self, pending: DataFrame, size: int, corpus_size: int, parser: ChunkParser, run: Run) -> None:
        """Parse the `size` pending sentences. Chunks depend on the whole corpus, so a resumed run has the same ones."""
        from pyspark.sql import functions as F

        spark, chunks = self._session.get(), -(-corpus_size // CHUNK_SENTENCES)
        slots, span = task_slots(spark), -(-KEYS // chunks)
        keyed = pending.select("sentence", F.floor(sentence_key() / span).alias("chunk"))
        if size > FIRST_WAVE_ROUNDS * slots * CHUNK_SENTENCES:
            keyed = self.keep(keyed.orderBy("chunk"))  # sorted, so that each wave reads only its own part
        with from_executors():
            left = sorted(map(tuple, keyed.groupBy("chunk").count().collect()))
        rounds = FIRST_WAVE_ROUNDS * max(1, corpus_size // size)
        while left:
            wave, left, started = left[: rounds * slots], left[rounds * slots :], time.monotonic()
            count, done = sum(rows for _, rows in wave), size - sum(rows for _, rows in (*wave, *left))
            with run.step(f"Parsing sentences {number(done + 1)} to {number(done + count)} of {number(size)}", spark):
                own = keyed.where(F.col("chunk").between(wave[0][0], wave[-1][0]))
                tasks = min(len(wave), slots * math.ceil(count / (slots * CHUNK_SENTENCES)))
                self._new.append(self._store.add(parser.parse(own, tasks)))
            rounds = max(1, round(rounds * WAVE_SECONDS / (time.monotonic() - started)))
            if left:  # executors come and go
                slots = task_slots(spark)

    def _earlier_parses(self) -> DataFrame:
        return self._store.frame(self._earlier, SCHEMA).where("error IS NULL")
