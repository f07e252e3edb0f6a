"""When the next request may go."""

import math
import random
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0


class Pacer:
    """Spaces the requests of all a task's threads `interval` seconds apart, and holds them all during a pause."""

    def __init__(self, interval: float, delay: float = 0.0) -> None:
        self._interval, self._next = interval, time.monotonic() + delay
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def wait(self, at_least: float = 0.0) -> bool:
        """Wait for a turn. False if the work was stopped first."""
        while not self._stopped.wait(at_least):
            with self._lock:
                now = time.monotonic()
                if now >= self._next:
                    self._next = now + self._interval
                    return True
                at_least = self._next - now
        return False

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)

    def stop(self) -> None:
        self._stopped.set()


class InFlightLimit:
    """How many of a task's requests may be under way at once. It falls when the server has no room for them."""

    def __init__(self, most: int) -> None:
        self._most, self._in_flight, self._changed = most, 0, threading.Condition()

    @contextmanager
    def admitted(self) -> Iterator[int]:
        """Wait for room, and give the limit under which the request goes."""
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight < self._most)
            self._in_flight += 1
            most = self._most
        try:
            yield most
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify()

    def halve(self, too_many: int) -> None:
        with self._changed:
            self._most = min(self._most, max(too_many // 2, 1))


def backoff(attempt: int) -> float:
    """Seconds before a retry: doubling, and jittered so that threads do not return together."""
    return min(_FIRST_BACKOFF * 2 ** min(attempt, 16), _LONGEST_BACKOFF) * random.uniform(0.75, 1)


def asked_pause(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for: in `retry-after-ms`, or else in `Retry-After` as seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0.0)
    date = parsedate_tz(headers.get("retry-after", ""))
    return None if date is None else max(mktime_tz(date) - time.time(), 0.0)
