"""Who queries the shards: this process, or on a cluster its tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from ravenry.corpus.lookup.documents import Lookup
from ravenry.runtime.checkpoints import is_watched
from ravenry.runtime.machine import usable_cores
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import Shipped, ship
from ravenry.runtime.tasks import over_feeds, unit_feed

J = TypeVar("J")
R = TypeVar("R")
_WORTH_THREADS = 20_000


class Workers(NamedTuple):
    cluster: Session | None = None
    keeps_pages: bool = False
    """Whether what was read of a shard stays mapped. That makes the next question quicker, and the process larger."""

    def over_shards(self, lookup: Lookup, work: Callable[[int], R], tokens: int) -> list[R]:
        """`work` takes a shard's number."""
        work = work if self.keeps_pages else partial(_then_unmap, lookup, work)
        return self.map(work, range(len(lookup.shards)), tokens)

    def map(self, work: Callable[[J], R], jobs: Sequence[J], tokens: int) -> list[R]:
        """The result of each job, in order. `tokens` says about how much there is to do in each."""
        if self.cluster is not None and jobs:
            with ship(self.cluster, work) as shipped:
                feed = unit_feed(list(enumerate(jobs)), [1] * len(jobs), _pass_on, least_task_bytes=1)
                results, _ = over_feeds(self.cluster, [feed], partial(_task, shipped), _join)
            return [result for _, result in sorted(results, key=lambda own: own[0])]
        if tokens < _WORTH_THREADS or len(jobs) < 2 or is_watched():  # a watcher bounds the memory of one job
            return list(map(work, jobs))
        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(work, jobs))


def _pass_on(job: J, skipped: Counter[str]) -> Iterator[J]:
    yield job


def _then_unmap(lookup: Lookup, work: Callable[[int], R], number: int) -> R:
    result = work(number)
    lookup.shards[number].unmap_pages()
    return result


def _task(work: Shipped[Callable[[Any], R]], jobs: Iterator[tuple[int, Any]]) -> list[tuple[int, R]]:
    return [(number, work.get()(job)) for number, job in jobs]


def _join(results: list[list[R]]) -> list[R]:
    return list(chain.from_iterable(results))
