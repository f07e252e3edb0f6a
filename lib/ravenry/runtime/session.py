"""Finding the caller's Spark session, or starting a local one when there is none."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING
from weakref import WeakSet

from ravenry.runtime import local_spark
from ravenry.runtime.errors import InputError, require
from ravenry.runtime.machine import usable_cores
from ravenry.runtime.versions import check_spark

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_PROVIDED_BY = ("PYSPARK_GATEWAY_PORT", "SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION")
QUICKER_THAN_SPARK = 600_000_000
"""The bytes of plain text that one process scans for exact matches while a local Spark starts, in five seconds."""
_supported: WeakSet[SparkSession] = WeakSet()


class Session:
    """A Spark session that starts when first needed, or in the background while the driver works.

    `delta` loads Delta's jars into a local session. `brief` tunes its JVM for a quick start rather than for
    throughput, which suits jobs whose work is all in Python tasks. Both, and `conf`, may be set until the session
    starts. A session started here lasts as long as the process.

    Attributes:
        version_used: Spark's version, once something has asked for the session.
    """

    def __init__(
        self, spark: SparkSession | None = None, conf: Sequence[str] = (), *, delta: bool = False, brief: bool = False
    ) -> None:
        self.delta, self.brief = delta, brief
        self._spark = spark and _checked(spark)
        self.conf = dict(item.split("=", 1) for item in conf)
        self._starting: Future[SparkSession] | None = None
        self.version_used: str | None = None

    @property
    def provided(self) -> bool:
        """Whether the caller, spark-submit, Spark Connect or Databricks supplies the session."""
        if self._spark is not None or any(name in os.environ for name in _PROVIDED_BY):
            return True
        return "pyspark.sql" in sys.modules and _running() is not None

    @property
    def uses_spark(self) -> bool:
        """Whether tasks go to Spark however small they are: it is there already, or the user has asked for it."""
        return self._starting is not None or self.provided or bool(self.conf) or self.delta

    def needs_spark(self, weight: float) -> bool:
        """Whether tasks go to Spark, if they take as long as a scan of `weight` bytes of plain text."""
        return self.uses_spark or weight > QUICKER_THAN_SPARK

    @property
    def ready(self) -> bool:
        """Whether `get` would return at once."""
        return self._spark is not None or (self._starting is not None and self._starting.done())

    def start(self, preload: Sequence[str] = ()) -> None:
        """Begin to start the session, and return at once. A local one imports `preload` once for all its workers."""
        if self._spark is not None or self._starting is not None:
            return
        require("pyspark", "spark", "This job")
        if self.provided:
            self._spark = _checked(self._attach())
            return
        local_spark.check_java()
        pool = ThreadPoolExecutor(1)
        self._starting = pool.submit(local_spark.start, self.conf, delta=self.delta, brief=self.brief, preload=preload)
        pool.shutdown(wait=False)

    def get(self) -> SparkSession:
        """The session, once it is up."""
        self.start()
        if self._spark is None:
            assert self._starting is not None
            self._spark = _checked(self._starting.result())
        self.version_used = self.version_used or self._spark.version
        return self._spark

    def _attach(self) -> SparkSession:
        from pyspark.sql import SparkSession

        if (spark := _running()) is None:
            return SparkSession.builder.config(map=dict(self.conf)).getOrCreate()
        for key, value in self.conf.items():
            if not spark.conf.isModifiable(key):
                raise InputError(f"Spark is already running, so {key} cannot change. Set it where Spark is started.")
            spark.conf.set(key, value)
        return spark


def _checked(spark: SparkSession) -> SparkSession:
    if spark not in _supported:
        check_spark(spark.version)
        _supported.add(spark)
    return spark


def _running() -> SparkSession | None:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None


def spark_setting(spark: SparkSession, key: str) -> str:
    """Empty if it is not set, or if the platform hides it, as Databricks' serverless compute hides most."""
    from pyspark.errors import PySparkException

    try:
        return spark.conf.get(key, None) or ""
    except PySparkException:
        return ""


def is_connect(spark: SparkSession) -> bool:
    """Whether the session talks to a Spark Connect server, which may be on another machine."""
    return type(spark).__module__.startswith("pyspark.sql.connect")


def local_cores(spark: SparkSession) -> int | None:
    """How many tasks run at once when all of them run on this machine; None on a cluster."""
    if is_connect(spark):
        return None
    local = re.fullmatch(r"local(?:\[\s*(\d+|\*)\s*(?:,\s*\d+\s*)?\])?", spark_setting(spark, "spark.master"))
    if local is None:
        return None
    return usable_cores() if local[1] == "*" else int(local[1] or 1)
