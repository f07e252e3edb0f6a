"""Appending, versions, refusals and builds that die."""

import json
import os
import shutil
import signal
import subprocess
import sys
from unittest.mock import patch

import pytest
import tokenizers

from ravenry import InputError, audit_novelty, build_index, count_phrases, read_index
from ravenry.corpus.index import manifest
from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.runtime.lock import run_lock
from ravenry.runtime.session import Session
from tests.brute_force import index_summary, scores_of, snapshot


@pytest.fixture(params=["parquet", "delta"])
def format(request):
    if request.param == "delta":
        request.getfixturevalue("delta_spark")
    return request.param


def count(spark, index, phrase="a b", **settings):
    """By lookup and by a scan of the tables, which must agree."""
    looked_up = count_phrases(spark, index, phrase, samples=0, **settings).first()["count"]
    with patch.object(IndexCorpus, "lookup", None):
        assert count_phrases(spark, index, phrase, samples=0, **settings).first()["count"] == looked_up
    return looked_up


def in_sql(spark, index, format, ngram="a b"):
    query = f"SELECT count FROM {format}.`{index}/tables/ngrams` WHERE ngram = '{ngram}'"
    return [row[0] for row in spark.sql(query).collect()]


@pytest.mark.parametrize("format", ["parquet", pytest.param("delta", marks=pytest.mark.lengthy)], indirect=True)
def test_append_and_earlier_versions(spark, cli, write, tmp_path, format):
    index, first = tmp_path / "index", write("c/1.txt", "a b c")
    cli("index", "--corpus", first, "--ngrams", 2, "--casefold", "--format", format, "--out", index).ok()
    write("c/2.txt", "A B a b")
    assert (
        "version 1, 7 tokens in 2 documents"
        in cli("index", "--corpus", tmp_path / "c", "--append", "--out", index).ok().out
    )
    assert (count(spark, index), count(spark, index, as_of=0), count(spark, index, "c a")) == (3, 1, 0)
    assert in_sql(spark, index, format) == [3]

    before = snapshot(index)
    os.utime(first, (0, 0))
    shutil.copytree(tmp_path / "c", tmp_path / "moved")
    flags = "--corpus", tmp_path / "c", "--corpus", tmp_path / "moved", "--append", "--out", index
    assert "Nothing was added" in cli("index", *flags).ok().out
    write("c/1.txt", "a b d")
    cli("index", *flags).refused("1.txt, which has changed since it was indexed", "--replace")
    assert snapshot(index) == before

    if format == "delta":
        assert scores_of(audit_novelty(spark, index, ["b a"], as_of=0, method="join")) == [2, 2]
        spark.sql(f"OPTIMIZE delta.`{index}/tables/tokens`")
        spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
        spark.conf.set("spark.sql.sources.parallelPartitionDiscovery.parallelism", 1)
        spark.sql(f"VACUUM delta.`{index}/tables/tokens` RETAIN 0 HOURS")
        assert count(spark, index) == 3
    else:
        with pytest.raises(InputError, match="only for its latest version"):
            audit_novelty(spark, index, ["b a"], as_of=0, method="join")
    cli("index", "--corpus", first, "--format", format, "--replace", "--out", index).ok()
    assert count(spark, index) == 1 and not (index / "tables" / "ngrams").exists()


def test_appending_a_table_adds_only_its_new_rows(spark, tmp_path):
    def table(*rows):
        return spark.createDataFrame(rows, "id int, text string")

    build_index(spark, table((1, "a b"), (2, "a b")), tmp_path)
    assert (
        index_summary(build_index(spark, table((1, "a b"), (2, "a b"), (3, "a b")), tmp_path, append=True))["documents"]
        == 3
    )
    assert not build_index(spark, table((3, "a b")), tmp_path, append=True).changed
    assert [sample.document for sample in count_phrases(spark, tmp_path, "a b").first().samples] == ["1", "2", "3"]


@pytest.mark.parametrize("append", [True, pytest.param(False, marks=pytest.mark.lengthy)])
@pytest.mark.parametrize("format", ["parquet", pytest.param("delta", marks=pytest.mark.lengthy)], indirect=True)
def test_a_build_that_stops_before_its_commit(spark, write, tmp_path, monkeypatch, format, append):
    index, more = tmp_path / "index", write("2.txt", "a b a b")
    build_index(spark, write("1.txt", "a b"), index, ngrams=2, format=format)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(manifest.Manifest, "commit", lambda *_: 1 / 0)
        build_index(spark, more, index, ngrams=2, format=format, append=append, replace=not append)
    assert count(spark, index) == 1
    assert read_index(spark, index).ngrams.where("ngram = 'a b'").first()["count"] == 1
    build_index(spark, more, index, append=True)
    assert count(spark, index) == 3 and in_sql(spark, index, format) == [3]
    assert spark.read.format(format).load(f"{index}/tables/tokens").count() == 2


def test_a_killed_build_leaves_the_old_index_and_a_rerun_finishes(spark, cli, write, tmp_path):
    index, more = tmp_path / "index", write("2.txt", "a b c d\n" * 200_000)
    build_index(spark, write("1.txt", "a b"), index, ngrams=3)
    arguments = ["index", "--corpus", more, "--append", "--out", index]
    process = subprocess.Popen(
        [sys.executable, "-m", "ravenry", *arguments], stderr=subprocess.PIPE, start_new_session=True
    )
    with process:
        assert any(b"Writing the tokens" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGKILL)
    assert count(spark, index) == 1
    cli(*arguments).ok()
    assert count(spark, index) == 200_001 and in_sql(spark, index, "parquet", "d a b") == [199_999]


