"""Encodings, workbooks, Arrow, WET, and files that are not what their names say. None of this needs Spark."""

import datetime
import gzip
import io
import json
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from ravenry import InputError
from ravenry.io import files
from ravenry.io.blocks import BLOCK_BYTES, Faults
from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from tests.io.reader import arrow, ids, jsonl, parquet, read, texts, workbook

FLAG = "--corpus-encoding"


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "café “mill”"), ("shift_jis", "水車小屋" * 9), ("utf-16-le", "café"), ("cp1251", "мельница" * 9)],
)
@pytest.mark.parametrize(
    ("name", "form"),
    [("a.txt", "%s\n"), ("a.csv", "id;text\r\n1;%s"), ("a.jsonl", '{"text": "%s"}'), ("a.json", '["%s"]')],
)
def test_another_encoding_is_refused_until_it_is_named(encoding, word, name, form):
    data = (form % word).encode(encoding)
    with pytest.raises(InputError, match=f"{name}.*{FLAG}"):
        texts(name, data, encoding=Encoding(flag=FLAG))
    assert texts(name, data, encoding=Encoding(encoding, FLAG)) == [word]
    assert texts(name, gzip.compress(data), encoding=Encoding(encoding, FLAG)) == [word]


def test_a_byte_order_mark_wins_and_utf8_is_not_garbled():
    named = Encoding("cp1252", FLAG)
    assert (
        texts("a.txt", "é".encode("utf-8-sig"), encoding=named)
        == texts("a.txt", "é".encode("utf-16"), encoding=named)
        == ["é"]
    )
    with pytest.raises(InputError, match=f"it is UTF-8, which would be garbled.*Leave out {FLAG}"):
        texts("a.txt", "é", encoding=named)


def test_token_ids_are_not_text_even_when_skipping():
    data = np.random.default_rng(0).integers(200, 50_000, 3000).astype("<u2").tobytes()
    for content in (data, bytes(np.arange(32, 127, dtype="<u2"))):
        with pytest.raises(InputError, match="--corpus-format tokens"):
            texts("a.tokens", content, Counter())


def test_half_a_character_is_replaced_and_counted():
    data, faults = b'{"id": "\\udc00", "text": "fox \\ud83d \\ud83d\\ude00"}', Faults()
    (block,) = files.read("a.jsonl", io.BytesIO(data), files.Reading(Wanted()), faults)
    assert (block.ids.to_pylist(), block.texts.to_pylist()) == (["\ufffd"], ["fox \ufffd 😀"])
    assert faults.counts == {"half_characters_replaced": 2}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", jsonl({"text": "a"}, {"text": "b"})),
        ("a.txt.gz", gzip.compress(jsonl({"text": "word " * 50_000}).encode())),
        ("a.dat", json.dumps([{"text": "a"}], indent=1)),
        ("a.dat", json.dumps(["word " * 50] * 1000)),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_json_under_another_name_is_asked_about(name, data):
    with pytest.raises(InputError, match=r"looks like JSON.*--corpus-format jsonl or --corpus-format text"):
        texts(name, data)
    assert texts(name, data, format="jsonl")[0][0] in "aw" and texts(name, data, format="text")[0][0] in "[{"


@pytest.mark.parametrize("text", ['["Stop," he said.]', "[1] A note", '{"a": 1} is an object', "[Illustration]"])
def test_text_that_starts_with_a_bracket_is_text(text):
    assert texts("a.txt", text) == [text]


def wet(kind, address, body):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\nContent-Length: {len(body.encode())}\r\n\r\n"
    )
    return f"{head}{body}\r\n\r\n"


def test_wet_files():
    pages = ["Café\n\nWARC/1.0\nis a page", "", "last\n"]
    data = wet("warcinfo", "", "software: x\r\n") + "".join(wet("conversion", n, page) for n, page in enumerate(pages))
    for name, content in (("a.warc.wet.gz", gzip.compress(data.encode())), ("a.txt", data)):
        assert texts(name, content) == pages and ids(name, content) == ["0", "1", "2"]
    with pytest.raises(InputError, match="cut short"):
        texts("a.wet", data[:-9])


