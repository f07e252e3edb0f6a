"""`--clean-corpus`: the same files without the flagged documents, and nothing else lost."""

import bz2
import gzip
import io
import json
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.brute_force import rows, snapshot, summary
from tests.contamination.material import BAKER, FERRY, ORCHARD, PROSE, delimited, lines, page
from tests.io.reader import arrow, parquet, remote, texts, workbook

RECORDS = [
    {"id": "same", "text": page(text), "rank": rank}
    for rank, text in enumerate([BAKER, "Café.", FERRY.upper(), ORCHARD[:80], BAKER])
]
KEPT = [RECORDS[1], RECORDS[3]]


def counts(**given):
    return {"unchecked": 0, "removed_lines": 0, **given}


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
    for name, content in {
        **untouched,
        "d/leak.html": f"<p>{page(BAKER)}</p>",
        "d/all.jsonl": lines(RECORDS[:1]),
    }.items():
        write(f"c/{name}", content)
    before, out = snapshot(tmp_path / "c"), tmp_path / "out"
    done = clean(tmp_path / "c", "--split-bytes", 500).ok()
    after = snapshot(out / "corpus")
    assert snapshot(tmp_path / "c") == before and before.keys() - after.keys() == {"d/leak.html"}
    expected = {name: encode(KEPT) for name, encode in BYTE_FOR_BYTE.items()} | untouched | {"d/all.jsonl": b""}
    expected["b/x.jsonl"] = b"\r\n%s\r\n\r\n\r\n%s\r\n\r\n\r\n" % tuple(json.dumps(own).encode() for own in KEPT[::-1])
    assert {name: after[name] for name in expected} == expected
    assert all(texts(name, after[name]) == [own["text"] for own in KEPT] for name in OTHERS)
    assert gzip.decompress(after["x.jsonl.gz"]).decode() == lines(KEPT)
    assert pq.read_table(io.BytesIO(after["x.parquet"])).to_pylist() == KEPT
    assert summary(out)["clean_corpus"] == counts(documents=55, removed=32, kept=23)
    assert len(rows(out, "documents")) == 32 and "without 32 of 55 documents" in done.out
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
        "b.jsonl": b'{"text": "One."}\n{"text": "Two."}\n',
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
    delta_spark.createDataFrame([*RECORDS, *RECORDS[:2]]).coalesce(1).write.save(
        str(tmp_path / "t"), "delta", partitionBy="id"
    )
    delta_spark.sql(
        f"ALTER TABLE delta.`{tmp_path}/t` SET TBLPROPERTIES ('licence' = 'CC \"BY\"', 'comment' = 'Pages')"
    )
    clean(tmp_path / "t").ok()
    kept = delta_spark.read.format("delta").load(str(tmp_path / "out/corpus/t"))
    assert sorted(row["rank"] for row in kept.collect()) == [1, 1, 3]
    (detail,) = delta_spark.sql(f"DESCRIBE DETAIL delta.`{tmp_path}/out/corpus/t`").collect()
    assert (detail.partitionColumns, detail.description, detail.properties) == (["id"], "Pages", {"licence": 'CC "BY"'})
    assert summary(tmp_path / "out")["clean_corpus"] == counts(documents=7, removed=4, kept=3)


def test_an_index_is_refused(cli, write, tmp_path):
    cli("index", "--corpus", write("c.txt", BAKER), "--out", tmp_path / "index").ok()
    inputs = "--index", tmp_path / "index", "--benchmark", tmp_path / "c.txt"
    cli("contamination", *inputs, "--clean-corpus", "--out", tmp_path / "out").refused("Give --corpus")


def test_what_cannot_be_copied_faithfully_or_checked_whole_is_refused(clean, write):
    clean(write("c.xlsx", workbook(s=[["text"], [BAKER], [PROSE]]))).refused("c.xlsx", "Save it as CSV")
    clean(write("c.jsonl", lines(RECORDS)), "--roles", "user").refused("Leave out --roles")


