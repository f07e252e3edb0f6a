"""A Spark application that runs launchers from jobs/ when a test asks, so that many jobs share one start of Spark.

Usage: driver.py PORT [ARCHIVE]. A Spark Connect client sends the packed environment ARCHIVE to the executors.
"""

import io
import json
import runpy
import socket
import sys
from contextlib import redirect_stderr, redirect_stdout

from pyspark.sql import SparkSession


def launch(path, *arguments):
    sys.argv, status = [path, *arguments], 0
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            runpy.run_path(path, run_name="__main__")
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue(), err.getvalue()


def look(*paths):
    """For each executor, where its ravenry is and which of the paths it sees."""

    def task(batches):
        import os

        import pyarrow as pa

        import ravenry

        seen = json.dumps([ravenry.__file__, list(filter(os.path.exists, paths))])
        return (pa.record_batch({"seen": [seen]}) for _ in batches)

    return [json.loads(row[0]) for row in spark.range(0, 2, 1, 2).mapInArrow(task, "seen string").distinct().collect()]


def listed(pattern):
    """The files that a pattern names."""
    from ravenry.io.listing import list_inputs
    from ravenry.runtime.session import Session

    return [file.path for file in list_inputs(Session(spark), [pattern], "corpus").files]


def opened_by_tasks(path, size):
    from ravenry.runtime.filesystems.access import file_system_for_tasks
    from ravenry.runtime.session import Session

    return file_system_for_tasks(Session(spark), path, int(size)) is not None


def temporary_folder():
    import tempfile

    return tempfile.gettempdir()


if __name__ == "__main__":
    spark = SparkSession.builder.getOrCreate()
    for archive in sys.argv[2:]:
        spark.addArtifact(f"{archive}#environment", archive=True)
        spark.conf.set("spark.sql.execution.pyspark.python", "environment/bin/python")
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as test, test.makefile("rw") as channel:
        for request in channel:
            name, *arguments = json.loads(request)
            print(json.dumps(globals()[name](*arguments)), file=channel, flush=True)
