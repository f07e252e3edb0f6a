"""Traces take turns, so that no paste, and no number of them, can use up the machine.

- Two run at a time. While more are asked for, each is answered within about 4 seconds, or else refused with status 503.
- A trace stops as soon as its client has left.
- A text is refused with status 400 if it matches in over 100,000 places, or if the index repeats its phrases over a
  million times in one stretch, or all through 8 million tokens of one document. `ravenry trace` has no such limits.

A trace that is answered is always whole.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from ravenry.runtime.checkpoints import Load, watched_by
from ravenry.runtime.errors import InputError

T = TypeVar("T")
AT_ONCE = 2
SECONDS_IN_A_CROWD = 3.5
MOST = Load(tokens=8_000_000, runs=1_000_000, alignments=100_000)
_BUSY = "The explorer is busy with other traces. Try again in a moment"
_REMEDY = "Leave out its most common passage, or trace it with `ravenry trace --index`, which has no such limit."


@dataclass(eq=False)
class _Trace:
    """One request, from its arrival."""

    arrival: float = field(default_factory=time.monotonic)
    is_crowded: bool = False
    has_left: bool = False
    alignments: int = 0

    def check(self, load: Load) -> None:
        if self.has_left or (self.is_crowded and time.monotonic() - self.arrival > SECONDS_IN_A_CROWD):
            raise HTTPException(503, _BUSY)
        self.alignments += load.alignments
        if self.alignments > MOST.alignments:
            raise InputError(f"The index has this text in over {MOST.alignments:,} places. {_REMEDY}")
        if load.tokens > MOST.tokens or load.runs > MOST.runs:
            raise InputError(f"The index repeats phrases of this text too often to trace it here. {_REMEDY}")

    def run(self, work: Callable[[], T]) -> T:
        self.check(Load())
        with watched_by(self.check):
            return work()

    async def watch(self, request: Request) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        self.has_left = True


class Turns:
    def __init__(self) -> None:
        self._free = asyncio.Semaphore(AT_ONCE)
        self._traces: set[_Trace] = set()

    async def take(self, request: Request, work: Callable[[], T]) -> T:
        """Do the work in a thread when its turn has come. The request's body must have been read."""
        trace = _Trace()
        self._traces.add(trace)
        for own in self._traces:
            own.is_crowded |= len(self._traces) > AT_ONCE
        watching = asyncio.create_task(trace.watch(request))
        try:
            await self._wait()
            try:
                return await run_in_threadpool(trace.run, work)
            finally:
                self._free.release()
        finally:
            watching.cancel()
            self._traces.remove(trace)

    async def _wait(self) -> None:
        try:
            await asyncio.wait_for(self._free.acquire(), SECONDS_IN_A_CROWD)
        except asyncio.TimeoutError:
            raise HTTPException(503, _BUSY) from None
