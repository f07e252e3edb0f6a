"""Grading on executors, which keep the verdicts. The driver gets sums.

1. A task grades a split of a large file (`io/row_splits.py`), a batch of a table, or a piece that the driver has
   shipped. Each graded piece is one compressed row of a checkpointed DataFrame.
2. The driver collects the pieces' sizes. They give each row its position, and its id if it has none.
3. A second pass gathers the sums: failures, repeats, doubts, examples and what the scores need. A third writes the
   tables.
"""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import UNSETTLED, Asked, Verdict
from ravenry.facts.reading.answers import without_reasoning
from ravenry.facts.reading.sources import Answers, Origin, Piece, Tally, Unit, shipped_units
from ravenry.facts.tables import ANSWERS, GRADED, with_column
from ravenry.runtime import spill
from ravenry.runtime.errors import from_executors
from ravenry.runtime.frames import for_spark, packed, unpacked
from ravenry.runtime.rows import rows_of, table_of
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, frame_of_feeds, over_feeds, unit_feed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Self

_NEEDED = ["predicted", "status", "logprobs", *Asked._fields]
_VERDICT = pa.schema(GRADED.field(name) for name in Verdict._fields)
_PIECES = pa.schema(
    {**dict.fromkeys(("origin", "start", "rows"), pa.int64()), "counts": pa.string(), "packed": pa.binary()}
)
"""A row for each piece of `GRADED`. Spark keeps the piece compressed, and never converts its rows."""
_COUNTED, _PLACED = ["origin", "start", "rows", "counts"], ["origin", "start", "packed"]
_WAVE_BYTES = 16 << 20
"""The most that the driver ships for one job."""
_JOINED_BYTES = 32 << 20
_LEAST_TASK_BYTES = 256 << 10
Change = Callable[[pa.Table], pa.Table]


class Sum(Protocol):
    """What tasks each gather from pieces of `GRADED`. The total must not depend on how the pieces were divided."""

    def add(self, piece: pa.Table) -> None: ...

    def update(self, other: Self) -> None: ...


class _Place(NamedTuple):
    """Where a piece stands, which is known only when all the pieces before it have been read."""

    origin: Origin
    position: int
    row: int
    """The number of its first row in its file, from 1."""


class Graded(ABC):
    """The rows of `GRADED`, in order, wherever they are kept."""

    def __init__(self, tallies: Sequence[Tally], places: Mapping[tuple[int, int], _Place]) -> None:
        self.tallies = tallies
        """What was read from each origin."""
        self.size = sum(tally.rows for tally in tallies)
        self._places = places

    @abstractmethod
    def add_to(self, *sums: Sum) -> None:
        """Fill these empty sums, in one pass."""

    @abstractmethod
    def pieces(self) -> Iterator[pa.Table]:
        """The rows on the driver, a piece at a time."""


class GradedHere(Graded):
    """Answers so few that this process has graded them before Spark would have started."""

    def __init__(self, answers: Answers, typos: int) -> None:
        self._batches = list(_graded_pieces(typos, (unit.read() for unit in answers.units)))
        super().__init__(*_tallied(answers.origins, rows_of(self._batches, _COUNTED)))

    def add_to(self, *sums: Sum) -> None:
        _add(sums, self.pieces())

    def pieces(self) -> Iterator[pa.Table]:
        return _numbered(self._places, rows_of(self._batches, _PLACED))


class GradedOnExecutors(Graded):
    def __init__(
        self, session: Session, tallies: Sequence[Tally], places: Mapping[tuple[int, int], _Place], pieces: DataFrame
    ) -> None:
        super().__init__(tallies, places)
        self.spark, self._session, self._pieces = session.get(), session, pieces

    def add_to(self, *sums: Sum) -> None:
        totals, _ = over_feeds(self._session, [self._feed()], partial(_summed, sums), _merged)
        for own, total in zip(sums, totals, strict=True):
            own.update(total)

    def frame(self, change: Change, schema: pa.Schema) -> DataFrame:
        """What `change` makes of the rows, as a DataFrame."""
        return frame_of_feeds(self.spark, [self._feed()], partial(_changed, change), schema)

    def pieces(self) -> Iterator[pa.Table]:
        with from_executors():
            yield from _numbered(self._places, self._pieces.select(_PLACED).toLocalIterator())

    def replaced_by(self, pieces: Iterable[pa.Table]) -> GradedOnExecutors:
        """The same rows, as the driver has changed them."""
        origin, places = Origin(0, ""), {}

        def units() -> Iterator[Unit]:
            for unit in shipped_units(0, pieces):
                places[0, unit.start] = _Place(origin, unit.start, 0)
                yield unit

        frames = [_kept(self.spark, feed, _packed_pieces) for feed in _waves(units())]
        return GradedOnExecutors(self._session, self.tallies, places, _union(frames))

    def _feed(self) -> Feed:
        return Feed(self._pieces, partial(_task_pieces, self._places))


def grade_on_executors(session: Session, answers: Answers, typos: int) -> GradedOnExecutors:
    """Read and grade every answer. A failed request gets no verdict."""
    feeds = [Feed(frame, partial(_frame_pieces, origin)) for origin, frame in answers.frames.items()]
    work = partial(_graded_pieces, typos)
    frames = [_kept(session.get(), feed, work) for own in (_waves(answers.units), feeds) for feed in own]
    pieces = _union(frames)
    if feeds and answers.units:
        pieces = pieces.orderBy("origin", "start").localCheckpoint()
    tallies, places = _tallied(answers.origins, pieces.select(_COUNTED).collect())
    return GradedOnExecutors(session, tallies, places, pieces)


