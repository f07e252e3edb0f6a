"""Progress in the terminal. Nothing is shown unless the command line has switched it on."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ravenry.runtime.session import is_connect

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from rich.console import Console

_LOG_EVERY_SECONDS = 30
_console: Console | None = None
_busy = threading.Lock()


@contextmanager
def shown_on(console: Console | None) -> Iterator[None]:
    """Show the steps that run inside the block; or with no console, hide them."""
    global _console
    previous, _console = _console, console
    try:
        yield
    finally:
        _console = previous


def announce(heading: str) -> None:
    """Head the steps that follow, or say how they will be done."""
    if _console is not None:
        _console.print(heading, style="bold", markup=False, highlight=False, soft_wrap=True)


@contextmanager
def showing(label: str, spark: SparkSession | None = None) -> Iterator[None]:
    """Show one step: a bar in a terminal, a line now and then in a log. Steps inside it stay silent."""
    console = _console
    if console is None or not _busy.acquire(blocking=False):
        yield
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.description}", markup=False)
    columns = (SpinnerColumn(), text, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal)
    task = bar.add_task(label, total=None)
    start = logged = time.perf_counter()

    def update(done: int, total: int) -> None:
        nonlocal logged
        bar.update(task, completed=done, total=total)
        if not console.is_terminal and time.perf_counter() - logged > _LOG_EVERY_SECONDS:
            logged = time.perf_counter()
            console.print(f"{label}: {done} of {total} tasks", markup=False, highlight=False)

    try:
        with bar, _polling(spark, update):
            yield
    finally:
        _busy.release()
    console.print(f"{label} ({time.perf_counter() - start:.1f} s)", style="dim", markup=False, highlight=False)


@contextmanager
def _polling(spark: SparkSession | None, update: Callable[[int, int], None]) -> Iterator[None]:
    stop = threading.Event()

    def poll(spark: SparkSession) -> None:
        with suppress(Exception):  # some platforms forbid the status tracker; the step then shows no percentage
            tracker = spark.sparkContext.statusTracker()
            while not stop.wait(0.5):
                stages = [info for stage in tracker.getActiveStageIds() if (info := tracker.getStageInfo(stage))]
                if stages:
                    update(sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages))

    if spark is not None and not is_connect(spark):
        threading.Thread(target=poll, args=(spark,), daemon=True).start()
    try:
        yield
    finally:
        stop.set()
