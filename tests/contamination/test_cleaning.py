"""`--clean-corpus`: the same files without the flagged documents, and nothing else lost."""

import bz2
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.brute_force import rows, snapshot, summary
from tests.contamination.material import BAKER, FERRY, ORCHARD, delimited, lines, page
from tests.io.reader import arrow, parquet, remote, texts, workbook

RECORDS = [
    {"id": "same", "text": page(text), "rank": rank}
    for rank, text in enumerate([BAKER, "Café.", FERRY.upper(), ORCHARD[:80], BAKER])
]
KEPT = [RECORDS[1], RECORDS[3]]


def wet(records):
    bodies = (record["text"].encode() for record in records)
    return b"".join(
        b"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n" % (len(body), body)
        for body in bodies
    )


BYTE_FOR_BYTE = {
    "a/x.jsonl": lambda records: lines(records).encode(),
    "b/x.jsonl": lambda records: lines(records[::-1]).replace("\n", "\r\n\r\n").encode(),
    "b/wide.jsonl": lambda records: lines(records).encode("utf-16"),
    "b/c/x.csv": lambda records: ("A title\r\n" + delimited(records, ";")).encode("utf-8-sig"),
    "x.warc.wet": wet,
}
OTHERS = {
    "x.jsonl.gz": lambda records: gzip.compress(lines(records).encode()),
    "x.tsv.bz2": lambda records: bz2.compress(delimited(records, "\t").encode()),
    "x.json": lambda records: json.dumps(records, indent=1).encode(),
    "x.parquet": lambda records: parquet(pa.Table.from_pylist(records), row_group_size=2),
    "x.arrow": lambda records: arrow(pa.Table.from_pylist(records)),
    "x.xlsx": lambda records: workbook(s=[list(RECORDS[0]), *(list(own.values()) for own in records)]),
}


@pytest.fixture
def clean(cli, write, tmp_path):
    benchmark = write("b.txt", f"{BAKER}\n{FERRY}\n{ORCHARD}\n")

    def clean(corpus, *flags, out=tmp_path / "out"):
        return cli(
            "contamination", "--corpus", corpus, "--benchmark", benchmark, "--clean-corpus", *flags, "--out", out
        )

    return clean


def test_every_format_loses_its_flagged_documents_and_no_other(clean, write, tmp_path):
    for name, encode in (BYTE_FOR_BYTE | OTHERS).items():
        write(f"c/{name}", encode(RECORDS))
    untouched = {"d/x.jsonl": lines(KEPT).encode(), "d/page.txt": b"Nothing here.", "d/empty.jsonl": b""}
    for name, content in {**untouched, "d/leak.txt": page(BAKER), "d/all.jsonl": lines(RECORDS[:1])}.items():
        write(f"c/{name}", content)
    before, out = snapshot(tmp_path / "c"), tmp_path / "out"
    done = clean(tmp_path / "c", "--split-bytes", 500).ok()
    after = snapshot(out / "corpus")
    assert snapshot(tmp_path / "c") == before and before.keys() - after.keys() == {"d/leak.txt"}
    expected = {name: encode(KEPT) for name, encode in BYTE_FOR_BYTE.items()} | untouched | {"d/all.jsonl": b""}
    expected["b/x.jsonl"] = b"\r\n%s\r\n\r\n\r\n%s\r\n\r\n\r\n" % tuple(json.dumps(own).encode() for own in KEPT[::-1])
    assert {name: after[name] for name in expected} == expected
    assert all(texts(name, after[name]) == [own["text"] for own in KEPT] for name in OTHERS)
    assert gzip.decompress(after["x.jsonl.gz"]).decode() == lines(KEPT)
    assert pq.read_table(io.BytesIO(after["x.parquet"])).to_pylist() == KEPT
    assert summary(out)["clean_corpus"] == {"documents": 60, "removed": 35, "kept": 25, "unchecked": 0}
    assert len(rows(out, "documents")) == 35 and "without 35 of 60 documents" in done.out
    assert {row["copy"] for row in rows(out, "corpus_files")} == {*after, None}
    clean(out / "corpus", out=tmp_path / "again").ok()
    assert summary(tmp_path / "again")["results"]["b"]["contaminated"] == 0
    assert snapshot(tmp_path / "again/corpus") == after
    clean(out / "corpus").refused("would replace its own input")


def test_lines_as_documents_and_skipped_records(clean, write, tmp_path):
    write("c/a.txt", f"One.\n\n{BAKER}\nTwo.")
    write("c/b.jsonl", f'{{"text": "One."}}\n{{"text": broken\n{lines([{"text": FERRY}])}{{"text": "Two."}}\n')
    clean(tmp_path / "c", "--line-documents", "--skip-bad-records").ok()
    assert snapshot(tmp_path / "out/corpus") == {
        "a.txt": b"One.\n\nTwo.",
        "b.jsonl": b'{"text": "One."}\n{"text": broken\n{"text": "Two."}\n',
    }
    assert summary(tmp_path / "out")["clean_corpus"]["unchecked"] == 1


def test_a_corpus_and_a_result_that_only_hadoop_reaches(clean, write, tmp_path, list_on_executors):
    list_on_executors()
    write("c/a/x.jsonl", lines(RECORDS))
    write("c/b/x.parquet", OTHERS["x.parquet"](RECORDS))
    clean(remote(tmp_path / "c"), out=remote(tmp_path / "out")).ok()
    assert (tmp_path / "out/corpus/a/x.jsonl").read_text() == lines(KEPT)
    assert pq.read_table(tmp_path / "out/corpus/b/x.parquet").to_pylist() == KEPT


def test_a_delta_table_stays_one(delta_spark, clean, tmp_path):
    delta_spark.createDataFrame([*RECORDS, *RECORDS[:2]]).coalesce(1).write.format("delta").save(str(tmp_path / "t"))
    clean(tmp_path / "t").ok()
    kept = delta_spark.read.format("delta").load(str(tmp_path / "out/corpus/t"))
    assert sorted(row["rank"] for row in kept.collect()) == [1, 1, 3]
    assert summary(tmp_path / "out")["clean_corpus"] == {"documents": 7, "removed": 4, "kept": 3, "unchecked": 0}


def test_an_index_is_refused(cli, write, tmp_path):
    cli("index", "--corpus", write("c.txt", BAKER), "--out", tmp_path / "index").ok()
    inputs = "--index", tmp_path / "index", "--benchmark", tmp_path / "c.txt"
    cli("contamination", *inputs, "--clean-corpus", "--out", tmp_path / "out").refused("Give --corpus")
