"""Where the answers to grade come from: results of `facts answer`, tables of answers, and the original's files.

Tasks read tables and large files themselves. The driver reads the rest, and ships it in pieces.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from ravenry.contract.result import find_step
from ravenry.facts import FACTS_ANSWER, originals
from ravenry.facts.config import FactsGradeConfig
from ravenry.facts.reading.answers import answer_fields, frame_answers, parsed_answer
from ravenry.facts.reading.graph import open_graph
from ravenry.facts.tables import ANSWERS, FORMAT, note_step
from ravenry.io.blocks import Faults
from ravenry.io.config import UTF8, Encoding
from ravenry.io.listing import TABLE_PREFIX, File, list_inputs
from ravenry.io.passages import file_stem, split_name
from ravenry.io.reasoning import tell_reasoning
from ravenry.io.row_splits import SPLIT_BYTES, RowSplit, is_large, row_splits
from ravenry.io.rows import Fields, Values
from ravenry.io.spark_tables import open_table
from ravenry.report.numbers import some
from ravenry.runtime import spill
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected, packed, unpacked
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of
from ravenry.runtime.session import Session
from ravenry.runtime.spill import Spool

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_SHIPPED_BYTES = 512 << 10
"""The driver cuts what it ships into pieces of about this size, so that tasks can share a few long replies."""
_SCANS_PER_GRADING = 50
_PARSED_ROWS = 4096
_SPOOLED_UNITS = 64


class Origin(NamedTuple):
    """A file, a table or a result."""

    item: int
    """Which of --answers names it."""
    path: str
    model: str | None = None
    """The name that the user gave to its model."""

    @property
    def stem(self) -> str:
        return file_stem(self.path)


class Piece(NamedTuple):
    """Consecutive rows of an origin."""

    origin: int
    start: int
    """It orders the pieces of one origin."""
    rows: pa.Table
    skipped: Counter[str]


class _Shipped(NamedTuple):
    """A piece that the driver has read."""

    origin: int
    start: int
    data: bytes
    weight: int

    @property
    def shipped_bytes(self) -> int:
        return len(self.data)

    def read(self) -> Piece:
        return Piece(self.origin, self.start, unpacked(self.data), Counter())


@dataclass(frozen=True)
class _Split:
    """A piece that a task reads."""

    origin: int
    split: RowSplit
    fields: Fields
    encoding: Encoding
    parse: Callable[[Values], Values]
    skip_bad: bool
    weight = SPLIT_BYTES
    shipped_bytes = 0

    @property
    def start(self) -> int:
        return self.split.start

    def read(self) -> Piece:
        faults = Faults(self.skip_bad)
        source = self.split.open(self.fields.reading(self.encoding, skippable=True), faults)
        tables = _tables(self.fields.read_opened(source, self.parse, faults))
        return Piece(self.origin, self.start, pa.concat_tables([ANSWERS.schema.empty_table(), *tables]), faults.counts)


Unit = _Shipped | _Split


@dataclass
class Tally:
    """What tasks read from one origin."""

    rows: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    reasoned: Counter[str] = field(default_factory=Counter)

    def add(self, rows: int, skipped: Mapping[str, int], reasoned: Mapping[str, int]) -> None:
        self.rows += rows
        self.skipped.update(skipped)
        self.reasoned.update(reasoned)


@dataclass
class Answers:
    """All that there is to grade, in the order given."""

    locations: list[str] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    units: Spool[Unit] = field(default_factory=lambda: Spool(per_chunk=_SPOOLED_UNITS))
    frames: dict[int, DataFrame] = field(default_factory=dict)
    """The tables, as `ANSWERS`, by origin."""
    skipped: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The bad rows that the driver left out, by item."""

    @classmethod
    def of_frame(cls, frame: DataFrame) -> Answers:
        return cls(["the table"], [Origin(0, "the table")], frames={0: frame_answers(frame, "answers")})

    @property
    def weight(self) -> float:
        """The bytes of plain text that take as long to scan as these to grade; infinite if Spark must read them."""
        is_read = not self.frames and all(unit.shipped_bytes for unit in self.units)
        return _SCANS_PER_GRADING * sum(unit.weight for unit in self.units) if is_read else math.inf

    def tell(self, tallies: Sequence[Tally], run: Run) -> None:
        """Say what was left out of each location, and refuse one that gave no answer."""
        for item, own in groupby(zip(self.origins, tallies, strict=True), lambda pair: pair[0].item):
            total, empty, location = Tally(skipped=self.skipped[item].copy()), [], self.locations[item]
            for origin, tally in own:
                total.add(tally.rows, tally.skipped, tally.reasoned)
                if not tally.rows:
                    empty.append(origin.path)
            if not total.rows:
                raise _no_answer(location)
            if empty:
                run.skip({"empty_files": len(empty)}, "Files hold no answer", f"The scores lack {some(empty)}.")
            run.skip(total.skipped, f"Bad rows of {location} were skipped", "The scores do not count them.")
            tell_reasoning(total.reasoned, location, run)


