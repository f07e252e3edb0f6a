"""The record of one run, which becomes `run.json`."""

from __future__ import annotations

import importlib.metadata
import logging
import platform
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ravenry.runtime import progress
from ravenry.runtime.session import Session
from ravenry.version import __version__

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

FORMAT = 1
HALF_CHARACTERS = "half_characters_replaced"
"""The one count of the reader's that is of text it mended, not of text it left out."""
_SECRET = re.compile(r"secret|password|token|key|credential|sas", re.IGNORECASE)
_log = logging.getLogger("ravenry")


class Run:
    """What produced a result: settings, inputs, versions, timings, warnings and all that was skipped."""

    def __init__(self, job: str, settings: BaseModel, packages: Sequence[str] = ()) -> None:
        self.job = job
        self.settings = settings.model_dump(mode="json")
        if "spark_conf" in self.settings:
            self.settings["spark_conf"] = [_redacted(item) for item in self.settings["spark_conf"]]
        self.inputs: dict[str, Any] = {}
        self.skipped: Counter[str] = Counter()
        self.warnings: list[str] = []
        self.timings: dict[str, float] = {}
        self._packages = ("pyspark", "pyarrow", "numpy", "numba", *packages)
        self._spark_version: str | None = None
        self._started, self._clock = datetime.now(timezone.utc), time.perf_counter()

    @contextmanager
    def step(self, label: str, spark: SparkSession | None = None) -> Iterator[None]:
        """Time a step and show it in the terminal, with the progress of its tasks if `spark` runs them."""
        if spark is not None:
            self._spark_version = spark.version
        start = time.perf_counter()
        with progress.showing(label, spark):
            yield
        self.timings[label] = self.timings.get(label, 0.0) + time.perf_counter() - start

    def spark(self, session: Session) -> SparkSession:
        """The Spark session. Waiting for it to start is a step."""
        if not session.ready:
            with self.step("Starting Spark"):
                session.get()
        return session.get()

    def warn(self, message: str) -> None:
        """Tell the user now, and keep the message for `run.json` and the report."""
        if message not in self.warnings:
            self.warnings.append(message)
            _log.warning("%s", message)

    def carry_warnings(self, earlier: Mapping[str, Any]) -> None:
        """Repeat what an earlier step's `run.json` warned about, since it bears on this result too."""
        for warning in earlier.get("warnings", ()):
            self.warn(warning)

    def skip(self, counts: Mapping[str, int], what: str, consequence: str) -> None:
        """Count input that was left out, by kind, and warn about it."""
        self.mended(counts.get(HALF_CHARACTERS, 0))
        if left_out := sorted(item for item in counts.items() if item[0] != HALF_CHARACTERS):
            self.skipped.update(dict(left_out))
            listed = ", ".join(f"{kind.replace('_', ' ')}: {count:,}" for kind, count in left_out)
            self.warn(f"{what} ({listed}). {consequence}")

    def mended(self, half_characters: int) -> None:
        """Count the halves of surrogate pairs that were replaced, and warn about them."""
        if half_characters:
            self.skipped[HALF_CHARACTERS] += half_characters
            self.warn(f"Half characters, such as an emoji cut in two, were read as U+FFFD: {half_characters:,}.")

    def as_json(self) -> dict[str, Any]:
        versions = {"ravenry": __version__, "python": platform.python_version(), "spark": self._spark_version}
        for package in self._packages:
            with suppress(importlib.metadata.PackageNotFoundError):
                versions[package] = importlib.metadata.version(package)
        timings = {**self.timings, "total": time.perf_counter() - self._clock}
        return {
            "format": FORMAT,
            "tool": "ravenry",
            "job": self.job,
            "started": self._started.isoformat(timespec="seconds"),
            "settings": self.settings,
            "seeds": {name: value for name, value in self.settings.items() if "seed" in name},
            "inputs": self.inputs,
            "versions": versions,
            "timings": {label: round(seconds, 3) for label, seconds in timings.items()},
            "skipped": dict(sorted(self.skipped.items())),
            "warnings": self.warnings,
        }


def _redacted(item: str) -> str:
    key = item.split("=", 1)[0]
    return f"{key}=***" if _SECRET.search(key) else item
