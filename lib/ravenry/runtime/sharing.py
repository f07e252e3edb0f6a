"""Whether the cluster's machines see a local folder.

Spark does not check. Each executor would write its rows to its own disk, and the table would silently lack them.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from ravenry.runtime.devices import task_slots
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import is_remote, literal_path, local_path
from ravenry.runtime.session import is_connect, local_cores
from ravenry.runtime.swap import PREFIX

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_shared: WeakKeyDictionary[SparkSession, set[Path]] = WeakKeyDictionary()


def check_shared(spark: SparkSession, folder: str) -> None:
    """Refuse a local folder that Spark cannot write tables in. The folder is made if it does not exist."""
    if not is_shared(spark, folder):
        raise InputError(
            f"The cluster cannot see {local_path(folder)}, so it cannot write tables there. Choose an --out that all "
            "machines share: a URI such as s3a://bucket/result, or a folder that they all mount at the same path."
        )


def is_shared(spark: SparkSession, folder: str) -> bool:
    """Whether Spark can write tables in a folder. A local one is made if it does not exist."""
    if is_remote(folder) or local_cores(spark) is not None:
        return True
    path, proven = Path(local_path(folder)), _shared.setdefault(spark, set())
    if proven & {path, *path.parents}:
        return True
    path.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{PREFIX}-probe-", dir=path) as probe:
        os.chmod(probe, 0o755)
        Path(probe, "marker").write_text("shared")
        if not (executors_see(spark, probe) and _server_sees(spark, f"{probe}/marker")):
            return False
    proven.add(path)
    return True


def executors_see(spark: SparkSession, path: str) -> bool:
    """Whether tasks find a local path."""
    if local_cores(spark) is not None:
        return True
    tasks = task_slots(spark)
    answers = spark.range(0, tasks, 1, tasks).mapInArrow(partial(_look, path), "seen boolean").collect()
    return all(row["seen"] for row in answers)


def _look(path: str, batches: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa

    return (pa.record_batch({"seen": [os.path.exists(path)]}) for _ in batches)


def _server_sees(spark: SparkSession, path: str) -> bool:
    """Spark's driver commits a table. Without Spark Connect, it is on this machine."""
    from pyspark.errors import AnalysisException

    try:
        return not is_connect(spark) or bool(spark.read.format("binaryFile").load(literal_path(path)).inputFiles())
    except AnalysisException:
        return False
