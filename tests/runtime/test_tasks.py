"""What a job of very many tasks sends out, and how it gathers what comes back."""

import pickle
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from pyspark import cloudpickle

from ravenry.corpus.config import ReadSettings
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.runtime import tasks
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import ship
from ravenry.search.scan import passes
from ravenry.search.scan.copies import CopyFinder

TASKS = 2000


@pytest.fixture
def as_on_a_cluster(monkeypatch):
    monkeypatch.setattr(tasks, "local_cores", lambda spark: None)


def test_a_task_gets_only_its_files_and_returns_only_what_it_touched(spark, write, as_on_a_cluster, monkeypatch):
    monkeypatch.setattr(tasks, "_CLUSTER_TASKS", (TASKS, TASKS))
    for number in range(TASKS):
        folder = write(f"corpus/{number:04}.txt", f"w{number:04} w{number + 1:04} other\n").parent
    settings = ReadSettings(split_bytes=100)
    corpus = TextCorpus.open(Session(spark), [str(folder)], settings, Tokenizer(), Run("test", settings))
    feed = corpus.feeds(Session(spark))[0].as_frame(spark)
    passages = Sequences.of_texts([" ".join(f"w{number:04}" for number in range(200_000))], Tokenizer())
    scanner = CopyFinder(passages, None, 8, 5).scanner
    with ship(Session(spark), scanner) as shipped:
        task = partial(tasks._task, feed.blocks, partial(passes._scan_task, shipped))
        (own,) = feed.frame.where("spark_partition_id() = 1234").collect()
        (result,) = task([pa.record_batch({"value": [bytes(own.value)]})])
    assert feed.tasks == TASKS and len(cloudpickle.dumps(task)) < 4000
    assert [unit.part.file for unit in pickle.loads(own.value)] == [f"{folder}/1234.txt"]
    tally, _ = tasks._unpack(result[0][0].as_py())
    assert len(pickle.dumps(tally)) < 2000 < len(scanner.automaton.links) / 100
    assert tally.found.longest.values.tolist() == [1, 2]


def test_the_tree_grows_with_the_job():
    assert [tasks.merge_levels(count) for count in (32, 33, TASKS, 50_000)] == [[], [3], [125, 8], [3125, 196, 13]]


@pytest.mark.parametrize("is_counted", [True, False])
def test_results_are_merged_in_that_tree(spark, as_on_a_cluster, monkeypatch, is_counted):
    """A narrow tree over 12 tasks is as deep as the real one over 2,000."""
    for name, value in {"_COLLECTED_TASKS": 2, "_MERGED_PER_TASK": 3, "_REBALANCED_TASKS": 6}.items():
        monkeypatch.setattr(tasks, name, value)

    def read(unit, skipped):
        skipped["odd"] += unit % 2
        yield unit

    def merge(results):
        return sum(total for total, _ in results), 1 + max(depth for _, depth in results)

    feed = tasks.unit_feed(range(12), np.ones(12, int).tolist(), read, least_task_bytes=1)
    feed = feed if is_counted else feed.as_frame(spark)._replace(tasks=None)
    (total, depth), skipped = tasks.over_feeds(Session(spark), [feed], lambda units: (sum(units), 0), merge)
    assert (total, skipped) == (66, Counter(odd=6))
    assert depth >= 3  # two levels on executors, and the driver