def test_refusals(spark, cli, write, tmp_path):
    index, corpus = tmp_path / "index", write("c.txt", "a b")
    build_index(spark, corpus, index, eos="<eos>", lookup=False)
    novelty = "novelty", "--generations", corpus, "--out", tmp_path / "out"
    append = "index", "--corpus", write("d.txt", "c"), "--append", "--out", index
    cli(*novelty, "--index", index, "--eos", "<eos>").ok()
    cli(*novelty, "--index", index, "--eos", "</s>").refused("built with --eos <eos>", "used with --eos </s>")
    cli(*novelty, "--index", index, "--casefold").refused("built without --casefold")
    cli(*novelty, "--index", index, "--method", "join").refused("without --ngrams")
    cli(*novelty, "--index", index, "--as-of", 3).refused("no version 3. It has: 0")
    cli(*novelty, "--index", index, "--corpus", corpus).refused("not both")
    cli(*novelty, "--index", tmp_path).refused("is not an index")
    cli(*novelty, "--corpus", index).refused("Pass it as --index")
    cli(*novelty, "--corpus", corpus, "--method", "join").refused("needs an --index")
    cli(*append, "--tokenizer", "word", "--ngrams", 2).refused("--tokenizer whitespace", "without --ngrams")
    cli(*append, "--corpus", write("bad.jsonl", '{"text": "a"}\n{')).refused("bad.jsonl, line 2")
    cli("index", "--corpus", corpus, "--out", tmp_path).refused("will not be replaced")
    cli("index", "--corpus", write("blank.txt", "\n"), "--replace", "--out", index).refused("is empty")
    with run_lock(Session(spark), str(index)):
        cli(*append).refused("Another run is using")
    assert count(spark, index) == 1

    file = index / "ravenry-index.json"
    record = json.loads(file.read_text())
    record["versions"][0]["census"]["tokens"] += 1  # as if a shard had been deleted
    file.write_text(json.dumps(record))
    cli(*novelty, "--index", index).refused("should hold 4 tokens")
    file.write_text(json.dumps({"format": 2}))
    for command in ((*novelty, "--index", index), append, ("count", "--index", index, "a")):
        cli(*command).refused("format version 2", "Upgrade ravenry")


def test_a_lost_file_is_noticed(spark, write, tmp_path):
    index = tmp_path / "index"
    build_index(spark, write("1.txt", "a b"), index, ngrams=2)
    for file in list(index.glob("tables/*/*/*.parquet")):
        file.unlink()
    with pytest.raises(InputError, match="ngrams/batch=0 should hold 1 file, but holds 0"):
        audit_novelty(spark, index, ["a b"], method="join")
    with pytest.raises(InputError, match="tokens/batch=0 should hold 1 file"):
        build_index(spark, write("2.txt", "c"), index, append=True)


def test_the_index_keeps_its_tokenizer_and_its_skips(spark, write, tmp_path):
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(["lower lowest"], show_progress=False)
    tokenizer.save(str(file := tmp_path / "tokenizer.json"))
    corpus = write("c.jsonl", '"lower lowest"\n{broken\n"lowest"\n')
    build_index(spark, corpus, tmp_path / "index", tokenizer=f"hf:{file}", skip_bad_records=True, split_bytes=9)
    file.unlink()
    result = audit_novelty(spark, tmp_path / "index", ["lower lowest"])
    assert scores_of(result) == list(range(2, len(tokenizer.encode("lower lowest").ids) + 2))
    assert result.record["skipped"] == {"broken_json_lines": 1} and "skipped when it was indexed" in result.warnings[0]


def test_the_join_runs_only_on_request_however_large_the_corpus(spark, write, tmp_path):
    build_index(spark, write("c.txt", "a b c"), tmp_path / "index", ngrams=2, lookup=False)
    assert audit_novelty(spark, tmp_path / "index", ["a b"], max_n=2).record["inputs"]["corpus"]["method"] == "scan"
    file = tmp_path / "index" / "ravenry-index.json"
    file.write_text(file.read_text().replace('"tokens": 3', '"tokens": 30000000000'))
    joined = audit_novelty(spark, tmp_path / "index", ["a b"], max_n=2, method="join")
    assert joined.record["inputs"]["corpus"]["method"] == "join"
    beside_max_n = [{}, {"min_span": 2}, {"method": "auto"}, {"method": "scan"}]
    for settings in ({}, {"max_n": 3}, *({"max_n": 2} | further for further in beside_max_n)):
        with pytest.raises(InputError, match="should hold"):  # only a scan notices the forged size
            audit_novelty(spark, tmp_path / "index", ["a b"], **settings)


def test_a_delta_version_of_last_month_can_still_be_read(delta_spark, cli, write, tmp_path):
    index = tmp_path / "index"
    cli("index", "--corpus", write("1.txt", "a b"), "--format", "delta", "--out", index).ok()
    cli("index", "--corpus", write("2.txt", "a b"), "--append", "--out", index).ok()
    for commit in index.glob("tables/tokens/_delta_log/*.json"):
        os.utime(commit, (then := commit.stat().st_mtime - 40 * 86400, then))
    delta_spark.conf.unset("spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration")
    delta_spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    assert count(delta_spark, index, as_of=0) == 1
    detail = delta_spark.sql(f"DESCRIBE DETAIL delta.`{index}/tables/tokens`").first()
    assert detail["properties"]["delta.logRetentionDuration"] == "interval 36500 days"
