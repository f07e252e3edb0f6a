"""Odd files cost in proportion to their size, or are refused at once."""

import gzip
import io
import json
import random
from unittest.mock import patch

import openpyxl
import pyarrow as pa
import pytest

import ravenry
from ravenry.corpus.block_text import BlockText
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER, Tokenizer
from ravenry.corpus.tokens import Part, tokenized
from ravenry.corpus.written import Written
from ravenry.io import json_records
from ravenry.io.blocks import Record, block_of
from ravenry.io.columns import Wanted
from ravenry.io.row_text import RowText
from ravenry.io.workbook import workbook_without
from ravenry.runtime.filesystems import hub as hub_files
from ravenry.runtime.filesystems.base import FileSystem, expect_until, file_info
from tests.io import hub
from tests.io.test_json_columns import records


def workbook(rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for name, value in cells.items():
        book.active[name] = value
    book.active["XFC30000"].number_format = "0.0"  # a format alone fills no cell
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_stray_cell_is_refused_before_the_sheet_is_laid_out(cli, write):
    rows = [["text"], ["one two"]]
    with patch("python_calamine.CalamineWorkbook", None):
        outcome = cli("count", "--corpus", write("stray.xlsx", workbook(rows, XFD20000="x")), "one")
    outcome.refused("stray.xlsx", "XFD20000", "Clear the cells")
    cli("count", "--corpus", write("long.xlsx", workbook(rows, A20000="one")), "one").ok()


def test_rows_leave_a_workbook_in_one_step():
    rows, dropped = [["text", "n"], *([f"row {number}", number] for number in range(60))], {1, 2, 30, 59, 60}
    with patch.object(openpyxl.worksheet.worksheet.Worksheet, "_move_cell", None):
        copy = workbook_without(io.BytesIO(workbook(rows)), Wanted(), dropped)
    left = openpyxl.load_workbook(io.BytesIO(copy)).active.iter_rows(1, 60, 1, 2, values_only=True)
    assert [list(row) for row in left if row[0]] == [row for at, row in enumerate(rows) if at not in dropped]


def test_records_with_a_title_stay_in_columns_and_read_as_they_do_one_by_one():
    rng, texts = random.Random(0), ["", "one", "one two three four", "café au lait", "[1] x", '["a b c"]']
    values = [*texts, "two three four", "12", "https://a.example/b", "一二三四五六", " ", None]
    for name in ("title", "note", "url", "answer", "meta"):
        rows = [{"id": "a", name: value, "text": text} for value in values for text in texts]
        rows += [{"id": "a", name: rng.choice(values), "text": "plain"} for _ in range(200)]
        data = "".join(json.dumps(row) + "\n" for row in rows)
        with patch.object(json_records, "parsed_columns", lambda *_: None):
            expected = records(data)
        assert records(data) == expected
    with patch.object(RowText, "document", None):
        found, meta, _ = records('{"id": "a", "title": "The title", "text": "The text"}\n')
    assert found[0][0] == ["The text\n\u241e\nThe title"] and meta == [[{"title": "The title"}]]


def test_a_conversation_whose_prompts_outgrow_memory_is_refused(cli, write, tmp_path):
    turns = [{"role": ("user", "assistant")[at % 2], "content": "word " * 100} for at in range(200)]
    chat, corpus = write("chat.jsonl", json.dumps({"messages": turns})), write("corpus.txt", "some words")
    with patch("ravenry.io.answers._MOST_HISTORY", 501 * sum(range(101))):
        outcome = cli("trace", "--corpus", corpus, "--generations", chat, "--out", tmp_path / "out")
    outcome.refused("chat.jsonl, line 1", "at most 50 answers")


@pytest.mark.parametrize("tokenizer", [STANDARD_TOKENIZER, Tokenizer("word", eos="<eos>")], ids=lambda own: own.name)
def test_a_quotation_from_a_long_line_reads_only_its_surroundings(tokenizer, monkeypatch):
    monkeypatch.setattr("ravenry.corpus.block_text._PIECE_BYTES", 200)
    rng, parts = random.Random(0), ["word ", "é ", "&amp; ", '<a href="x y z">', "</a> ", "it’s ", "中文 "]
    lines = ("".join(rng.choices(parts, k=size)) for size in (3000, 5, 3000, 3000))
    texts = ["short ab-\n", "{}hy-\nphen {}\r\n{}ab-\n".format(*lines), "".join(rng.choices(parts, k=3000))]
    block = block_of([Record(text, None, row, row) for row, text in enumerate(texts)])
    text, sizes = BlockText(next(tokenized([(Part("a"), block)], tokenizer)), tokenizer), []
    wholes, of_text = [Written.of_text(own, tokenizer) for own in texts], Written.of_text
    monkeypatch.setattr(Written, "of_text", lambda own, _: sizes.append(len(own)) or of_text(own, tokenizer))
    for document in (1, 2):
        for start in range(0, len(wholes[document]) - 30, 23):
            assert text.written(document, start, start + 30) == wholes[document].cut(start, start + 30)
    assert max(sizes) < 2000


def test_the_matches_in_one_long_line_of_an_index_unpack_it_once(cli, write, tmp_path):
    corpus = write("corpus.jsonl", json.dumps({"text": " ".join(f"needle number{at}" for at in range(20_000))}))
    cli("index", "--corpus", corpus, "--out", tmp_path / "index").ok()
    index = ravenry.open_index(tmp_path / "index")
    with patch("ravenry.corpus.lookup.shard.CODEC", wraps=pa.Codec("zstd")) as codec:
        found = index.find("needle", limit=50, skip=15_000, window=1)
    assert [own["after"] for own in found] == [f"number{at}" for at in range(15_000, 15_050)]
    assert codec.decompress.call_count == 1


class Counting(FileSystem):
    read_ahead = hub_files.HubFiles.read_ahead

    def __init__(self, data):
        super().__init__()
        self.data, self.requests = data, []

    def info(self, path, **_):
        return file_info(path, len(self.data), 0)

    def cat_file(self, path, start=None, end=None, **_):
        self.requests.append(end - start)
        return self.data[start:end]


def test_a_split_on_the_hub_takes_a_request_for_each_32_mib_and_little_of_the_next():
    size = hub_files.HubFiles.split_bytes
    store = Counting(memoryview(bytes(3 * size)))
    with store.open("hf://a") as file:
        expect_until(file, 2 * size)
        for place in (size - 1, 2 * size - 1, *range(size, 2 * size, 2 << 20)):
            file.seek(place)
            file.read(2 << 20 if place % 2 == 0 else 20_000)
    assert len(store.requests) <= size >> 25 and sum(store.requests) < 1.02 * size


def test_columns_that_are_read_in_turns_are_each_fetched_once():
    rng = random.Random(0)
    store = Counting(rng.randbytes(12 << 20))
    store.read_ahead, places = 2 << 20, [0, 4 << 20, 8 << 20]
    with store.open("s3://a") as file:
        for turn in range(90):
            start, size = places[turn % 3], rng.randrange(200_000)
            file.seek(start)
            assert file.read(size) == store.data[start : start + size]
            places[turn % 3] += size
    assert len(store.requests) <= 9


def test_a_request_over_the_hubs_allowance_waits_as_long_as_it_is_told(monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    with hub.serving() as server:
        sha, files = server.commit({"a.gz": gzip.compress(b"a")}), hub_files.HubFiles(server.endpoint, False)
        server.refusals = 2
        assert files.pinned(f"hf://datasets/{hub.NAME}").endswith(sha) and waits == [201, 201]
        server.refusals = 100
        with pytest.raises(ravenry.InputError, match="HF_TOKEN for a larger allowance"):
            files.pinned(f"hf://datasets/{hub.NAME}")
