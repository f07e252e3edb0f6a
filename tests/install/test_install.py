"""Installing as a user would, into empty environments. `make test-install` runs these; each takes a minute or two.

The git URL and the clone hold the last commit, not the working tree.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

import ravenry
from ravenry.sample import FOLDER as SAMPLE
from ravenry.sample import novelty_inputs
from tests.brute_force import summary
from tests.explorer.served import serving

ROOT = Path(__file__).parents[2]


def run(folder, *command, **variables):
    outside = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYSPARK", "PYTHONPATH", "MAKE"))
    }
    done = subprocess.run(command, cwd=folder, env=outside | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def expected(spark, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    ravenry.run_novelty(ravenry.NoveltyConfig(**novelty_inputs(), out=out), spark)
    return summary(out)["results"]


@pytest.fixture
def empty(tmp_path):
    """The programs of a new virtual environment."""
    run(tmp_path, sys.executable, "-m", "venv", "venv")
    return tmp_path / "venv" / "bin"


def test_the_wheel(empty, tmp_path, expected):
    run(tmp_path, empty / "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = tmp_path.glob("ravenry-*.whl")
    run(tmp_path, empty / "pip", "install", wheel)
    installed = [package["name"] for package in json.loads(run(tmp_path, empty / "pip", "list", "--format=json"))]
    assert "ravenry" in installed and "pyspark" not in installed
    run(tmp_path, empty / "ravenry", "demo")
    assert summary(tmp_path / "out" / "demo")["results"] == expected
    on_spark = empty / "ravenry", "demo", "--spark-conf", "spark.driver.memory=1g"
    bare = subprocess.run(on_spark, cwd=tmp_path, capture_output=True, text=True)
    assert bare.returncode == 2 and "[spark]" in bare.stderr
    run(tmp_path, empty / "pip", "install", f"{wheel}[spark]")
    run(tmp_path, *on_spark)
    assert summary(tmp_path / "out" / "demo")["results"] == expected


def test_the_explorer_runs_from_the_wheel_without_spark(empty, tmp_path, spark):
    ravenry.run_index(ravenry.IndexConfig(corpus=SAMPLE / "corpus.jsonl", lookup=True, out=tmp_path / "index"), spark)
    config = ravenry.TraceConfig(index=tmp_path / "index", generations=SAMPLE / "5-gram.txt", out=tmp_path / "traced")
    ravenry.run_trace(config, spark)
    run(tmp_path, empty / "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = tmp_path.glob("ravenry-*.whl")
    run(tmp_path, empty / "pip", "install", wheel)
    bare = subprocess.run([empty / "ravenry", "serve", "traced"], cwd=tmp_path, env={}, capture_output=True, text=True)
    assert bare.returncode == 2 and "[explorer]" in bare.stderr
    assert "pyspark" not in run(tmp_path, empty / "pip", "install", f"{wheel}[explorer]")
    with serving("--index", "index", "traced", program=[empty / "ravenry"], cwd=tmp_path, env={}) as server:
        page = ROOT / "lib/ravenry/explorer/page"
        for file in page.rglob("*.*"):
            assert server.request(f"/{file.relative_to(page)}").body == file.read_bytes()
        assert server.trace(text=(SAMPLE / "example.txt").read_text()).json()["documents"] == 37
        assert server.get("item", result="traced", table="alignments", row=0).json()["sources"][0]["found"]


def test_a_git_url(empty, tmp_path, expected):
    url = ROOT.as_uri().replace("file://", "git+file://localhost")  # pip 23 takes a URL with no host for a path
    run(tmp_path, empty / "pip", "install", f"ravenry[spark] @ {url}")
    run(tmp_path, empty / "ravenry", "demo")
    assert summary(tmp_path / "out" / "demo")["results"] == expected


def test_a_clean_clone(tmp_path, expected):
    run(tmp_path, "git", "clone", ROOT, ".")
    assert "out/demo/report.html" in run(tmp_path, "make", "demo", f"PYTHON={sys.executable}")
    assert summary(tmp_path / "out" / "demo")["results"] == expected
    assert run(tmp_path, "git", "status", "--short") == ""


def test_a_packed_environment_needs_only_python_and_spark(empty, tmp_path, expected):
    """`local-cluster` has executors of its own, which unpack the archive."""
    run(tmp_path, ROOT / "deploy/pack.sh", "--out", "environment", PYTHON=sys.executable)
    flags = {**novelty_inputs(), "out": "result"}
    arguments = [f"--{name}={one}" for name, own in flags.items() for one in (own if isinstance(own, list) else [own])]
    submit = [ROOT / "deploy/submit.sh", "--environment", "environment", "--master", "local-cluster[1,4,4096]"]
    variables = {"PATH": f"{empty}:{os.environ['PATH']}", "SPARK_HOME": str(Path(pyspark.__file__).parent)}
    run(tmp_path, *submit, ROOT / "jobs/novelty.py", *arguments, **variables, SPARK_LOCAL_IP="127.0.0.1")
    assert summary(tmp_path / "result")["results"] == expected
