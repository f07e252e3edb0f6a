"""Running keyed work on executors so that it survives the run.

Tasks that see the store's folder add each result as it finishes. Where they do not, the work goes out in waves of
about a minute, and the driver stores each wave.
"""

from __future__ import annotations

import itertools
import json
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ravenry.runtime.answers import AnswerStore, Journal
from ravenry.runtime.devices import Share, copies_that_fit, task_slots
from ravenry.runtime.errors import InputError, RavenryError, from_executors, on_executor
from ravenry.runtime.resume import WAVE_SECONDS
from ravenry.runtime.session import Session, local_cores
from ravenry.runtime.shipping import Shipped, ship

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_LARGEST_WAVE = 200_000
_TASKS_PER_SLOT = 32


class Item(NamedTuple):
    key: str
    value: Any
    cost: float = 1
    """Tasks get neighbouring items of about equal total cost."""


class Finished(NamedTuple):
    position: int
    """Which of the task's values this answers."""
    result: Any
    """Anything that JSON can hold."""
    lasting: bool = True
    """False for a result that a rerun should ask for again, such as a failure."""


Work = Callable[[list[Any], Share], Iterable[Finished]]
"""A task's body. It gives results as they finish, in any order."""


@dataclass(frozen=True)
class Spread:
    """How to divide items among tasks."""

    tasks: int | None = None
    """None keeps every slot of the cluster busy."""
    grain: int = 1
    """How many items a task needs to be efficient."""
    memory: int = 0
    """The bytes that a task needs. A single machine runs no more tasks than it has room for."""

    def on(self, spark: SparkSession) -> Spread:
        if self.tasks or not self.memory or local_cores(spark) is None:
            return self
        room = copies_that_fit(self.memory)
        return replace(self, tasks=room) if room and room < task_slots(spark) else self


class _Report(NamedTuple):
    results: list[tuple[str, Any, bool]]
    stored: bool
    error: tuple[str, bool] | None


def compute(
    spark: SparkSession, items: Sequence[Item], work: Work, spread: Spread, store: AnswerStore | None = None
) -> dict[str, Any]:
    """Each item's result, by key. A `RavenryError` in a task is raised here once all finished work is stored."""
    spread = spread.on(spark)
    journal, slots = store.journal() if store else None, spread.tasks or task_slots(spark)
    tasks_store = store is None or (journal is not None and local_cores(spark) is not None)
    size = _LARGEST_WAVE if tasks_store else slots * spread.grain
    results: dict[str, Any] = {}
    while items:
        wave, items, started = items[:size], items[size:], time.monotonic()
        rounds = 1 if spread.tasks else max(1, min(len(wave) // (slots * spread.grain), _TASKS_PER_SLOT))
        reports = _run_wave(spark, _divide_by_cost(wave, slots * rounds), work, journal)
        results |= {key: result for report in reports for key, result, _ in report.results}
        unstored = [report for report in reports if not report.stored]
        if store:
            store.take_in_journals()
            store.add({key: result for report in unstored for key, result, lasting in report.results if lasting})
        for report in reports:
            if report.error:
                message, users_fault = report.error
                raise (InputError if users_fault else RavenryError)(message)
        if items:  # executors come and go, and few may have started by the first wave
            slots = spread.tasks or task_slots(spark)
        in_time = int(size * WAVE_SECONDS / (time.monotonic() - started))
        size = min(max(in_time, slots * spread.grain), _LARGEST_WAVE) if store and unstored else _LARGEST_WAVE
    return results


def _divide_by_cost(items: Sequence[Item], parts: int) -> list[Sequence[Item]]:
    costs = np.array([item.cost for item in items], float)
    owners = ((np.cumsum(costs) - costs / 2) * parts / costs.sum()).astype(int)
    bounds = [0, *(np.flatnonzero(np.diff(owners)) + 1), len(items)]
    return [items[start:stop] for start, stop in itertools.pairwise(bounds)]


def _run_wave(spark: SparkSession, parts: list[Sequence[Item]], work: Work, journal: Journal | None) -> list[_Report]:
    # Each part is packed by itself, so that a task unpacks only its own.
    packed = [np.frombuffer(pickle.dumps(part), np.uint8) for part in parts]
    with ship(Session(spark), packed) as shipped, from_executors():
        task = partial(_task, shipped, work, Share.of(spark, len(parts)), journal)
        reports = spark.range(0, len(parts), 1, len(parts)).mapInArrow(task, "report string").collect()
    return [_Report(*json.loads(row[0])) for row in reports]


def _task(
    parts: Shipped[list[Any]], work: Work, share: Share, journal: Journal | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for number in (number for batch in batches for number in batch["id"].to_pylist()):
        with on_executor():
            items, error = pickle.loads(parts.get()[number]), None
        journal = journal if journal and journal.reachable() else None
        # What a lost executor had stored stands: asking again would cost twice, and an API may answer otherwise.
        stored = journal.read({item.key for item in items}) if journal and _is_retry() else {}
        items = [item for item in items if item.key not in stored]
        results = [(key, result, True) for key, result in stored.items()]
        with ExitStack() as stack:
            append = stack.enter_context(journal.appending()) if journal else None
            try:
                for position, result, lasting in work([item.value for item in items], share) if items else ():
                    results.append((items[position].key, result, lasting))
                    if append and lasting:
                        append(items[position].key, result)
            except RavenryError as problem:  # raising it would lose the results, and Spark would repeat the task
                error = str(problem), isinstance(problem, InputError)
        yield pa.record_batch({"report": [json.dumps(_Report(results, append is not None, error))]})


def _is_retry() -> bool:
    from pyspark import TaskContext

    context = TaskContext.get()
    return context is not None and context.attemptNumber() > 0
