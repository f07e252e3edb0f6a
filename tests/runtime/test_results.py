"""Result folders appear whole or not at all, and never cost the user a file."""

import json

import pytest

from ravenry.runtime import swap
from ravenry.runtime.config import JobConfig
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from tests.brute_force import snapshot


def publish(out, files, job="test", spark=None, fail=False):
    run = Run(job, JobConfig(out=out, spark_conf=["spark.hadoop.fs.s3a.secret.key=hunter2"]))
    with ResultFolder(Session(spark), str(out), job).writing(run) as draft:
        for name, text in files.items():
            draft.write_text(name, text)
        if fail:
            raise KeyboardInterrupt


@pytest.fixture(params=["exchanged", "moved", "working directory", "remote"])
def target(request, tmp_path, monkeypatch):
    """The folder, and how to publish into it."""
    out = tmp_path / "new" / "out"
    if request.param == "moved":
        monkeypatch.setattr(swap.ctypes, "CDLL", lambda name: None)
    elif request.param == "working directory":
        out.mkdir(parents=True)
        monkeypatch.chdir(out)
    elif request.param == "remote":
        spark = request.getfixturevalue("spark")
        return out, lambda files, **options: publish(f"viewfs://remote/files{out}", files, spark=spark, **options)
    return out, lambda files, **options: publish(out, files, **options)


def visible(folder):
    return {name: data for name, data in snapshot(folder).items() if not name.endswith((".crc", "run.json"))}


def test_a_new_result_replaces_only_the_old_one(target):
    out, write = target
    write({"a.txt": "1", "old/b.txt": "1"})
    (out / "notes").mkdir()
    (out / "notes" / "mine.txt").write_text("keep")
    write({"a.txt": "2"})
    assert visible(out) == {"a.txt": b"2", "notes/mine.txt": b"keep"}
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert "hunter2" not in (out / "run.json").read_text()


def test_a_failed_run_changes_nothing(target):
    out, write = target
    write({"a.txt": "1"})
    (out / "mine.txt").write_text("keep")
    before = snapshot(out)
    with pytest.raises(KeyboardInterrupt):
        write({"a.txt": "2"}, fail=True)
    with pytest.raises(InputError, match=r"mine\.txt, which ravenry did not write"):
        write({"mine.txt": "2"})
    assert snapshot(out) == before


def test_what_is_not_ours_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="not a ravenry result"):
        publish(write("theirs/run.json", "{}").parent, {})
    with pytest.raises(InputError, match="is a file"):
        publish(write("file", "") / "out", {})
    publish(tmp_path / "out", {}, job="other")
    with pytest.raises(InputError, match="ravenry other"):
        publish(tmp_path / "out", {})
    write("out/run.json", json.dumps({"tool": "ravenry", "format": 2, "job": "test"}))
    with pytest.raises(InputError, match="Upgrade ravenry"):
        publish(tmp_path / "out", {})
