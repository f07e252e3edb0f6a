"""What the machine does to a run, and the versions that are refused."""

import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from pyspark.errors import AnalysisException

from ravenry.cli.stopping import explained
from ravenry.runtime import swap, versions
from ravenry.runtime.errors import InputError, RavenryError, from_executors
from ravenry.runtime.paths import local_path, spark_path
from ravenry.runtime.session import Session, local_cores


def in_a_task(spark, action):
    def task(batches):
        action()
        yield from batches

    with from_executors():
        return spark.range(1, numPartitions=1).mapInArrow(task, "id long").collect()


def test_a_killed_worker_is_tried_again_and_then_memory_is_named(spark, tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    assert len(in_a_task(spark, die_once)) == 1 and (tmp_path / "died").exists()
    with pytest.raises(RavenryError, match="want of memory"):
        in_a_task(spark, lambda: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(RavenryError, match="Python ran out of memory"):
        in_a_task(spark, partial(bytearray, 1 << 60))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs /dev/full")
def test_a_full_disk_is_named_wherever_it_is_met(spark):
    def write():
        with open("/dev/full", "wb", buffering=0) as file:
            file.write(b"x")

    with pytest.raises(RavenryError, match="A disk is full"):
        in_a_task(spark, write)
    with pytest.raises(OSError) as on_driver:
        write()
    assert "A disk is full" in str(explained(on_driver.value))
    assert explained(KeyError("a bug")) is None


def test_the_draft_of_a_killed_run_is_removed_but_not_one_in_use(tmp_path):
    script = "import os, sys; from ravenry.runtime import swap\nwith swap.local(*sys.argv[1:]): os._exit(0)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "a", f"{swap.DRAFT_PREFIX}killed"], check=True)
    assert list(tmp_path.glob("*killed*"))
    with swap.local(f"{tmp_path}/b", f"{swap.DRAFT_PREFIX}1") as (in_use, _):
        with swap.local(f"{tmp_path}/c", f"{swap.DRAFT_PREFIX}2"):
            assert os.path.isdir(in_use)
        assert not list(tmp_path.glob("*killed*"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spark_version", "java", "works"),
    [("4.1.2", "1.8.0", False), ("4.1.2", "21.0.1", True), ("4.1.2", "25", False), ("4.2.0", "25", True)],
)
def test_a_java_that_spark_cannot_use_is_refused(write, tmp_path, monkeypatch, spark_version, java, works):
    write("jdk/bin/java", f"#!/bin/sh\necho 'openjdk version \"{java}\"' >&2\n").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "jdk"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    if not works:
        with pytest.raises(InputError, match=r"needs Java 17 to 21, and .* is Java (8|25)\."):
            versions.choose_java(spark_version)
    write("venv/java/bin/java", "").chmod(0o755)
    write("venv/java/release", 'JAVA_VERSION="17.0.2"')
    versions.choose_java(spark_version)
    assert os.environ["JAVA_HOME"] == str(tmp_path / ("jdk" if works else "venv/java"))


def test_spark_3_is_refused_at_once():
    with pytest.raises(InputError, match=r"needs Spark 4\.0 or later, and this is Spark 3\.5\.1"):
        Session(type("Spark", (), {"version": "3.5.1"})())


def test_a_setting_that_the_platform_hides_counts_as_unset(spark, monkeypatch):
    def refuse(*_):
        raise AnalysisException("[CONFIG_NOT_AVAILABLE]")

    monkeypatch.setattr(type(spark.conf), "get", refuse)
    assert local_cores(spark) is None


def test_a_databricks_volume_does_not_reach_spark_as_a_local_file(monkeypatch):
    assert spark_path("/Volumes/a/b") == "file:///Volumes/a/b"
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "17.3")
    assert (spark_path("/Volumes/a/b"), spark_path("/tmp/a")) == ("dbfs:/Volumes/a/b", "file:///tmp/a")
    assert local_path("dbfs:/Volumes/a/b") == "/Volumes/a/b"
