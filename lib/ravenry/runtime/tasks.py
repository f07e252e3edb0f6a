"""Running a function over blocks of input in Spark tasks, and merging what the tasks return."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ravenry.runtime.errors import from_executors, on_executor
from ravenry.runtime.frames import as_frame, spark_schema
from ravenry.runtime.session import local_cores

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


class Feed(NamedTuple):
    """A DataFrame, and how a task turns its rows into blocks while counting what it skips."""

    frame: DataFrame
    blocks: Callable[[Iterator[pa.RecordBatch], Counter[str]], Iterator[Any]]
    tasks: int | None = None
    """The number of partitions, if it is known."""
    after: Callable[[], None] | None = None
    """A check for the driver to make when the pass has ended."""


def over_feeds(
    spark: SparkSession, feeds: Sequence[Feed], work: Callable[[Iterator[Any]], T], merge: Callable[[list[T]], T]
) -> tuple[T, Counter[str]]:
    """Run `work` on each task's blocks, in one Spark job. Returns the merged result and the counts of skipped input.

    `merge` must not depend on the order or the grouping of its inputs.
    """
    payloads: list[bytes] = []
    if feeds:
        with from_executors():
            payloads = [row[0] for row in _merged_on_executors(spark, feeds, work, merge).collect()]
    for check in filter(None, (feed.after for feed in feeds)):
        check()
    return _merge_payloads(merge, payloads) or (work(iter(())), Counter())


def merge_levels(tasks: int) -> list[int]:
    """How many tasks merge at each level of the tree, until few enough results are left for the driver."""
    levels = []
    while tasks > _COLLECTED_TASKS:
        levels.append(tasks := -(-tasks // _MERGED_PER_TASK))
    return levels


def _merged_on_executors(spark: SparkSession, feeds: Sequence[Feed], work: Any, merge: Any) -> DataFrame:
    frames, tasks, cores, merging = [], 0, local_cores(spark), partial(_merging_task, merge)
    for feed in feeds:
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
    feeds: Sequence[Feed], work: Callable[[Iterator[Any]], Iterable[pa.RecordBatch]], schema: pa.Schema
) -> DataFrame:
    """The rows that `work` makes of each task's blocks. They stay on the executors. There must be a feed."""
    frames = (feed.frame.mapInArrow(partial(_row_task, feed.blocks, work), spark_schema(schema)) for feed in feeds)
    return reduce(lambda left, right: left.unionAll(right), frames)


def unit_feed(
    spark: SparkSession,
    units: Sequence[U],
    weights: Sequence[int],
    read: Callable[[U, Counter[str]], Iterator[Any]],
    *,
    least_task_bytes: int = _LEAST_TASK_BYTES,
) -> Feed:
    """A feed whose tasks each `read` a run of units themselves. `weights` are their sizes as plain text."""
    total, cores = sum(weights), local_cores(spark)
    wanted = -(-total // _TASK_BYTES)
    if cores:
        wanted = cores * max(1, min(-(-wanted // cores), _COLLECTED_TASKS // cores))
    else:
        wanted = min(max(wanted, _CLUSTER_TASKS[0]), _CLUSTER_TASKS[1])
    wanted = max(1, min(wanted, total // least_task_bytes))
    middles = np.cumsum(weights) - np.asarray(weights) / 2
    firsts = np.unique((middles * wanted // (total + 1)).astype(np.int64), return_index=True)[1].tolist()
    runs = [units[first:stop] for first, stop in zip(firsts, [*firsts[1:], len(units)], strict=True)]
    return Feed(one_per_task(spark, [pickle.dumps(run) for run in runs]), partial(_read_runs, read), len(runs))


def one_per_task(spark: SparkSession, values: Sequence[bytes]) -> DataFrame:
    """A column `value` with a partition for each, in order. A Python worker is sent only its own."""
    from pyspark.sql import functions as F

    numbers = spark.range(len(values), numPartitions=max(len(values), 1))
    if len(values) <= _COLLECTED_TASKS and sum(map(len, values)) <= _INLINE_BYTES:
        listed = F.array(*map(F.lit, values)).cast("array<binary>")
        return numbers.select(F.get(listed, F.col("id").cast("int")).alias("value"))
    table = pa.table({"id": np.arange(len(values)), "value": pa.array(values, pa.binary())})
    return numbers.join(F.broadcast(as_frame(spark, table)), "id", "left").select("value")


def _read_runs(
    read: Callable[[U, Counter[str]], Iterator[Any]],
    batches: Iterator[pa.RecordBatch],
    skipped: Counter[str],
) -> Iterator[Any]:
    for batch in batches:
        for run in batch[0].to_pylist():
            for unit in pickle.loads(run):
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
    if merged := _merge_payloads(merge, (payload.as_py() for batch in batches for payload in batch[0])):
        yield _pack(merged)


def _merge_payloads(merge: Callable[[list[T]], T], payloads: Iterable[bytes]) -> tuple[T, Counter[str]] | None:
    results: list[T] = []
    skipped: Counter[str] = Counter()
    remaining = iter(payloads)
    while group := [_unpack(payload) for payload in islice(remaining, _MERGED_AT_ONCE)]:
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
