"""The launchers and deploy/'s scripts, around stand-ins. `make test-cluster` runs them with the real programs."""

import importlib.metadata
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from ravenry.cli.application import build_application

ROOT = Path(__file__).parents[2]
NOT_JOBS = {"demo", "detokenize", "serve", "warm"}


@pytest.fixture
def script(write, tmp_path):
    def run(name, *arguments, **programs):
        for program, body in programs.items():
            write(f"bin/{program.replace('_', '-')}", f"#!/bin/sh\n{body}\n").chmod(0o755)
        environment = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        return subprocess.run([ROOT / "deploy" / name, *arguments], capture_output=True, text=True, env=environment)

    return run


@pytest.fixture
def submit(script, write, tmp_path):
    write("my env/bin/python", "").chmod(0o755)
    return lambda *arguments: script(
        "submit.sh", "--environment", tmp_path / "my env", *arguments, spark_submit="printf '%s\\n' \"$@\""
    )


@pytest.mark.parametrize("job", sorted(set(typer.main.get_command(build_application()).commands) - NOT_JOBS))
def test_every_job_has_a_launcher(job, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["launcher", "--help"])
    runpy.run_path(str(ROOT / "jobs" / f"{job.replace('-', '_')}.py"), run_name="__main__")
    assert f"Usage: ravenry {job} " in capsys.readouterr().out


def test_the_bare_package_does_not_need_pyspark():
    always = [need for need in importlib.metadata.requires("ravenry") if "extra ==" not in need]
    assert always and not [need for need in always if "spark" in need]


@pytest.mark.parametrize(
    ("options", "driver", "executors"),
    [
        ("--master yarn", "PACKED", "./environment"),
        ("--master=yarn --deploy-mode cluster", "./environment", "./environment"),
        ("--profile gpu --conf spark.master=spark://host:7077", "PACKED", "./environment"),
        ("--profile local", "PACKED", "PACKED"),
        ("--master local[2]", "PACKED", "PACKED"),
    ],
)
def test_each_side_gets_the_packed_python(submit, tmp_path, options, driver, executors):
    job = ["jobs/count.py", "two words", "--deploy-mode", "cluster"]
    words = submit(*options.split(), *job).stdout.replace(str(tmp_path / "my env"), "PACKED").splitlines()
    assert f"spark.pyspark.driver.python={driver}/bin/python" in words
    assert f"spark.pyspark.python={executors}/bin/python" in words
    assert ("PACKED.tar.gz#environment" in words) == (executors != "PACKED")
    assert Path(words[1]).is_file() and words[-len(job) :] == job


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("", "--master"),
        ("--profile big --master yarn", "no profile big"),
        ("--environment nowhere --master yarn", "Run deploy/pack.sh"),
        ("--master yarn --archives mine.zip", "would replace"),
    ],
)
def test_a_mistake_is_refused_before_spark_starts(submit, options, phrase):
    done = submit(*options.split(), "jobs/count.py")
    assert (done.returncode, done.stdout) == (2, "") and phrase in done.stderr


def test_packing_never_replaces_a_folder_of_the_users(script, write):
    kept = write("mine/notes.txt", "keep")
    assert script("pack.sh", "--out", kept.parent).returncode == 2 and kept.exists()


@pytest.mark.parametrize("numbers", [[], ["0"], ["0", "1", "10"]])
def test_gpus_are_listed_as_spark_wants(script, numbers):
    found = script("find-gpus.sh", nvidia_smi=f"printf '%s\\n' {' '.join(numbers)}")
    assert json.loads(found.stdout) == {"name": "gpu", "addresses": numbers}