def _tallied(
    origins: Sequence[Origin], pieces: Iterable[tuple[Any, ...]]
) -> tuple[list[Tally], dict[tuple[int, int], _Place]]:
    """What each origin gave, and the place of each piece."""
    tallies = [Tally() for _ in origins]
    places, position = {}, 0
    for origin, start, rows, counts in sorted(pieces):
        places[origin, start] = _Place(origins[origin], position, tallies[origin].rows + 1)
        tallies[origin].add(rows, *json.loads(counts))
        position += rows
    return tallies, places


def with_verdicts(answers: pa.Table, typos: int = 0) -> pa.Table:
    """`GRADED` for a piece of `ANSWERS`."""
    verdicts = table_of((_verdict(typos, *row) for row in rows_of(answers, _NEEDED)), _VERDICT)
    columns = {name: table[name] for table in (answers, verdicts) for name in table.column_names}
    columns["unsettled"] = pc.is_in(verdicts["rule"], pa.array(sorted(UNSETTLED)))
    columns["judge"] = pa.nulls(len(answers), pa.string())
    return pa.table(columns).select(GRADED.names).cast(GRADED)


def _verdict(typos: int, predicted: str, status: str, logprobs: list[float] | None, *question: Any) -> Sequence[Any]:
    asked = Asked(*question)
    if status == "failed":
        return [None] * len(_VERDICT)
    if status in ("refused", "blocked"):
        return Verdict.abstention("refusal" if status == "refused" else "blocked")
    if logprobs and predicted in (options := asked.choices or ("correct", "incorrect")):
        return Verdict.of(predicted in asked.answers, "likelihood", options.index(predicted))
    return grade(asked, predicted, typos)


def _waves(units: Iterable[Unit]) -> Iterator[Feed]:
    """A feed for each run of units that the driver can ship at once."""
    remaining = iter(units)
    while True:
        wave, size = [], 0
        for unit in remaining:
            wave.append(unit)
            size += unit.shipped_bytes
            if size >= _WAVE_BYTES:
                break
        if not wave:
            return
        yield unit_feed(wave, [unit.weight for unit in wave], _read, least_task_bytes=_LEAST_TASK_BYTES)


def _kept(spark: SparkSession, feed: Feed, work: Callable[[Iterator[Piece]], Iterator[pa.RecordBatch]]) -> DataFrame:
    with from_executors():
        return frame_of_feeds(spark, [feed], work, _PIECES).localCheckpoint()


def _union(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.unionAll(right), frames)


def _read(unit: Unit, _: Counter[str]) -> Iterator[Piece]:
    yield unit.read()


def _frame_pieces(origin: int, batches: Iterator[pa.RecordBatch], _: Counter[str]) -> Iterator[Piece]:
    for batch in filter(len, batches):
        yield Piece(origin, batch["position"][0].as_py(), pa.table(batch).cast(ANSWERS.schema), Counter())


def _graded_pieces(typos: int, pieces: Iterator[Piece]) -> Iterator[pa.RecordBatch]:
    for piece in pieces:
        reasoned = Counter[str]()
        graded = with_verdicts(without_reasoning(piece.rows, reasoned), typos)
        yield _as_batch(piece._replace(rows=graded), reasoned)


def _packed_pieces(pieces: Iterator[Piece]) -> Iterator[pa.RecordBatch]:
    return (_as_batch(piece, {}) for piece in pieces)


def _as_batch(piece: Piece, reasoned: Mapping[str, int]) -> pa.RecordBatch:
    row = piece.origin, piece.start, len(piece.rows), json.dumps([piece.skipped, reasoned]), packed(piece.rows)
    return table_of([row], _PIECES).to_batches()[0]


def _task_pieces(
    places: Mapping[tuple[int, int], _Place], batches: Iterator[pa.RecordBatch], _: Counter[str]
) -> Iterator[pa.Table]:
    return _numbered(places, rows_of(batches, _PLACED))


def _numbered(places: Mapping[tuple[int, int], _Place], rows: Iterable[Sequence[Any]]) -> Iterator[pa.Table]:
    """The pieces with their positions. Small ones are joined where they are consecutive."""
    joined: list[pa.Table] = []
    first = stop = size = 0
    for origin, start, data in rows:
        place = places[origin, start]
        is_full = stop - first >= spill.PIECE_ROWS or size >= _JOINED_BYTES
        if joined and (is_full or place.position != stop):
            yield pa.concat_tables(joined)
            joined = []
        if not joined:
            first, size = place.position, 0
        joined.append(_placed(unpacked(data), place))
        stop = place.position + len(joined[-1])
        size += joined[-1].nbytes
    if joined:
        yield pa.concat_tables(joined)


def _placed(piece: pa.Table, place: _Place) -> pa.Table:
    piece = with_column(piece, "position", range(place.position, place.position + len(piece)))
    if place.origin.model:
        piece = with_column(piece, "model", [place.origin.model] * len(piece))
    if piece["id"].null_count:
        stem, ids = place.origin.stem, enumerate(piece["id"].to_pylist(), place.row)
        piece = with_column(piece, "id", [id or f"{stem}:{row}" for row, id in ids])
    return piece


def _changed(change: Change, pieces: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
    for piece in pieces:
        yield from for_spark(change(piece)).to_batches()


def _summed(empty: Sequence[Sum], pieces: Iterator[pa.Table]) -> Sequence[Sum]:
    sums = deepcopy(empty)
    _add(sums, pieces)
    return sums


def _add(sums: Sequence[Sum], pieces: Iterator[pa.Table]) -> None:
    for piece in pieces:
        for own in sums:
            own.add(piece)


def _merged(parts: list[Sequence[Sum]]) -> Sequence[Sum]:
    totals, *others = parts
    for part in others:
        for total, own in zip(totals, part, strict=True):
            total.update(own)
    return totals
