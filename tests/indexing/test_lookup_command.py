"""Building lookup shards, and using them from the command line."""

import json
import os
import subprocess
import sys

import pyarrow as pa
import pytest

from ravenry import InputError, build_index, open_index
from ravenry.indexing import build
from tests.books.library import HARBOUR, ORCHARD
from tests.trace.prose import json_lines


@pytest.fixture
def corpus(write):
    return write("corpus.jsonl", json_lines([{"id": "harbour", "text": HARBOUR}, {"id": "orchard", "text": ORCHARD}]))


@pytest.fixture
def index(cli, corpus, tmp_path):
    done = cli("index", "--corpus", corpus, "--out", tmp_path / "index").ok()
    assert "1 lookup shard" in done.out
    return tmp_path / "index"


def shards_of(index):
    return sorted(index.glob("lookup/*/*.arrow"))


def test_count_trace_and_novelty_need_no_spark_and_no_java(index, write, tmp_path):
    commands = [
        ["count", "--json", "the sea wall"],
        ["trace", "--json", HARBOUR.replace("twice", "thrice")],
        ["novelty", "--generations", write("model.txt", ORCHARD), "--out", tmp_path / "out"],
    ]
    code = "import sys; sys.modules['pyspark'] = None; import json, ravenry.cli\n"
    code += "sys.exit(max(map(ravenry.cli.run, json.loads(sys.argv[1]))))"
    arguments = json.dumps([[*map(str, command), "--index", str(index)] for command in commands])
    done = subprocess.run(
        [sys.executable, "-c", code, arguments], capture_output=True, text=True, env=os.environ | {"PATH": ""}
    )
    assert done.returncode == 0, done.stderr
    counted, traced = map(json.loads, done.stdout.splitlines()[:2])
    assert counted["samples"][0]["after"].startswith("to rouse her uncle, who")
    assert traced["source_text"] == HARBOUR[traced["source_start"] : traced["source_end"]] == HARBOUR[:-1]


def test_a_phrase_that_is_not_found_is_told_how_much_was(cli, index, corpus):
    phrase, part = "Then Mara counted the Boats thrice", {"text": "Mara counted the Boats", "tokens": 4, "of": 6}
    for source in (("--index", index), ("--corpus", corpus)):
        rows = cli("count", *source, "--json", phrase, "zebra", "the boats").json_lines()
        assert [row.get("longest_part") for row in rows] == [part, {"text": "", "tokens": 0, "of": 1}, None]
    assert "4 of its 6 tokens: Mara counted the Boats" in cli("count", "--index", index, phrase).ok().out
    assert open_index(index).count(phrase)["longest_part"] == part


def newer(path):
    batch = pa.ipc.open_file(path.read_bytes()).get_batch(0).replace_schema_metadata({"format": "3"})
    with pa.ipc.new_file(str(path), batch.schema) as writer:
        writer.write_batch(batch)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b""), "is cut off"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "is cut off"),
        (newer, "format version 3"),
    ],
)
def test_a_bad_shard_is_named_and_a_new_build_mends_it(cli, index, corpus, damage, message):
    (shard,) = shards_of(index)
    damage(shard)
    cli("count", "--index", index, "the").refused(shard, message)
    with pytest.raises(InputError, match=message):
        open_index(index)
    cli("index", "--corpus", corpus, "--out", index).ok()
    assert open_index(index).count("orchard")["count"] == len(shards_of(index)) == 1


@pytest.mark.parametrize("keeps_text", [True, False])
def test_shards_are_added_to_an_index_that_has_none(cli, corpus, write, tmp_path, keeps_text):
    out, more = tmp_path / "index", write("more.txt", "The boats, at last.\n")
    cli("index", "--corpus", corpus, "--no-lookup", "--out", out).ok()
    with pytest.raises(InputError, match="--append --lookup"):
        open_index(out)
    done = cli("index", *["--corpus", corpus] * keeps_text, "--corpus", more, "--append", "--lookup", "--out", out).ok()
    index = open_index(out)
    assert [row["document"] for row in index.find("the boats")] == ["harbour", "more.txt"]
    assert (index.document("harbour") == HARBOUR) == keeps_text == ("tokens but no text" not in done.err)
    assert index.trace(ORCHARD)[0]["source_start"] == (0 if keeps_text else None)
    assert open_index(out, as_of=0).count("the boats")["count"] == 1


def test_a_stopped_build_keeps_its_shards_and_the_earlier_version(spark, index, write, monkeypatch):
    def build_and_stop(*arguments):
        build_segment(*arguments)
        raise KeyboardInterrupt

    more, build_segment = write("more.txt", "The boats, at last.\n"), build.build_segment
    monkeypatch.setattr(build, "build_segment", build_and_stop)
    with pytest.raises(KeyboardInterrupt):
        build_index(spark, more, index, append=True)
    monkeypatch.undo()
    written = {path: path.stat().st_mtime_ns for path in shards_of(index)}
    assert (len(written), open_index(index).count("the boats")["count"]) == (2, 1)
    build_index(spark, more, index, append=True)
    assert {path: path.stat().st_mtime_ns for path in shards_of(index)} == written
    assert open_index(index).count("the boats")["count"] == 2


def test_mistakes_are_explained(cli, index, corpus, tmp_path):
    opened = open_index(index)
    for ask, message in [
        (lambda: opened.count("?"), "has no tokens"),
        (lambda: opened.document("nobody"), "no document 'nobody'"),
        (lambda: opened.find("the", -1), "limit must be at least 0"),
        (lambda: open_index(tmp_path), "is not an index"),
    ]:
        with pytest.raises(InputError, match=message):
            ask()
    assert opened.trace("") == opened.longest_matches("") == opened.find("zebra") == []
    cli("index", "--corpus", corpus, "--lookup", "--out", f"viewfs://remote/files{tmp_path}/far").refused(
        "mounted folder"
    )
