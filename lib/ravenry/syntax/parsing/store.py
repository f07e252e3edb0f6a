"""Parsing distinct sentences in waves, and keeping each wave so that a stopped run resumes.

`runtime.waves` holds its items on the driver. These stay in Parquet, because they are a whole corpus.
"""

from __future__ import annotations

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ravenry.report.numbers import number
from ravenry.runtime.devices import task_slots
from ravenry.runtime.errors import from_executors
from ravenry.runtime.paths import literal_path
from ravenry.runtime.record import Run
from ravenry.runtime.results import open_store
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX
from ravenry.runtime.tables import write_table
from ravenry.syntax.formats.table import FORMAT
from ravenry.syntax.parsing.udf import SCHEMA, ChunkParser

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

CHUNK_SENTENCES = 1000
WAVE_SECONDS = 60
FIRST_WAVE_ROUNDS = 4
KEYS = 1 << 31
_WAVE = "wave-"


def sentence_key() -> Column:
    """A number below `KEYS` that depends only on the column `sentence`. It orders the work and picks samples."""
    from pyspark.sql import functions as F

    return F.shiftrightunsigned(F.xxhash64("sentence"), 33)


class ParseStore:
    """The parses that one parser has finished, in a hidden folder of the result."""

    def __init__(self, session: Session, folder: str, parser: str) -> None:
        self._session, self._files = session, open_store(session, folder)
        self._folder = f"{folder}/{PREFIX}-parses/v{FORMAT}-{work_key(parser)}"
        self._scratch = f"{folder}/{PREFIX}-parses/scratch"
        self._earlier = [name for name in self._files.names(self._folder) if name.startswith(_WAVE)]
        self._new: list[str] = []

    @contextmanager
    def open(self) -> Iterator[None]:
        """Scratch tables last as long as the block."""
        self._files.delete(self._scratch)
        try:
            yield
        finally:
            self._files.delete(self._scratch)

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute a frame once, into a scratch table."""
        return self._session.get().read.schema(frame.schema).parquet(literal_path(self._written(frame)))

    def missing(self, sentences: DataFrame) -> DataFrame:
        """The distinct `sentences` that have no parse yet. Earlier failures are tried again."""
        return sentences.join(self._earlier_parses(), "sentence", "left_anti") if self._earlier else sentences

    def parses(self) -> DataFrame:
        """Every stored parse, and this run's failures."""
        return self._earlier_parses().unionAll(self._read(self._new))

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
                self._add(parser.parse(own, min(len(wave), slots * -(-count // (slots * CHUNK_SENTENCES)))))
            rounds = max(1, round(rounds * WAVE_SECONDS / (time.monotonic() - started)))
            if left:  # executors come and go
                slots = task_slots(spark)

    def _add(self, parses: DataFrame) -> None:
        written, name = self._written(parses), f"{_WAVE}{uuid.uuid4().hex}"
        self._files.make_folder(self._folder)
        self._files.rename(written, f"{self._folder}/{name}")
        self._new.append(name)

    def _written(self, frame: DataFrame) -> str:
        location = f"{self._scratch}/{uuid.uuid4().hex}"
        write_table(self._session, frame, location, "parquet")
        return location

    def _earlier_parses(self) -> DataFrame:
        return self._read(self._earlier).where("error IS NULL")

    def _read(self, waves: list[str]) -> DataFrame:
        spark = self._session.get()
        if not waves:
            return spark.createDataFrame([], SCHEMA).limit(0)
        return spark.read.schema(SCHEMA).parquet(*(literal_path(f"{self._folder}/{name}") for name in waves))
