"""How a command ends early: on a signal, or with one message where the machine is the cause."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ravenry.runtime import local_spark
from ravenry.runtime.errors import RavenryError, of_resources

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass
class Stop:
    signal: int | None = None
    """The signal that came, if any."""


@contextmanager
def on_signals() -> Iterator[Stop]:
    """Inside the block, either signal raises `KeyboardInterrupt`. One that the process ignores stays ignored."""
    stop = Stop()

    def interrupt(number: int, frame: Any) -> None:
        stop.signal = number
        local_spark.cancel_jobs()
        raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    usual = (signal.SIG_DFL, signal.default_int_handler)
    earlier = {own: signal.signal(own, interrupt) for own in _SIGNALS if is_main and signal.getsignal(own) in usual}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def explained(error: Exception) -> RavenryError | None:
    """None for an error that only its traceback can explain."""
    if local_spark.has_died():
        return of_resources(local_spark.log_tail()) or RavenryError(
            "Spark's Java process ended in mid-run, most likely killed for want of memory. Free some memory, or "
            "run fewer tasks at once with --spark-conf spark.master=local[N]. If it crashed, its report is "
            f"hs_err_pid*.log, here or in {tempfile.gettempdir()}."
        )
    if isinstance(error, RavenryError):
        return error
    if exhausted := of_resources(f"{type(error).__name__}: {error}"):
        return exhausted
    return RavenryError(str(error)) if isinstance(error, OSError) else None
