"""Fixtures for all tests. They share one Spark session, with the real Delta jars."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, settings

import ravenry.cli
from ravenry.runtime import local_spark, tasks
from ravenry.runtime.errors import RavenryError

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"


@pytest.fixture(scope="session")
def spark():
    # viewfs://remote/files/tmp/x is /tmp/x, reached through Hadoop as a bucket would be.
    conf = {"spark.master": "local[2]", "spark.hadoop.fs.viewfs.mounttable.remote.link./files": "file:///"}
    local_spark.check_java()
    try:
        return local_spark.start(conf, delta=True, brief=True, preload=["ravenry.search.scan.warm"])
    except RavenryError as error:
        if "from Maven" not in str(error):
            raise
        return local_spark.start(conf, brief=True)


@pytest.fixture(scope="session")
def delta_spark(spark):
    if "Delta" not in spark.conf.get("spark.sql.extensions", ""):
        pytest.skip("Delta's jars could not be fetched from Maven")
    return spark


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip("the reference data is not in ../shared/reference")
    return REFERENCE


@pytest.fixture
def tasks_here(monkeypatch):
    """Call this to run the tasks that read files in this process, with no Spark job. Most random cases need none."""
    runs, on_spark = {}, tasks._merged_on_executors

    def remembering(spark, values, make=tasks.one_per_task):
        frame = make(spark, values)
        runs[id(frame)] = frame, values
        return frame

    def here(spark, feeds, work, merge):
        if any(id(feed.frame) not in runs for feed in feeds):
            return on_spark(spark, feeds, work, merge)
        batches = [(feed, pa.record_batch({"value": [run]})) for feed in feeds for run in runs[id(feed.frame)][1]]
        results = [result for feed, batch in batches for result in tasks._task(feed.blocks, work, [batch])]
        return SimpleNamespace(collect=lambda: [result[0].to_pylist() for result in results])

    def switch_on():
        monkeypatch.setattr(tasks, "one_per_task", remembering)
        monkeypatch.setattr(tasks, "_merged_on_executors", here)

    return switch_on


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def ok(self):
        assert self.status == 0, self.err
        return self

    def refused(self, *phrases):
        """Assert status 2 and one plain message that holds every phrase."""
        assert self.status == 2, self.err
        assert self.err.count("Error: ") == 1 and "Traceback" not in self.err and "\tat " not in self.err, self.err
        for phrase in phrases:
            assert str(phrase) in self.err, self.err
        return self

    def json_lines(self):
        return [json.loads(line) for line in self.ok().out.splitlines()]


@pytest.fixture
def cli(spark, capsys):
    """Run a command in this process, on the shared session."""

    def run(*arguments):
        capsys.readouterr()
        status = ravenry.cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file under the test's folder, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
