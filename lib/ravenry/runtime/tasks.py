"""Running a function over blocks of input in tasks, and merging what the tasks return.

Spark runs the tasks, unless one process would be done before Spark had started. That is so for local files that hold
up to 600 MB of plain text for `count` and `novelty`, 200 MB for `trace` and `contamination`, and 50 MB for `index`.
Compressed files, slower formats and slower tokenizers count for more. The same function is then called directly, and
no Java is needed. A session that the user gave, `spark-submit`, `--spark-conf`, Delta, tables, a remote corpus and a
model always use Spark. The `engine` in `run.json` is `spark` or `python`.
"""

from __future__ import annotations

import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import partial, reduce
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ravenry.runtime.errors import from_executors, on_executor
from ravenry.runtime.frames import as_frame, spark_schema
from ravenry.runtime.session import Session, local_cores

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")
U = TypeVar("U")
_SCHEMA = "payload binary"
_COLLECTED_TASKS = 32
"""The most task results that go straight to the driver. More are first merged on executors."""
_MERGED_PER_TASK = 16
_MERGED_AT_ONCE = 8
_REBALANCED_TASKS = 200
"""What to assume after Spark has regrouped results by their size: its usual number of shuffle partitions."""
_INLINE_BYTES = 32 << 10
"""Lists of units that are this small in all go in the query itself, which saves a job."""
_TASK_BYTES = 192 << 20
_LEAST_TASK_BYTES = 1 << 20
_CLUSTER_TASKS = (64, 50_000)
_direct_task: ContextVar[int] = ContextVar("direct_task")


