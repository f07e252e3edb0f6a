"""Whole corpora: folders, globs, tables and remote storage."""

import csv
import gzip
import json
import lzma
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry import InputError, audit_novelty
from ravenry.io.listing import Table, list_inputs
from ravenry.io.spark_tables import open_table
from ravenry.io.streams import zstd
from ravenry.runtime import tasks
from ravenry.runtime.session import Session
from tests.brute_force import shown_copies, spans_of
from tests.io import globs
from tests.io.reader import remote

DOCUMENTS = ["the cat sat on the mat", 'she said "the cat, it sat"', "on the mat again"]
GENERATIONS = ["the cat sat on the mat again", "mat she said"]
JSONL = "".join(json.dumps({"text": text}) + "\n" for text in DOCUMENTS).encode()


def outcome(spark, corpus, **settings):
    result = audit_novelty(spark, corpus, GENERATIONS, min_span=2, **settings)
    tables = result.to_arrow()
    spans = [
        (span["text"], span["count"], [(source["document"], source["token_offset"]) for source in span["sources"]])
        for span in tables["spans"].to_pylist()
    ]
    return tables["passages"], spans, result.summary, shown_copies(result)[1]


@pytest.fixture(scope="module")
def expected(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "c.txt"
    path.write_text("\n".join(DOCUMENTS))
    found = outcome(spark, path, line_documents=True)
    assert found[1] == [
        ("the cat sat on the mat", 1, [("0", 0)]),
        ("on the mat again", 1, [("2", 0)]),
        ("she said", 1, [("1", 0)]),
    ]
    return found


@pytest.mark.parametrize("where", [str, remote])
def test_the_same_documents_in_every_format(spark, write, tmp_path, expected, where):
    pq.write_table(pa.table({"text": DOCUMENTS}), tmp_path / "c [1]+%.parquet")
    with open(tmp_path / "c.csv", "w", newline="") as file:
        csv.writer(file).writerows([["text"], *zip(DOCUMENTS)])
    packed = [write("c.jsonl.gz", gzip.compress(JSONL)), write("c {a}.jsonl.zst", zstd.compress(JSONL))]
    for path in (*packed, tmp_path / "c.csv", tmp_path / "c [1]+%.parquet"):
        assert outcome(spark, where(path)) == expected


def test_tables(delta_spark, tmp_path, expected):
    frame = delta_spark.createDataFrame(list(enumerate(DOCUMENTS)), "id long, text string")
    frame.createOrReplaceTempView("training_docs")
    frame.selectExpr("id", "'old text' as text").write.format("delta").save(str(tmp_path / "delta"))
    frame.write.format("delta").mode("overwrite").save(str(tmp_path / "delta"))
    for corpus in ("table:training_docs", "training_docs", tmp_path / "delta"):
        assert outcome(delta_spark, corpus) == expected
    assert audit_novelty(delta_spark, "training_docs", "table:training_docs").summary["training_docs"]["tokens"] == 16
    with pytest.raises(InputError, match=r"Cannot open the table no_such\.docs"):
        outcome(delta_spark, "table:no_such.docs")


def test_a_large_remote_file_is_streamed_in_splits(spark, write):
    text = "".join(f"line {number}\n" for number in range(60)) + "the cat\nsat on\n\nthe mat\n" * 9
    path = write("big.txt", text)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 50)
    try:
        local, streamed = (
            audit_novelty(spark, where(path), GENERATIONS, min_span=2, split_bytes=50) for where in (str, remote)
        )
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    places = [
        [
            [(source["document"], source["line"], source["token_offset"]) for source in span["sources"]]
            for span in spans_of(result)
        ]
        for result in (local, streamed)
    ]
    assert places[0] == places[1] and local.summary == streamed.summary
    assert shown_copies(local)[1] == shown_copies(streamed)[1]
    assert shown_copies(streamed)[0]["generations"][0].sources[0].origin.part.start > 0


def test_remote_faults_are_named(spark, write):
    cut = write("cut.txt.gz", gzip.compress(b"word " * 100_000)[:-9])
    for settings in ({}, {"split_bytes": 10}):
        with pytest.raises(InputError, match=r"cut\.txt\.gz"):
            outcome(spark, remote(cut), **settings)
    with pytest.raises(InputError, match="starts with _"):
        outcome(spark, remote(write("folder/_part.txt", "a").parent))
    with pytest.raises(InputError, match="does not exist"):
        outcome(spark, remote(cut.parent / "missing"))


def test_no_file_is_skipped_silently(spark, write, tmp_path):
    write("c/_part.txt", "one")
    write("c/a b[1].txt", "two")
    write("c/sub/x.txt.xz", lzma.compress(b"three"))
    write("c/empty.txt", "")
    write("c/.hidden.txt", "four")
    write("c/_SUCCESS", "five")
    (tmp_path / "c" / "sub" / "loop").symlink_to(tmp_path / "c")
    result = audit_novelty(spark, tmp_path / "c", ["one two three four five"])
    assert result.to_arrow()["passages"]["training"].to_pylist() == [[2, 2, 2, 1, 1]]
    assert len(result.warnings) == 1 and ".hidden.txt" in result.warnings[0]


