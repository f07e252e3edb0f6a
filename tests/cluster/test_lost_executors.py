"""Killing an executor in the middle of a run."""

import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.brute_force import rows
from tests.cluster import jobs
from tests.cluster.machines import PATIENCE, Log, kill_with_children, wait_for
from tests.models.scripted import Server, says

# The same scheduler is behind Spark Connect.
pytestmark = pytest.mark.parametrize("application", ["submitted"], indirect=True, scope="session")
LOST_TASK = re.compile(r"Lost task .* ExecutorLostFailure")


def lost_a_task(application, cluster, places, job, flags):
    """Run the job, and kill an executor after the third task. False if the job was too quick to be hit."""
    log = Log(application)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(jobs.run, application, places, job, flags)
        third = r"Finished task .*\(executor (\d+)\) \(3/\d\d\)"
        found = wait_for("three finished tasks", lambda: log.find(third) or run.done())
        if not run.done():
            kill_with_children(cluster.executor(found[0]))
        run.result()
    return bool(log.find(LOST_TASK))


@pytest.mark.parametrize(("job", "flags"), [("novelty", "--split-bytes=10000"), ("generate", "--partitions=12")])
def test_the_result_does_not_change(application, cluster, mounted, expected, job, flags):
    for attempt in range(3):
        places = mounted._replace(out=cluster.shared / f"{application.name}-killed-{attempt}")
        hit = lost_a_task(application, cluster, places, job, flags)
        assert jobs.contents(places.result(job), places) == expected(job)
        if hit:
            return
    pytest.fail("No kill hit a running task.")


def test_an_api_is_not_asked_twice_for_what_the_lost_executor_stored(application, cluster):
    prompts, out = cluster.private / "numbers.txt", cluster.shared / f"{application.name}-api"
    prompts.write_text("".join(f"prompt {number:02}\n" for number in range(12)))
    log, killed = Log(application), threading.Event()
    with closing(Server()) as server, ThreadPoolExecutor(1) as pool:

        def reply(call):  # never the same twice
            if len(server.calls) == 8:
                killed.wait(PATIENCE)
            return says(f"answer {len(server.calls)}")

        server.default = reply
        command = ["generate", "--model", "openai:m", "--base-url", server.url, "--prompts", prompts, "--out", out]
        run = pool.submit(application.run, *command, "--concurrency", 1)

        def stored():
            noted = sum(len(file.read_bytes().splitlines()) for file in Path(out).glob("*/*.jsonl"))
            return noted + sum(pq.read_metadata(file).num_rows for file in Path(out).glob("*/v2/*/*.parquet"))

        try:
            wait_for("the eighth request", lambda: run.done() or (len(server.calls), stored()) == (8, 7))
            assert not run.done(), run.result()
            kill_with_children(cluster.executor(log.find(r"Starting task .*executor (\d+),")[-1]))
        finally:
            killed.set()
        run.result().ok()
        first = rows(out, "generations")
        application.run(*command, "--reuse-answers").ok()
    assert log.find(LOST_TASK)
    assert [row["passage"] for row in first] == list(range(12)) and rows(out, "generations") == first
    assert Counter(server.prompts) == Counter([*(row["prompt"] for row in first), server.prompts[7]])


def test_the_cluster_is_whole_again(application, cluster):
    """An executor that replaces a lost one must be able to start, long after earlier jobs shipped their files."""
    wait_for("two executors", lambda: len(application.ask("look")) == 2)