class Units(NamedTuple):
    """Pieces of input that tasks open themselves."""

    units: Sequence[Any]
    weights: Sequence[int]
    """For each, as many bytes of plain text as take as long to scan."""
    least_task_bytes: int

    def runs(self, cores: int | None) -> list[Sequence[Any]]:
        """The units of each task, for a machine with so many cores, or else for a cluster."""
        total = sum(self.weights)
        wanted = -(-total // _TASK_BYTES)
        if cores:
            wanted = cores * max(1, min(-(-wanted // cores), _COLLECTED_TASKS // cores))
        else:
            wanted = min(max(wanted, _CLUSTER_TASKS[0]), _CLUSTER_TASKS[1])
        wanted = max(1, min(wanted, total // self.least_task_bytes))
        middles = np.cumsum(self.weights) - np.asarray(self.weights) / 2
        firsts = np.unique((middles * wanted // (total + 1)).astype(np.int64), return_index=True)[1].tolist()
        return [self.units[first:stop] for first, stop in pairwise([*firsts, len(self.units)])]


class Feed(NamedTuple):
    """Input, and how a task turns its share into blocks while counting what it skips."""

    source: DataFrame | Units
    blocks: Callable[[Iterator[Any], Counter[str]], Iterator[Any]]
    """It takes a DataFrame's batches of rows, or units."""
    tasks: int | None = None
    """The number of a DataFrame's partitions, if it is known."""
    after: Callable[[], None] | None = None
    """A check for the driver to make when the pass has ended."""

    @property
    def weight(self) -> float:
        """That of its units. Only Spark can read a DataFrame, so that has no bound."""
        return sum(self.source.weights) if isinstance(self.source, Units) else math.inf

    def as_frame(self, spark: SparkSession) -> Feed:
        """The same feed from a DataFrame, which has a partition for each run of units."""
        if not isinstance(self.source, Units):
            return self
        runs = [pickle.dumps(run) for run in self.source.runs(local_cores(spark))]
        return Feed(one_per_task(spark, runs), partial(_blocks_of_runs, self.blocks), len(runs), self.after)

    @property
    def frame(self) -> DataFrame:
        assert not isinstance(self.source, Units), "Call as_frame first"
        return self.source


def unit_feed(
    units: Sequence[U],
    weights: Sequence[int],
    read: Callable[[U, Counter[str]], Iterator[Any]],
    *,
    least_task_bytes: int = _LEAST_TASK_BYTES,
) -> Feed:
    """A feed whose tasks each `read` a run of units themselves. `weights` are their sizes as plain text."""
    return Feed(Units(units, weights, least_task_bytes), partial(_read_units, read))


def over_feeds(
    session: Session, feeds: Sequence[Feed], work: Callable[[Iterator[Any]], T], merge: Callable[[list[T]], T]
) -> tuple[T, Counter[str]]:
    """Run `work` on each task's blocks, in one Spark job at most. Returns the merged result and what was skipped.

    `merge` must not depend on the order or the grouping of its inputs.
    """
    if feeds and session.needs_spark(sum(feed.weight for feed in feeds)):
        with from_executors():
            rows = _merged_on_executors(session.get(), feeds, work, merge).collect()
        results: Iterable[tuple[T, Counter[str]]] = (_unpack(row[0]) for row in rows)
    else:
        results = list(_called_directly(feeds, work))
    for check in filter(None, (feed.after for feed in feeds)):
        check()
    return _merged(merge, results) or (work(iter(())), Counter())


def _called_directly(feeds: Sequence[Feed], work: Callable[[Iterator[Any]], T]) -> Iterator[tuple[T, Counter[str]]]:
    runs = [(feed, run) for feed in feeds if isinstance(feed.source, Units) for run in feed.source.runs(1)]
    for number, (feed, run) in enumerate(runs):
        skipped: Counter[str] = Counter()
        outside = _direct_task.set(number)
        try:
            result = work(feed.blocks(iter(run), skipped))
        finally:
            _direct_task.reset(outside)
        yield result, skipped


def task_number() -> int:
    """Which task of its pass this is. One that is tried again has the same number."""
    if (number := _direct_task.get(None)) is not None:
        return number
    from pyspark import TaskContext

    context = TaskContext.get()
    assert context is not None, "Only a task has a number"
    return context.partitionId()


def merge_levels(tasks: int) -> list[int]:
    """How many tasks merge at each level of the tree, until few enough results are left for the driver."""
    levels = []
    while tasks > _COLLECTED_TASKS:
        levels.append(tasks := -(-tasks // _MERGED_PER_TASK))
    return levels


def _merged_on_executors(spark: SparkSession, feeds: Sequence[Feed], work: Any, merge: Any) -> DataFrame:
    frames, tasks, cores, merging = [], 0, local_cores(spark), partial(_merging_task, merge)
    for feed in (feed.as_frame(spark) for feed in feeds):
        frame, count = feed.frame, feed.tasks
        if count is None and cores:
            frame, count = frame.coalesce(4 * cores), 4 * cores
        frame = frame.mapInArrow(partial(_task, feed.blocks, work), _SCHEMA)
        if count is None:
            frame, count = frame.hint("rebalance").mapInArrow(merging, _SCHEMA), _REBALANCED_TASKS
        frames.append(frame)
        tasks += count
    results = reduce(lambda left, right: left.unionAll(right), frames)
    for width in merge_levels(tasks):
        results = results.repartition(width).mapInArrow(merging, _SCHEMA)
    return results


def frame_of_feeds(
    spark: SparkSession,
    feeds: Sequence[Feed],
    work: Callable[[Iterator[Any]], Iterable[pa.RecordBatch]],
    schema: pa.Schema | str,
) -> DataFrame:
    """The rows that `work` makes of each task's blocks. They stay on the executors. There must be a feed."""
    feeds = [feed.as_frame(spark) for feed in feeds]
    columns = schema if isinstance(schema, str) else spark_schema(schema)
    frames = (feed.frame.mapInArrow(partial(_row_task, feed.blocks, work), columns) for feed in feeds)
    return reduce(lambda left, right: left.unionAll(right), frames)


def one_per_task(spark: SparkSession, values: Sequence[bytes]) -> DataFrame:
    """A column `value` with a partition for each, in order. A Python worker is sent only its own."""
    from pyspark.sql import functions as F

    numbers = spark.range(len(values), numPartitions=max(len(values), 1))
    if len(values) <= _COLLECTED_TASKS and sum(map(len, values)) <= _INLINE_BYTES:
        listed = F.array(*map(F.lit, values)).cast("array<binary>")
        return numbers.select(F.get(listed, F.col("id").cast("int")).alias("value"))
    table = pa.table({"id": np.arange(len(values)), "value": pa.array(values, pa.binary())})
    return numbers.join(F.broadcast(as_frame(spark, table)), "id", "left").select("value")


def _blocks_of_runs(blocks: Any, batches: Iterator[pa.RecordBatch], skipped: Counter[str]) -> Iterator[Any]:
    runs = (pickle.loads(run) for batch in batches for run in batch[0].to_pylist())
    return blocks(chain.from_iterable(runs), skipped)


def _read_units(
    read: Callable[[U, Counter[str]], Iterator[Any]], units: Iterator[U], skipped: Counter[str]
) -> Iterator[Any]:
    for unit in units:
        yield from read(unit, skipped)


def _task(blocks: Any, work: Any, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    skipped: Counter[str] = Counter()
    with on_executor():
        result = work(blocks(iter(batches), skipped))
    yield _pack((result, skipped))


def _row_task(blocks: Any, work: Any, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with on_executor():
        yield from work(blocks(iter(batches), Counter()))


def _merging_task(merge: Any, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if merged := _merged(merge, (_unpack(payload.as_py()) for batch in batches for payload in batch[0])):
        yield _pack(merged)


def _merged(merge: Callable[[list[T]], T], of_tasks: Iterable[tuple[T, Counter[str]]]) -> tuple[T, Counter[str]] | None:
    results: list[T] = []
    skipped: Counter[str] = Counter()
    remaining = iter(of_tasks)
    while group := list(islice(remaining, _MERGED_AT_ONCE)):
        results = [merge([*results, *(result for result, _ in group)])]
        skipped = sum((counts for _, counts in group), skipped)
    return (results[0], skipped) if results else None


def _pack(value: object) -> pa.RecordBatch:
    data = pickle.dumps(value, protocol=5)
    payload = len(data).to_bytes(8, "little") + pa.compress(data, "zstd", asbytes=True)
    return pa.record_batch([pa.array([payload], pa.binary())], ["payload"])


def _unpack(payload: bytes) -> Any:
    size = int.from_bytes(payload[:8], "little")
    return pickle.loads(pa.decompress(memoryview(payload)[8:], size, "zstd", asbytes=True))
