"""Fixtures for all tests. They share one Spark session, with the real Delta jars."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import ravenry.cli
from ravenry.runtime import local_spark, session, tasks
from ravenry.runtime.errors import RavenryError
from ravenry.runtime.session import Session

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes may hold the time, and every worker must give a test the same name."""
    return argname if isinstance(val, bytes) else None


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
    """Call this to run the tasks that read files in this process, even on a given session, divided as for two cores."""
    runs = tasks.Units.runs

    def switch_on():
        monkeypatch.setattr(Session, "needs_spark", lambda session, weight: math.isinf(weight))
        monkeypatch.setattr(tasks.Units, "runs", lambda units, cores: runs(units, 2))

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
def cli_on_spark(spark, capsys):
    """Run a command in this process, which finds the shared session running, as it would under spark-submit."""

    def run(*arguments):
        capsys.readouterr()
        status = ravenry.cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def cli(cli_on_spark, spark, monkeypatch):
    """The same as at a terminal, where small input takes no Spark job. A command that starts Spark gets the shared one.

    Tasks that are called directly are divided as for two cores, so that their results have to be merged.
    """
    runs = tasks.Units.runs

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(session, "_PROVIDED_BY", ())
            patch.setattr(session, "_running", lambda: None)
            patch.setattr(local_spark, "start", lambda conf, **tuning: spark)
            patch.setattr(local_spark, "check_java", lambda: None)
            patch.setattr(tasks.Units, "runs", lambda units, cores: runs(units, cores and max(cores, 2)))
            return cli_on_spark(*arguments)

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