def test_globs_and_names_that_look_like_them(write, tmp_path):
    literal, matched, deep = write("a[1].txt", "x"), write("a1.txt", "x"), write("d/e/a2.txt", "x")

    def listed(*patterns):
        return [file.path for file in list_inputs(Session(), [str(tmp_path / p) for p in patterns], "corpus").files]

    assert listed("a[1].txt") == [str(literal)]
    assert listed("**/a?.txt", "a1.txt") == [str(matched), str(deep)]
    with pytest.raises(InputError, match="No file matches"):
        listed("*.csv")


@pytest.mark.parametrize("where", [str, remote])
def test_a_glob_lists_the_same_files_on_every_store(spark, tmp_path, where):
    globs.write_files(tmp_path)
    for pattern, names in globs.MATCHES.items():
        listing = list_inputs(Session(spark), [f"{where(tmp_path)}/{pattern}"], "corpus")
        assert [file.path for file in listing.files] == [f"{where(tmp_path)}/{name}" for name in names], pattern


def test_large_remote_files_of_any_kind_are_streamed(spark, write, tmp_path, expected, monkeypatch):
    monkeypatch.setattr("ravenry.corpus.hadoop_feeds._MOST_WHOLE_FILE_BYTES", 0)
    with open(tmp_path / "c.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([["text"], *zip(DOCUMENTS)])
    paths = [
        tmp_path / "c.csv",
        write("c.jsonl.xz", lzma.compress(JSONL)),
        write("c.jsonl", JSONL.decode().encode("utf-16")),
    ]
    paths += [] if spark.version.startswith("4.0") else [write("c.jsonl.zst", zstd.compress(JSONL))]
    spark.conf.set("spark.sql.files.maxPartitionBytes", 20)
    try:
        for path in paths:
            assert outcome(spark, remote(path), split_bytes=10) == expected, path
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


@pytest.mark.parametrize("where", [str, remote])
def test_a_file_that_is_overwritten_in_mid_run_is_noticed(spark, write, monkeypatch, where):
    corpus, local_cores = write("c.txt", "the cat sat"), tasks.local_cores

    def overwriting(spark):
        corpus.write_text("the dog sat")
        os.utime(corpus, (1, 1))
        return local_cores(spark)

    monkeypatch.setattr(tasks, "local_cores", overwriting)
    with pytest.raises(InputError, match=r"c\.txt changed during the run"):
        audit_novelty(spark, where(corpus), ["a"])


def test_a_catalog_table_stays_at_one_version(delta_spark, tmp_path):
    delta_spark.sql(f"create table pinned using delta location '{tmp_path}' as select 'old' as text")
    frame = open_table(delta_spark, Table("pinned", True))
    delta_spark.sql("insert overwrite pinned values ('new')")
    assert frame.first()["text"] == "old"
    delta_spark.sql("drop table pinned")


def test_skipping_every_record_of_a_split_file_or_a_table_is_refused(spark, write):
    write("c/a.jsonl", JSONL)
    corpus = write("c/b.jsonl", '{"text": null}\n' * 20).parent
    with pytest.raises(InputError, match=r"b\.jsonl, line 1: .*no record of the file is any better"):
        outcome(spark, corpus, skip_bad_records=True, split_bytes=40)
    write("c/b.jsonl", '{"text": null}\n' * 20 + '{"text": "a"}')
    result = audit_novelty(spark, corpus, ["a"], skip_bad_records=True, split_bytes=40)
    assert result.record["skipped"] == {"records_without_text": 20}
    with pytest.raises(InputError, match="null in every row"):
        outcome(spark, spark.sql("select cast(null as string) as text"), skip_bad_records=True)


def test_skipping_is_counted_and_joins_nothing(cli, write, tmp_path):
    write("c/a.txt", b"a b\xff c d")
    write("c/b.txt.gz", gzip.compress(b"e f\n" * 1000)[:-9])
    flags = "--corpus", tmp_path / "c", "--generations", write("g.txt", "a c d"), "--out", tmp_path / "out"
    assert "Part of the corpus was skipped" in cli("novelty", *flags, "--skip-bad-records").ok().err
    assert json.loads((tmp_path / "out" / "run.json").read_text())["skipped"] == {
        "damaged_files": 1,
        "invalid_utf8_sequences": 1,
    }
    assert pq.read_table(tmp_path / "out" / "tables" / "passages")["training"].to_pylist() == [[2, 2, 3]]


@pytest.mark.parametrize(
    ("name", "form"), [("c.txt", b"%s"), pytest.param("c.jsonl", b'{"text": "%s"}', marks=pytest.mark.lengthy)]
)
def test_a_100_mb_line(spark, write, name, form):
    corpus = write(name, form % (b"somewhat lengthy padding " * 4_000_000 + b"the cat sat"))
    (span,) = spans_of(audit_novelty(spark, corpus, ["the cat sat"], min_span=3))
    assert (span["sources"][0]["line"], span["sources"][0]["token_offset"]) == (1, 12_000_000)
    corpus.unlink()
