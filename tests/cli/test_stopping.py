"""A command that is stopped, or loses its JVM, while its tasks are writing a result."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

JOB = """
import pathlib, sys, time
import ravenry.cli
import ravenry.contract.runner

def write_slowly(command, config):
    from ravenry.runtime.results import ResultFolder
    from ravenry.runtime.session import Session

    def task(batches):
        pathlib.Path("started").touch()
        time.sleep(120)
        yield from batches

    session = Session(brief=True)
    # A finished task leaves the JVM connected to this process.
    session.get().range(1, numPartitions=1).mapInArrow(lambda batches: batches, "id long").collect()
    with ResultFolder(session, "results/out", "slow").writing({}) as draft:
        draft.write_table("slow", session.get().range(1, numPartitions=1).mapInArrow(task, "id long"))

ravenry.contract.runner.run_in_terminal = write_slowly
sys.argv[1:] = ["warm"]
ravenry.cli.main()
"""


@pytest.mark.parametrize(
    ("target", "number", "status", "message"),
    [
        ("command", signal.SIGTERM, 143, "Stopped."),
        pytest.param("terminal", signal.SIGINT, 130, "Stopped.", marks=pytest.mark.lengthy),
        pytest.param("jvm", signal.SIGKILL, 1, "killed for want of memory", marks=pytest.mark.lengthy),
    ],
)
def test_it_says_one_line_and_leaves_nothing(tmp_path, target, number, status, message):
    (scratch := tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    command = [sys.executable, "-c", JOB]
    process = psutil.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    while not (tmp_path / "started").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    family = process.children(recursive=True)
    os.kill({"command": process.pid, "terminal": -process.pid, "jvm": family[0].pid}[target], number)
    lines = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == status and len(lines) == 1 and message in lines[0], lines
    assert [*(tmp_path / "results").iterdir(), *scratch.iterdir()] == []
    deadline = time.monotonic() + 60  # a busy machine ends them slowly, and the task would sleep for twice as long
    while any(own.status() != psutil.STATUS_ZOMBIE for own in psutil.wait_procs(family, timeout=0.5)[1]):
        assert time.monotonic() < deadline
