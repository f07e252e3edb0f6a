"""The record of one run, which becomes `run.json`."""

from __future__ import annotations

import importlib.metadata
import logging
import platform
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ravenry.runtime import progress
from ravenry.runtime.redaction import redacted
from ravenry.runtime.session import Session
from ravenry.version import __version__

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

FORMAT = 1
"""A result folder and its tables: `format` in `run.json`."""
HALF_CHARACTERS = "half_characters_replaced"
"""The one count of the reader's that is of text it mended, not of text it left out."""
_log = logging.getLogger("ravenry")


class Run:
    """What produced a result: settings, inputs, versions, timings, warnings and all that was skipped."""

    def __init__(
        self, job: str, settings: BaseModel, packages: Sequence[str] = (), session: Session | None = None
    ) -> None:
        self.job = job
        self.settings = settings.model_dump(mode="json")
        self.inputs: dict[str, Any] = {}
        self.skipped: Counter[str] = Counter()
        self.warnings: list[str] = []
        self.cut_texts: list[dict[str, Any]] = []
        """For each run that had a model write the texts behind this result: how many ended at the token limit."""
        self.timings: dict[str, float] = {}
        self.packages = ["pyspark", "pyarrow", "numpy", "numba", *packages]
        """Those whose versions are recorded."""
        self._session = session
        self._spark_version: str | None = None
        self._started, self._clock = _now(), time.perf_counter()

    @contextmanager
    def step(self, label: str, spark: SparkSession | None = None) -> Iterator[None]:
        """Time a step and show it in the terminal, with the progress of its tasks if `spark` runs them."""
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

    def spark_if_used(self, session: Session) -> SparkSession | None:
        """The same, or None if tasks run in this process."""
        return self.spark(session) if session.uses_spark else None

    def end(self) -> None:
        """What its session does from now on, such as opening a table of the result, is no part of the run."""
        if self._session:
            self._spark_version, self._session = self._session.version_used, None

    def warn(self, message: str) -> None:
        """Tell the user now, and keep the message for `run.json` and the report."""
        if message not in self.warnings:
            self.warnings.append(message)
            _log.warning("%s", message)

    def warn_of(self, doubts: Iterable[str | None]) -> None:
        for doubt in filter(None, doubts):
            self.warn(doubt)

    def carry_warnings(self, earlier: Mapping[str, Any]) -> None:
        """Repeat what an earlier step's `run.json` warned about, since it bears on this result too."""
        for warning in earlier.get("warnings", ()):
            self.warn(warning)
        self.carry_cut_texts(earlier)

    def count_cut_texts(self, model: str, cut: int, texts: int) -> None:
        if cut:
            self.cut_texts.append({"model": model, "cut": cut, "texts": texts, "counted": _now().isoformat()})

    def carry_cut_texts(self, earlier: Mapping[str, Any]) -> None:
        """Take over an earlier step's counts. One that comes by several ways is taken once."""
        self.cut_texts += [count for count in earlier.get("cut_texts", ()) if count not in self.cut_texts]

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
        """The record as results hold it, which is without secrets."""
        spark = self._session.version_used if self._session else self._spark_version
        versions = {"ravenry": __version__, "python": platform.python_version(), "spark": spark}
        for package in self.packages:
            with suppress(importlib.metadata.PackageNotFoundError):
                versions[package] = importlib.metadata.version(package)
        timings = {**self.timings, "total": time.perf_counter() - self._clock}
        return {
            "format": FORMAT,
            "tool": "ravenry",
            "job": self.job,
            "engine": "spark" if spark else "python",
            "started": self._started.isoformat(timespec="seconds"),
            "settings": redacted(self.settings),
            "seeds": {name: value for name, value in self.settings.items() if "seed" in name},
            "inputs": redacted(self.inputs),
            "versions": versions,
            "timings": {label: round(seconds, 3) for label, seconds in timings.items()},
            "skipped": dict(sorted(self.skipped.items())),
            "warnings": self.warnings,
            "cut_texts": self.cut_texts,
        }


def _now() -> datetime:
    return datetime.now(timezone.utc)
