"""Ctrl-C and SIGTERM: both unwind the job, so that it removes its drafts and gives up its locks."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ravenry.runtime import local_spark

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
