"""The command in a process of its own, where it must start Spark itself."""

import os
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

from tests.brute_force import rows

ROOT = Path(__file__).parents[2]


def ravenry(*arguments, **environment):
    command = [sys.executable, "-m", "ravenry", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.fixture
def flags(write, tmp_path):
    return [
        "--corpus",
        write("train.txt", "a b c\n"),
        "--generations",
        write("g.txt", "b c d\n"),
        "--out",
        tmp_path / "out",
    ]


def test_the_terminal_shows_steps_and_no_spark_noise(flags):
    done = ravenry("novelty", *flags)
    assert done.returncode == 0 and "Report: " in done.stdout
    assert all(line.endswith(" s)") for line in done.stderr.splitlines()), done.stderr


def test_a_fault_that_an_executor_finds_is_one_message(flags, write):
    write("train.txt", b"a b\n\xff\n")
    done = ravenry("novelty", *flags)
    (message,) = (line for line in done.stderr.splitlines() if not line.endswith(" s)"))
    assert done.returncode == 2 and "train.txt, line 2: invalid UTF-8" in message


def test_input_is_checked_before_java_is_needed(flags, write, tmp_path):
    no_java, flags = {"JAVA_HOME": str(tmp_path)}, [*flags, "--spark-conf", "spark.driver.memory=1g"]
    assert "has 2 prompts" in ravenry("novelty", *flags, "--prompts", write("p.txt", "a\nb\n"), **no_java).stderr
    done = ravenry("novelty", *flags, **no_java)
    assert done.returncode == 2 and "apt-get install openjdk" in done.stderr


def test_help_imports_nothing_heavy():
    done = ravenry("novelty", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0 and "--generations" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"pyspark", "numba", "numpy", "pyarrow", "torch"}


@pytest.mark.lengthy
def test_spark_submit(flags, tmp_path):
    home = Path(pyspark.__file__).parent
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(home)}
    command = [home / "bin" / "spark-submit", "--master", "local[2]", ROOT / "jobs" / "novelty.py", *flags]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    assert rows(tmp_path / "out", "passages")[0]["training"] == [2, 3, 1]


@pytest.mark.lengthy
def test_spark_connect(flags, write, tmp_path):
    script = """
import sys
from pyspark.sql import SparkSession
import ravenry, ravenry.cli
spark = SparkSession.builder.remote("local[2]").getOrCreate()
assert ravenry.cli.run(["novelty", *sys.argv[1:]]) == 0
result = ravenry.audit_novelty(spark, spark.createDataFrame([("a b",)], "text string"), ["a b"], min_span=2)
assert [row["count"] for row in result.spans.collect()] == [1]
nothing = ravenry.audit_novelty(spark, spark.createDataFrame([("a b",)], "text string"), ["c d"]).spans
assert nothing.collect() == [] and nothing.dtypes == result.spans.dtypes
try:
    ravenry.audit_novelty(spark, spark.sql("select cast(null as string) as text"), ["a"])
except ravenry.InputError as error:
    print("refused:", error)
"""
    command = [sys.executable, write("connect.py", script), *flags]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYSPARK_PYTHON": sys.executable}, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "refused: DataFrame" in done.stdout
    assert rows(tmp_path / "out", "passages")[0]["training"] == [2, 3, 1]
