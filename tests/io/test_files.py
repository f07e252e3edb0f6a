"""The reader on single files. None of this needs Spark."""

import bz2
import csv
import gzip
import io
import json
import lzma
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravenry import InputError
from ravenry.io import files, streams
from ravenry.io.blocks import Faults
from ravenry.io.columns import Wanted
from tests.io.reader import ids, parquet, texts

TEXTS = ["plain words", 'with, comma; and "quotes"', "naïve\u2028café\x85 🙂", "two\nlines", "007"]
COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": streams.zstd.compress}


def delimited(header=("id", "text"), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *enumerate(TEXTS)])
    return out.getvalue()


RECORDS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SAVED = {
    "clean.jsonl": JSONL,
    "lines.json": JSONL,
    "crlf.JSONL": JSONL.replace("}\n", "}\r\n\r\n").rstrip(),
    "joined.jsonl": JSONL.replace('{"id"', '\ufeff{"ID"').replace('"text"', '"Text"', 2),
    "nan.jsonl": JSONL.replace('"text"', '"score": NaN, "text"'),
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "objects.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "clean.csv": delimited(),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL, lineterminator="\n").rstrip(),
    "semicolons.csv": delimited(("ID", " Text "), delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "declared.csv": "sep=|\n" + delimited(delimiter="|"),
    "titled.csv": "Our corpus, as exported\r\n,\r\n" + delimited() + ",\r\n\r\n",
    "clean.tsv": delimited(delimiter="\t"),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_saved_files_give_the_same_documents(name, encoding):
    data = SAVED[name].encode(encoding).replace(b"\xef\xbb\xbf" * 2, b"\xef\xbb\xbf")
    if name == "joined.jsonl" and encoding in ("utf-16", "utf-32"):
        data = SAVED[name][1:].encode(encoding)
    assert texts(name, data) == texts(name, data, block_bytes=5) == TEXTS
    assert ids(name, data) == list("01234")


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compression(suffix):
    first, second = (COMPRESSORS[suffix](half.encode()) for half in (JSONL[:50], JSONL[50:]))
    assert texts(f"a.jsonl{suffix}", first + second) == texts("a.jsonl", first + second, block_bytes=7) == TEXTS
    assert texts(f"a.jsonl{suffix}", JSONL) == TEXTS  # a browser unpacked it and kept the name
    for damaged in (first[:-3], first + second[:-3], first + b"??" + second[2:], b"", b"\0\1\2" * 9):
        with pytest.raises(InputError, match=rf"a\.txt\{suffix}: .*(cut short|damaged|does not start)"):
            texts(f"a.txt{suffix}", damaged, format="text")
        skipped = Counter()
        texts(f"a.txt{suffix}", damaged, skipped, format="text")
        assert skipped == {"damaged_files": 1}


def test_only_lf_crlf_and_cr_end_a_line():
    assert texts("a.txt", "a\u2028b\u2029c\x85d\x0ce\nf\n") == ["a\u2028b\u2029c\x85d\x0ce", "f"]
    assert texts("a.txt", "\ufeffa\r\n\rb") == ["a", "", "b"]


@given(st.text("ab \n\ré", max_size=40), st.integers(1, 9), st.booleans())
def test_splits_join_up_to_the_file(text, step, at_spaces):
    data = text.encode()
    reading = files.Reading(Wanted(), cuts_at_spaces=at_spaces, block_bytes=2)
    splits = [(start, min(start + step, len(data)), len(data)) for start in range(0, len(data), step)]
    pieces = [
        p for s in splits for p in files.read("a.txt", io.BytesIO(data), reading, Faults(), files.Shape("text"), s)
    ]
    whole = data + b"\n" * (not data.endswith((b"\n", b"\r")) and bool(data))
    assert b"".join(pieces) == whole
    assert sum(map(streams.count_lines, pieces)) == len(whole.splitlines())
    assert [word for piece in pieces for word in piece.split()] == data.split()


def test_parquet_with_nested_dictionary_and_binary_columns():
    table = pa.table({"meta": [{"key": n} for n in range(5)], "Body": pa.array(TEXTS).dictionary_encode()})
    assert texts("part-0", parquet(table, row_group_size=2)) == TEXTS
    assert ids("a.parquet", parquet(table), wanted=Wanted(id="meta.key")) == list("01234")
    assert texts("a.parquet", parquet(pa.table({"text": [text.encode() for text in TEXTS]}))) == TEXTS


def test_columns_are_chosen_or_detected():
    line = json.dumps({"uuid": 2**70, "title": "t", "scores": [0.5]})
    assert texts("a.jsonl", line) == ["t"] and ids("a.jsonl", line) == [str(2**70)]
    assert texts("a.jsonl", '{"doc": {"body": "b"}}', wanted=Wanted("doc.body")) == ["b"]
    assert texts("a.jsonl", '"just"\n"strings"') == ["just", "strings"]


def test_quotes_in_a_tsv_that_does_not_quote():
    lines = ['"Stop," she said', 'a 5" nail', '"never closed']
    assert texts("a.tsv", "id\ttext\n" + "".join(f"1\t{line}\n" for line in lines)) == lines


def test_spaces_typed_after_the_separators():
    assert texts("a.csv", 'id, text\n1, "one, two"\n2, "three"\n') == ["one, two", "three"]
    assert texts("a.csv", "id,text\n1, kept\n") == [" kept"]


def test_one_column_needs_no_separator():
    assert texts("a.csv", 'text\none, two\n"three; ""four"""\n') == ["one, two", 'three; "four"']


def test_a_blank_row_of_one_column_is_an_empty_passage():
    assert texts("a.csv", "text\na\n\nb\n", passages=True) == ["a", "", "b"]


BAD_RECORDS = {
    "a.txt": (b"ok\n\xe2\x82\nok", "line 2: invalid UTF-8"),
    "ends-inside.txt": (b"ok\nok\n\xf0\x9f", "line 3: invalid UTF-8"),
    "broken.jsonl": (b'{"text": "ok"}\n{"text": "cut\n{"text": "ok"}', "line 2: broken JSON"),
    "null.jsonl": (b'{"text": "ok"}\n{"text": null}\n{"text": "ok"}', "line 2: the text is null"),
    "number.jsonl": (b'{"text": "ok"}\n{"text": 5}\n{"text": "ok"}', "line 2: the text is a number"),
    "absent.jsonl": (b'{"text": "ok"}\n{"x": "y"}\n{"text": "ok"}', "line 2: the record has no field 'text'"),
    "first.jsonl": (b'{"x": "y"}\n{"text": "ok"}\n{"text": "ok"}', "line 1: the record has no field 'text'"),
    "deep.jsonl": (b'{"text": "ok"}\n{"x":' + b"[" * 200_000 + b'\n{"text": "ok"}', "line 2: JSON nested deeper"),
    "ragged.csv": (b'id,text\n1,ok\n2,"a\nb",c\n3,ok', "line 3: the row has 3 fields and the header has 2"),
    "latin.csv": (b"id,text\n1,ok\n2,caf\xe9\n3,ok", "line 3: invalid UTF-8"),
    "null.parquet": (parquet(pa.table({"text": ["ok", None, "ok"]})), "row 2: the text is null"),
}


@pytest.mark.parametrize("name", BAD_RECORDS)
def test_a_bad_record_is_named_or_skipped_and_counted(name):
    data, cause = BAD_RECORDS[name]
    with pytest.raises(InputError, match=f"{name}, {cause}.*--skip-bad-records"):
        texts(name, data)
    skipped = Counter()
    assert texts(name, data, skipped) == ["ok", "ok"] and skipped.total() == 1


@pytest.mark.parametrize(
    ("name", "data", "wanted", "cause"),
    [
        ("a.csv", delimited(), Wanted("body"), "no column 'body'. The columns are: id, text"),
        ("a.jsonl", JSONL, Wanted("body"), "no column 'body'. The columns are: id, text"),
        ("a.jsonl", JSONL, Wanted(id="key"), "no id column 'key'"),
        ("a.jsonl", '{"content": "a", "body": "b"}', None, "cannot tell which column"),
        ("a.jsonl", '{"source": "web", "messages": [{"content": "a"}]}', None, "cannot tell which column"),
        ("a.json", '{"version": "1.0", "data": ["a"]}', None, "cannot tell which column"),
        ("a.parquet", parquet(pa.table({"source": ["web"], "turns": [["a"]]})), None, "cannot tell which column"),
        ("a.jsonl", '{"doc": {"body": "b"}}', None, "such as doc.body, with --text-column"),
        ("a.csv", "first sentence\nsecond sentence\n", None, "cannot tell which column"),
        ("a.csv", "text,Text \na,b\n", Wanted("TEXT"), "2 columns are named"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', None, "line 2: the quotes of this row do not pair up"),
        ("a.json", '[{"text": "a"},\n{"text": ', None, "line 2: broken JSON"),
        ("a.json", "[" * 200_000, None, "nested deeper"),
        ("part-0", JSONL, None, "looks like JSON Lines"),
        ("a.txt", b"PK\x03\x04 zipped", None, "zip archive"),
        ("a.txt", bytes(range(256)) * 9, None, "binary data"),
        ("a.txt", "é".encode("utf-16")[:-1], None, "invalid UTF-16"),
        ("a.parquet", parquet(pa.table({"text": TEXTS}))[:-9], None, "not a whole Parquet file"),
        ("a.parquet", parquet(pa.table({"text": [1]})), None, "holds int64, not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_ambiguous_or_damaged_is_refused(name, data, wanted, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        texts(name, data, wanted=wanted)


def test_a_record_past_the_limit_is_refused_without_reading_on(monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 1000)
    file = io.BytesIO(b"short\n" + b"x" * 1_000_000)
    with pytest.raises(InputError, match="line 2: a record is larger than the limit"):
        list(files.read("a.txt", file, files.Reading(Wanted(), block_bytes=100), Faults()))
    assert file.tell() < 2000
