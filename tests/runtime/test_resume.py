"""The work store, the run lock, and work in waves."""

import time
from contextlib import ExitStack

import pytest

from ravenry.runtime import waves
from ravenry.runtime.answers import AnswerStore, Journal
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.hadoop import HadoopFiles
from ravenry.runtime.filesystems.local import LocalFiles
from ravenry.runtime.lock import LEASE_PREFIX, run_lock
from ravenry.runtime.session import Session
from ravenry.runtime.waves import Finished, Item, Spread, compute


@pytest.fixture(params=["local", "remote"])
def folder(request, tmp_path):
    return f"viewfs://remote/files{tmp_path}" if request.param == "remote" else str(tmp_path)


def test_a_line_cut_short_loses_only_itself(tmp_path):
    store = AnswerStore(Session(), str(tmp_path))
    with store.journal().appending() as append:
        for key, value in {"a": "line\u2028\nbreak", "b": [1], "c": 3}.items():
            append(key, value)
    (file,) = tmp_path.glob("*/*.jsonl")
    file.write_bytes(file.read_bytes()[:-3])
    assert store.read({"a", "c", "d"}) == {"a": "line\u2028\nbreak"}


def test_answers_of_format_1_move_into_parquet(spark, folder, write, tmp_path):
    write(".ravenry-answers/0a.v1.jsonl", '{"key":"a","value":{"text":"\\ud83d"}}\n{"key":"b","value":[1.5]}\n')
    store = AnswerStore(Session(spark), folder)
    store.add({"c": None})
    for _ in range(2):
        assert store.read({"a", "b", "c", "d"}) == {"a": {"text": "\ud83d"}, "b": [1.5], "c": None}
    assert list(tmp_path.glob("*/*.jsonl")) == [] and len(list(tmp_path.glob("*/v2/*/*.parquet"))) == 2


def test_a_damaged_wave_loses_only_itself(tmp_path):
    store = AnswerStore(Session(), str(tmp_path))
    store.add({"a": 1})
    (file,) = tmp_path.glob("*/v2/*/*.parquet")
    file.write_bytes(file.read_bytes()[:-3])
    store.add({"b": 2})
    assert store.read({"a", "b"}) == {"b": 2}


def test_one_run_at_a_time(spark, folder):
    with run_lock(Session(spark), folder), pytest.raises(InputError, match="Another run"):
        run_lock(Session(spark), folder).__enter__()
    with run_lock(Session(spark), folder):
        pass


def test_the_lease_of_a_killed_run_lapses(spark, tmp_path):
    (lapsed := tmp_path / f"{LEASE_PREFIX}gone-{int(time.time()) - 1}").touch()
    with run_lock(Session(spark), f"viewfs://remote/files{tmp_path}"):
        assert not lapsed.exists()
    assert not list(tmp_path.glob(f"{LEASE_PREFIX}*"))


def test_of_two_runs_that_both_find_the_folder_free_only_one_gets_it(spark, tmp_path, monkeypatch):
    folder, write = f"viewfs://remote/files{tmp_path}", HadoopFiles.pipe_file
    with ExitStack() as rival:

        def write_after_the_rival(store, path, data):
            monkeypatch.undo()
            rival.enter_context(run_lock(Session(spark), folder))
            write(store, path, data)

        monkeypatch.setattr(HadoopFiles, "pipe_file", write_after_the_rival)
        with pytest.raises(InputError, match="Another run"), run_lock(Session(spark), folder):
            pass
        assert len(list(tmp_path.glob(f"{LEASE_PREFIX}*"))) == 1


def test_work_done_before_an_error_is_stored_but_failures_are_not(spark, folder):
    def work(values, share):
        for position, value in enumerate(values):
            if value == 4:
                raise InputError("no fours")
            yield Finished(position, value * value, lasting=value != 1)

    store, items = AnswerStore(Session(spark), folder), [Item(str(n), n) for n in range(6)]
    with pytest.raises(InputError, match=r"^no fours$"):
        compute(spark, items, work, Spread(tasks=1, grain=3), store)
    assert store.read({item.key for item in items}) == {"0": 0, "2": 4, "3": 9}


def test_the_driver_stores_for_executors_that_have_their_own_disk(spark, tmp_path, monkeypatch):
    store, items = AnswerStore(Session(spark), str(tmp_path)), [Item(str(n), n) for n in range(9)]
    monkeypatch.setattr(waves, "local_cores", lambda spark: None)
    monkeypatch.setattr(store, "journal", lambda: Journal(str(tmp_path / "elsewhere"), "token"))
    results = compute(spark, items, lambda values, _: map(Finished, range(9), values), Spread(tasks=2), store)
    assert results == store.read(results) == {str(n): n for n in range(9)}
    assert len(list(tmp_path.glob("*/v2/*/*.parquet"))) > 1


def test_each_part_gets_a_task_and_its_share_of_the_cores(spark):
    def work(values, share):
        from pyspark import TaskContext

        return (Finished(at, [TaskContext.get().partitionId(), *share]) for at in range(len(values)))

    results = compute(spark, [Item(str(n), n) for n in range(14)], work, Spread(tasks=7))
    assert sorted(results.values()) == sorted(2 * [[task, 7, 1] for task in range(7)])


def test_one_machine_runs_no_more_tasks_than_its_memory_holds(spark):
    assert [Spread(memory=size).on(spark).tasks for size in (0, 1, 1 << 50)] == [None, None, 1]
    assert Spread(tasks=2, memory=1 << 50).on(spark).tasks == 2


def test_a_store_that_is_asked_in_pieces_reads_each_wave_at_most_twice(tmp_path, monkeypatch):
    store, reads, cat_file = AnswerStore(Session(), str(tmp_path)), [], LocalFiles.cat_file
    monkeypatch.setattr(LocalFiles, "cat_file", lambda files, path: reads.append(path) or cat_file(files, path))
    pieces = [{f"key {piece} {at}": at for at in range(5)} for piece in range(20)]
    for piece in pieces:
        assert store.read(piece) == {}
        store.add(piece)
    assert [store.read(piece) for piece in pieces] == pieces
    assert len(reads) <= 2 * len(pieces)
