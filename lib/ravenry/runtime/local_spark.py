"""Launching a quiet local Spark: its output goes to a log file, never to the terminal.

It uses all cores, or those that its container or batch job allows. The end of the log is printed after an unexpected
failure. If a Python worker is killed, its task is tried once more, and `spark.master=local[*,N]` allows N attempts.
`TMPDIR` moves Spark's working files.

Delta's jars are fetched from Maven when a job needs them. Without a network, give them as `spark.jars`. A session of
the caller's own must have Delta loaded.
"""

from __future__ import annotations

import atexit
import importlib.metadata
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ravenry.runtime import class_archive, daemon
from ravenry.runtime.errors import RavenryError, require
from ravenry.runtime.machine import usable_cores, usable_memory
from ravenry.runtime.versions import check_spark, choose_java

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_TASK_ATTEMPTS = 2
"""A worker that was killed for memory may well get through once its neighbours have finished."""
# With only its quick compiler the JVM keeps 48 MB of machine code, which a run of many queries outgrows.
BRIEF_JVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:MetaspaceSize=256m"
_BUSY_JVM = "-XX:+UseParallelGC -XX:MetaspaceSize=256m"
# Or else glibc hands each block's arrays back to the system, and every page of the next block's has to be faulted in.
_KEEP_FREED_MEMORY = {
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_CANCEL_SECONDS = 2
_log: Path | None = None
_jvm: subprocess.Popen[bytes] | None = None


def check_java() -> None:
    """Refuse, with the install command, unless the installed Spark is one that works and has a Java to run on."""
    from pyspark import __version__

    check_spark(__version__)
    choose_java(__version__)


def delta_conf() -> dict[str, str]:
    """The settings that load Delta's jars from Maven for the installed Spark."""
    from pyspark import __version__

    require("delta", "spark", "Delta")
    spark = ".".join(__version__.split(".")[:2])
    return {
        "spark.jars.packages": f"io.delta:delta-spark_{spark}_2.13:{importlib.metadata.version('delta-spark')}",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": "1",
    }


def start(
    overrides: Mapping[str, str], *, delta: bool = False, brief: bool = False, preload: Sequence[str] = ()
) -> SparkSession:
    """Start Spark on this machine's cores. `overrides` win over the defaults, but add to the list of packages."""
    global _log, _jvm
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway
    from pyspark.sql import SparkSession

    scratch = Path(tempfile.mkdtemp(prefix="ravenry-spark-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    conf = _conf(overrides, scratch, delta, brief, preload)
    spark_conf = SparkConf(loadDefaults=False).setAll(list(conf.items()))
    _log = scratch / "spark.log"
    with _log.open("wb") as log:
        try:
            gateway = launch_gateway(spark_conf, {"stdout": log, "stderr": log})
        except PySparkRuntimeError:
            raise _failure_to_start(conf) from None
    _jvm = gateway.proc
    accumulators: Any = SparkContext(conf=spark_conf, gateway=gateway)._accumulatorServer
    accumulators.handle_error = lambda *_: None  # no job has any, and it prints a trace when the JVM ends first
    logging.getLogger("py4j").propagate = False  # this also silences the loggers of its modules
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True
    logging.getLogger().addFilter(lambda record: "py4j" not in record.pathname)  # it logs on the root logger too
    spark = SparkSession.builder.getOrCreate()
    if preload:
        threading.Thread(target=_wake_workers, args=(spark,), daemon=True).start()
    return spark


def stop() -> None:
    """End the JVM that `start` launched, and wait until it has gone."""
    from pyspark.sql import SparkSession

    if _jvm is not None and _jvm.stdin is not None:
        SparkSession.active().stop()
        _jvm.stdin.close()
        _jvm.wait()


def halt() -> None:
    """End that JVM whatever it is doing, so that no task writes anything more."""
    if _jvm is not None:
        _jvm.terminate()
        _jvm.wait()


def cancel_jobs() -> None:
    """Cancel its jobs. A signal's handler may call this, even while the main thread is in a call to the JVM."""

    def cancel() -> None:
        from pyspark.sql import SparkSession

        with suppress(Exception):  # it may still be starting, or have gone
            SparkSession.active().sparkContext.cancelAllJobs()

    if _jvm is not None:
        (thread := threading.Thread(target=cancel, daemon=True)).start()
        thread.join(_CANCEL_SECONDS)


def has_died() -> bool:
    """Whether that JVM has been killed or has crashed. Its connections break a moment before it ends."""
    with suppress(subprocess.TimeoutExpired):
        return _jvm is not None and _jvm.wait(0.05) != 0
    return False


def _wake_workers(spark: SparkSession) -> None:
    """Pay for the first job's set-up, and for the workers' imports, while the driver has other work."""
    with suppress(Exception):  # a real job will meet the same fault and report it
        spark.range(1, numPartitions=1).mapInArrow(lambda batches: batches, "id long").collect()


def log_tail(lines: int = 30) -> str:
    """The end of the local Spark's log; empty when ravenry started no Spark."""
    return "\n".join(_log.read_text(errors="replace").splitlines()[-lines:]) if _log and _log.exists() else ""


def _conf(
    overrides: Mapping[str, str], scratch: Path, delta: bool, brief: bool, preload: Sequence[str]
) -> dict[str, str]:
    heap, tuning = _heap_megabytes(), BRIEF_JVM if brief else _BUSY_JVM
    working_files = f'"-Djava.io.tmpdir={scratch.as_posix()}"'
    conf = {
        "spark.app.name": "ravenry",
        "spark.driver.memory": f"{heap}m",
        "spark.driver.maxResultSize": f"{heap // 2}m",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.driver.extraJavaOptions": f"{tuning} {working_files} {class_archive.use_option()}",
    }
    master = _with_retries(overrides.get("spark.master", "local[*]"))
    if master.startswith("local["):
        conf["spark.driver.host"] = conf["spark.driver.bindAddress"] = "127.0.0.1"
        conf["spark.sql.shuffle.partitions"] = str(4 * usable_cores())
        conf |= _KEEP_FREED_MEMORY
        if os.environ["PYSPARK_PYTHON"] == sys.executable and "SPARK_HOME" not in os.environ and os.name == "posix":
            conf["spark.python.daemon.module"] = daemon.__name__
            conf[f"spark.executorEnv.{daemon.PRELOAD}"] = ",".join(preload)
    if delta:
        conf |= delta_conf()
        if "delta" in overrides.get("spark.jars", "") + overrides.get("spark.jars.packages", ""):
            del conf["spark.jars.packages"]
    packages = ",".join(
        source["spark.jars.packages"] for source in (conf, overrides) if "spark.jars.packages" in source
    )
    return {**conf, **overrides, "spark.master": master} | ({"spark.jars.packages": packages} if packages else {})


def _with_retries(master: str) -> str:
    """A local master tries each task only once, unless its name says otherwise."""
    local = re.fullmatch(r"local(?:\[\s*(\d+|\*)\s*\])?", master)
    return f"local[{local[1] or 1},{_TASK_ATTEMPTS}]" if local else master


def _heap_megabytes() -> int:
    memory = usable_memory()
    return max(1024, min(memory // 4 >> 20, 2048 * usable_cores())) if memory else 2048


def _failure_to_start(conf: Mapping[str, str]) -> RavenryError:
    if "unresolved dependency" in log_tail(200):
        return RavenryError(
            f"Spark could not fetch {conf.get('spark.jars.packages')} from Maven. Check the network, name a mirror "
            "with --spark-conf spark.jars.repositories=URL, or pass the jars with --spark-conf spark.jars=A.jar,B.jar."
        )
    return RavenryError(f"Spark did not start. Its last words:\n{log_tail(8)}")