@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_arrow_files(writer):
    data = arrow(pa.table({"id": [1, 2, 3], "text": ["a", "b", "c"]}), writer)
    assert texts("a.arrow", data) == texts("unnamed", data) == ["a", "b", "c"]
    for kept in range(0, len(data), 8):
        with pytest.raises(InputError, match=r"a\.arrow"):
            texts("a.arrow", data[:kept])


def test_workbooks():
    rows = [["Our answers"], [], [None, "ID", "Text "], [None, 7, 'two\nlines, "quoted"'], [], [None, 8.0, 1820]]
    data = workbook(notes=[["Made in May"]], answers=[*rows, [None, "x", datetime.date(2020, 1, 2)]])
    assert texts("a.xlsx", data) == ['two\nlines, "quoted"', "1820", "2020-01-02"] and ids("a.xlsx", data) == [
        "7",
        "8",
        "x",
    ]
    assert read("a.xlsx", data)[0].lines.tolist() == [3, 5, 6]
    assert texts("a.xlsx", workbook(one=[["text"], ["a, b"], [None], ["c"]]), passages=True) == ["a, b", "", "c"]
    with pytest.raises(InputError, match="which sheet to read, of 'one', 'two'"):
        texts("a.xlsx", workbook(one=rows, two=rows))
    with pytest.raises(InputError, match="not a whole Excel workbook"):
        texts("a.xlsx", data[:-99])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", jsonl(*[{"text": None}] * 9)),
        ("a.jsonl", "not JSON\n" * 9),
        ("a.csv", "id,text\n" + "1,a,b\n" * 9),
        ("a.parquet", parquet(pa.table({"text": pa.nulls(9, pa.string())}))),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_file_with_no_good_record_is_not_skipped(name, data):
    with pytest.raises(InputError, match=f"{name}, (line|row) .*no record of the file is any better"):
        texts(name, data, Counter())


@pytest.mark.parametrize("repeated", [False, True])
def test_long_parquet_documents_are_not_read_many_at_a_time(repeated):
    size, rows = BLOCK_BYTES // 32, 1024
    column = [f"{0 if repeated else row:08}" * (size // 8) for row in range(rows)]
    file = io.BytesIO(parquet(pa.table({"text": column}), write_batch_size=1))
    before, most = pa.total_allocated_bytes(), 0
    for _ in files.read("a.parquet", file, files.Reading(Wanted()), Faults()):
        most = max(most, pa.total_allocated_bytes() - before)
    assert most < size * rows / 2


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "lz4"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_dictionary": False, "write_page_checksum": True},
        {"data_page_version": "2.0", "dictionary_pagesize_limit": 9000, "write_batch_size": 3},
        {"use_dictionary": False, "column_encoding": "DELTA_LENGTH_BYTE_ARRAY"},
    ],
)
def test_parquet_pages_too_large_to_hold_give_the_same_rows(monkeypatch, compression, options):
    monkeypatch.setattr("ravenry.io.arrow_records._LARGE_GROUP_BYTES", 0)
    monkeypatch.setattr("ravenry.io.parquet_pages._LARGE_PAGE_BYTES", 1000)
    monkeypatch.setattr("ravenry.io.parquet_pages._SNAPPY_PIECE_BYTES", 100_000)
    rng = random.Random(0)
    distinct = ["", "é", rng.randbytes(40_000).hex(), *(" ".join(rng.choices("ab cd e", k=9000)) for _ in range(9))]
    column = [*rng.choices([None, *distinct], k=40), *[distinct[3]] * 20, "a", "b"]
    kept = {str(row): text for row, text in enumerate(column) if text is not None}
    if "column_encoding" in options:
        options = {**options, "column_encoding": {"doc.body": options["column_encoding"]}}
    table = pa.table({"id": range(len(column)), "doc": [{"body": text} for text in column]})
    data, wanted = parquet(table, compression=compression, row_group_size=30, **options), Wanted("doc.body")
    assert dict(zip(ids("a", data, Counter(), wanted), texts("a", data, Counter(), wanted), strict=True)) == kept
    required = pa.table({"text": distinct}, pa.schema([pa.field("text", pa.string(), nullable=False)]))
    if "column_encoding" not in options:
        assert texts("a", parquet(required, compression=compression, **options)) == distinct
    if "write_page_checksum" in options:
        with pytest.raises(InputError, match="damaged"):
            texts("a", data[:5000] + b"??" + data[5002:], wanted=wanted)