def find_answers(session: Session, run: Run, config: FactsGradeConfig, preload: Sequence[str] = ()) -> Answers:
    """List the sources, and read those that tasks cannot. A large file starts Spark, with `preload`."""
    finder = _Finder(session, run, config, preload)
    for item in config.answers:
        finder.add(*split_name(item))
    return finder.answers


def shipped_units(origin: int, tables: Iterable[pa.Table]) -> Iterator[Unit]:
    """Each unit's `start` is the number of rows before it."""
    start = 0
    for table in filter(len, tables):
        step = max(_SHIPPED_BYTES * len(table) // table.nbytes, 1)
        for first in range(0, len(table), step):
            piece = table.slice(first, step)
            yield _Shipped(origin, start + first, packed(piece), piece.nbytes)
        start += len(table)


class _Finder:
    def __init__(self, session: Session, run: Run, config: FactsGradeConfig, preload: Sequence[str]) -> None:
        self._session, self._run, self._config, self._preload = session, run, config, preload
        self._aliases, self._fields = _aliases(session, run, config), answer_fields(config)
        self.answers = Answers()

    def add(self, name: str | None, location: str) -> None:
        answers = self.answers
        answers.locations.append(location)
        before = len(answers.units), len(answers.frames)
        stored = (
            None
            if location.startswith(TABLE_PREFIX)
            else find_step(self._session, location, [FACTS_ANSWER.name], FORMAT)
        )
        if stored:
            note_step(stored, self._run)
            answers.units.extend(
                shipped_units(
                    self._origin(location, name), ANSWERS.stored(self._session, location).sorted_pieces("position")
                )
            )
        else:
            self._add_listed(name, location)
        if (len(answers.units), len(answers.frames)) == before:
            raise _no_answer(location)

    def _origin(self, path: str, name: str | None) -> int:
        self.answers.origins.append(Origin(len(self.answers.locations) - 1, path, name))
        return len(self.answers.origins) - 1

    def _add_listed(self, name: str | None, location: str) -> None:
        listing = list_inputs(self._session, [location], "answers")
        self._run.inputs[location] = listing.fingerprint()
        model = file_stem(location.removeprefix(TABLE_PREFIX))
        for file in listing.files:
            if not originals.is_score_file(file.path):
                self.answers.units.extend(self._file_units(self._origin(file.path, name), file, model))
        for table in listing.tables:
            frame = frame_answers(open_table(self._session.get(), table), model, self._fields)
            self.answers.frames[self._origin(table.name, name)] = frame

    def _file_units(self, origin: int, file: File, model: str) -> Iterable[Unit]:
        session, fields, skip_bad = self._session, self._fields, self._config.skip_bad_records
        parse = partial(parsed_answer, {"model": model} | originals.named_by(file.path), self._aliases)
        encoding = UTF8 if originals.is_exported(session, file.path) else self._config.encoding_of_passages
        if is_large(file):
            session.start(self._preload)
        if splits := row_splits(session, file, fields.reading(encoding, skippable=True)):
            return [_Split(origin, split, fields, encoding, parse, skip_bad) for split in splits]
        faults = Faults(skip_bad, self.answers.skipped[self.answers.origins[origin].item])
        return shipped_units(origin, _tables(fields.read_file(session, file.path, encoding, parse, faults)))


def _tables(rows: Iterator[Values]) -> Iterator[pa.Table]:
    while some := list(islice(rows, min(_PARSED_ROWS, spill.PIECE_ROWS))):
        yield pa.Table.from_struct_array(pa.array(some, pa.struct(ANSWERS.schema)))


def _no_answer(location: str) -> InputError:
    return InputError(f"{location} holds no answer.")


def _aliases(session: Session, run: Run, config: FactsGradeConfig) -> dict[str, list[str]]:
    aliases: dict[str, list[str]] = defaultdict(list)
    if config.kg:
        whole = config.model_copy(update={"keep_placeholders": True})  # an alias holds, whatever the subject's label
        rows = open_graph(session, run, config.kg, whole).rows.select(["object_id", "aliases"])
        for id, names in rows_of(rows if isinstance(rows, pa.Table) else collected(rows)):
            aliases[id] += [name for name in names if name not in aliases[id]]
    return aliases