@pytest.mark.parametrize("flags", [(), ("--split-bytes", 700), ("--rule", "gpt3")])
def test_a_text_file_loses_only_the_lines_of_its_leaks(cli, write, tmp_path, flags):
    choices = ["Seventy four sheep", "Sixty sheep", "None of them"]
    items = [{"question": BAKER, "answer": "Half of 60 is 30, and 30 less 12 leaves 18.\n#### 18"}]
    items.append({"question": FERRY, "choices": choices, "answer": 0})
    benchmarks = [f"--benchmark={write(f'{number}.jsonl', lines([item]))}" for number, item in enumerate(items)]
    worked = f"Q: {BAKER}\nA: {items[0]['answer']}\n"
    lettered = textwrap.fill(FERRY, 50) + "\nA. Seventy four sheep\nB. Sixty sheep\nC. None of them\nAnswer: A\n"
    own = [f"Entry {number}: the river stood at {number} inches.\n" for number in range(300)]
    text = "".join([worked, *own[:100], lettered, *own[100:200], worked, "Q:\n", *own[200:], BAKER])
    write("c/train.txt", text)
    write("c/wide.txt", text.encode("utf-16"))
    write("c/only.txt", BAKER)
    done = cli(
        "contamination", "--corpus", tmp_path / "c", *benchmarks, *flags, "--clean-corpus", "--out", tmp_path / "out"
    )
    expected = "".join([*own[:200], "Q:\n", *own[200:]])
    assert "without 1 of 3 documents and" in done.ok().out
    assert snapshot(tmp_path / "out/corpus") == {"train.txt": expected.encode(), "wide.txt": expected.encode("utf-16")}
    lost = len(text.splitlines()) - len(expected.splitlines())
    assert summary(tmp_path / "out")["clean_corpus"] == counts(documents=3, removed=1, kept=2, removed_lines=2 * lost)


def test_nothing_unchecked_is_copied(clean, write, tmp_path):
    sound = [{"text": f"Entry {number}, {number**5}."} for number in range(400)]
    whole = gzip.compress(lines([*sound[:50], {"text": BAKER}, *sound[50:], {"text": FERRY}]).encode())
    write("c/cut.jsonl.gz", whole[:-600])
    write(
        "c/titled.jsonl",
        lines([{"text": PROSE, "title": ORCHARD}, {"text": PROSE, "title": "Rain"}]),
    )
    write("c/lost.jsonl.gz", whole[:20])
    write("c/ragged.csv", f"id,text\n1,Fine.\n2,Ragged,{FERRY}\n\n3,Fine too.\n")
    clean(tmp_path / "c", "--skip-bad-records", "--text-column", "text").ok()
    after = snapshot(tmp_path / "out/corpus")
    readable = gzip.decompress(after.pop("cut.jsonl.gz")).decode()
    assert lines(sound).startswith(readable) and readable.endswith("\n") and readable.count("\n") > 200
    assert after == {
        "titled.jsonl": lines([{"text": PROSE, "title": "Rain"}]).encode(),
        "ragged.csv": b"id,text\n1,Fine.\n\n3,Fine too.\n",
    }
    assert summary(tmp_path / "out")["clean_corpus"]["unchecked"] == 3


def test_a_rerun_deletes_no_file_of_the_users(cli, clean, write, tmp_path):
    write("c/a/x.jsonl", lines(RECORDS))
    gone = write("c/gone.jsonl", lines(KEPT))
    clean(tmp_path / "c").ok()
    gone.unlink()
    clean(tmp_path / "c").ok()
    notes = write("out/corpus/a/NOTES.md", "Mine.")
    clean(tmp_path / "c").refused("a/NOTES.md", "would delete")
    done = cli(
        "contamination", "--corpus", tmp_path / "c", "--benchmark", tmp_path / "b.txt", "--out", tmp_path / "out"
    )
    assert "is from an earlier run" in done.ok().out
    assert snapshot(tmp_path / "out/corpus") == {"a/x.jsonl": lines(KEPT).encode(), "a/NOTES.md": b"Mine."}
    notes.unlink()
    clean(tmp_path / "c").ok()
