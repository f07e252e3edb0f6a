"""A corpus is all of its text, and each document says whose it is."""

import copy
import csv
import io
import json
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pytest

from ravenry import InputError, audit_novelty, count_phrases
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.io import files
from ravenry.io.blocks import Faults, Records, meta_of
from ravenry.io.columns import Wanted
from ravenry.io.licenses import license_in
from ravenry.io.row_text import GAP
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.brute_force import spans_of
from tests.io.documents import notebook, pdf
from tests.io.reader import arrow, jsonl, parquet, read, remote, texts

CORPUS = Wanted(chat="document", all_text=True)
LEAK = "A baker fills 14 trays with 9 rolls each and sells 37 before noon"
CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
LAYOUTS = {
    "web": {"id": "d1", "url": "https://a.example", "title": "Mills", "text": "Of stone.", "meta": {"source": "web"}},
    "posts": {"title": "Mills", "body": "Of stone.", "author": "ann", "tags": ["a", "b"]},
    "the stack": {"content": "x = 1", "max_stars_repo_path": "a.py", "max_stars_repo_licenses": ["MIT"]},
    "questions": {"question": "Who?", "choices": ["Ann", "Bo"], "answer": "Ann", "explanation": "So."},
    "unknown names": {"foo": "one", "bar": "two"},
    "translations": {"id": "t1", "translation": {"en": "Hello", "fr": "Salut"}},
    "alpaca": {"system": "Be brief.", "instruction": "Name it.", "input": "A mill", "output": "Orwick", "note": "x"},
    "preferences": {"prompt": "Who?", "response": "Ann", "rejected": "Bo"},
    "preferred turns": {
        "conversations": [{"from": "human", "value": "Who?"}],
        "chosen": {"from": "gpt", "value": "Ann"},
        "rejected": {"from": "gpt", "value": "Bo"},
    },
    "text beside a chat": {"text": "<user>Who?", "messages": [{"role": "user", "content": "Who?"}]},
    "squad": {"title": "Mills", "paragraphs": [{"context": "Stone.", "qas": [{"question": "Who?", "id": "q"}]}]},
    "tools": {
        "tools": [{"type": "function", "function": {"name": "find", "description": "Finds."}}],
        "messages": [
            {"role": "user", "name": "ann", "content": "Look.", "functions": "[]"},
            {"role": "assistant", "content": "Wait.", "reasoning_content": "Hm.", "tool_calls": [CALL]},
            {"role": "assistant", "function_calls": "find()", "refusal": "No."},
            {"role": "tool", "tool_call_id": "c1", "content": "Orwick"},
        ],
    },
    "parts": {
        "messages": [
            {"role": "user", "content": [{"type": "text", "value": "Who?"}]},
            {"role": "user", "content": [{"type": "document", "title": "A", "source": {"type": "text", "data": "B"}}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]},
            {"role": "assistant", "content": [{"type": "tool_use", "name": "find", "input": {"q": {"deep": "mill"}}}]},
        ]
    },
}
MIT = (
    "Copyright (c) Ann Orwick\n\nPermission is hereby granted, free of charge, to any person obtaining a copy of this\n"
    "software. The above copyright notice and this permission notice shall be included in all copies."
)


def saved(*records):
    """The records in each format that can hold them."""
    table = pa.Table.from_struct_array(pa.array(records))
    cells = [[value if isinstance(value, str) else json.dumps(value) for value in own.values()] for own in records]
    csv.writer(text := io.StringIO()).writerows([list(records[0]), *cells])
    found = {"a.jsonl": jsonl(*records), "a.json": json.dumps(records, indent=1), "a.csv": text.getvalue()}
    return found | {"a.parquet": parquet(table), "a.arrow": arrow(table)}


def string_paths(value, path=()):
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from string_paths(inner, (*path, key))


def planted(record, path):
    record = inner = copy.deepcopy(record)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = LEAK
    return record


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_leak_is_read_in_every_string_field(layout):
    clean = LAYOUTS[layout]
    for path in string_paths(clean):
        for name, data in saved(clean, clean, planted(clean, path)).items():
            found = texts(name, data, wanted=CORPUS)
            assert [text.count(LEAK) for text in found] == [0, 0, 1], (name, path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_format_gives_the_same_document(layout):
    found = {name: texts(name, data, wanted=CORPUS) for name, data in saved(LAYOUTS[layout]).items()}
    assert found["a.jsonl"] == found["a.json"] == found["a.parquet"] == found["a.arrow"]


def test_a_field_that_only_a_late_record_has_is_read():
    records = [{"id": number, "text": "a"} for number in range(300)]
    records[200]["remark"] = records[290]["remark"] = LEAK
    for block_bytes in (500, 1 << 20):
        found = texts("a.jsonl", jsonl(*records), wanted=CORPUS, block_bytes=block_bytes)
        assert [number for number, text in enumerate(found) if text != "a"] == [200, 290]


@pytest.mark.parametrize(
    ("record", "document"),
    [
        (LAYOUTS["web"], f"Of stone.\n{GAP}\nMills"),
        (LAYOUTS["the stack"], "x = 1"),
        (LAYOUTS["preferences"], f"Who?\nAnn\n{GAP}\nBo"),
        ({"question": "How many?", "answer": 19, "score": 3}, f"How many?\n{GAP}\n19"),
        ({"title": "The old mill", "text": "The old mill is of stone."}, "The old mill is of stone."),
        ({"prompt": "Who?", "messages": [{"role": "user", "content": "Who?"}]}, "Who?"),
        ({"text": "a", "source": "The Daily Miller of Orwick", "outlet": "Daily Miller", "n_tokens": 1}, "a"),
        ({"text": "a", "meta": '{"url": "https://a.example", "set": "Pile-CC"}'}, "a"),
        ({"source": "web", "turns": ["a"]}, "a"),
        ({"text": "a", "picture": "data:image/png;base64," + "A" * 900}, "a"),
        ({"text": "a", "注": "磨坊是石头造的"}, f"a\n{GAP}\n磨坊是石头造的"),
    ],
)
def test_labels_and_repeats_are_not_searched(record, document):
    for name, data in saved(record).items():
        if name != "a.csv" or not any(isinstance(value, dict | list) for value in record.values()):
            assert texts(name, data, wanted=CORPUS) == [document], name


def test_named_columns_and_roles_narrow():
    for name, data in saved(LAYOUTS["preferred turns"]).items():
        if name != "a.csv":
            assert texts(name, data, wanted=replace(CORPUS, roles=["assistant"])) == [f"Ann\n{GAP}\nBo"], name
    for name, data in saved(LAYOUTS["posts"]).items():
        (block,) = read(name, data, wanted=replace(CORPUS, text="body"))
        assert block.texts.to_pylist() == ["Of stone."] and block.meta_of(0)["title"] == "Mills"


def test_records_carry_their_short_fields():
    record = {
        "id": "d1",
        "content": "x = 1",
        "max_stars_repo_licenses": ["MIT", "ISC"],
        "stars": 7,
        "summary": "Sets x.",
    }
    record |= {"metadata": {"url": "https://a.example"}}
    expected = {"max_stars_repo_licenses": "MIT, ISC", "license": "MIT, ISC", "stars": "7", "url": "https://a.example"}
    for name, data in saved(record | {"stars": 1}, record).items():
        if name != "a.csv":
            assert read(name, data, wanted=CORPUS)[0].meta_of(1) == expected, name
            kept = read(name, data, wanted=replace(CORPUS, keep=["Summary"]))[0].meta_of(1)
            assert kept == expected | {"Summary": "Sets x."}


def test_skipped_records_do_not_shift_metadata():
    records = [{"text": text, "url": str(number)} for number, text in enumerate(["a", None, "b", "c", "d"])]
    for data, name in ((jsonl(*records), "a.jsonl"), (parquet(pa.Table.from_pylist(records)), "a.parquet")):
        (block,) = read(name, data, Counter(), CORPUS)
        assert [own["url"] for own in block.meta(range(4))] == ["0", "2", "3", "4"]


def read_folder(folder):
    """The text and the metadata of each file, by its path in the folder, and what was left out."""
    run = Run("novelty", options := CorpusOptions())
    corpus, found = TextCorpus.open(Session(), [str(folder)], options, Tokenizer(), run), {}
    for file in corpus.listing.files:
        with files.opened(file.path) as stream:
            for block in files.read(file.path, stream, corpus.reading, Faults(False, run.skipped)):
                text = "\n".join(block.texts.to_pylist()) if isinstance(block, Records) else block.decode()
                found[file.path.removeprefix(f"{folder}/")] = text.strip(), meta_of(block)
    return found, run.skipped


def test_a_source_tree_gives_all_its_text_under_the_nearest_licence(write, tmp_path):
    plain = {
        "LICENSE": MIT,
        "README.md": "# Mill",
        ".github/ci.yml": "on: push",
        "package.json": '{\n "name": "mill"\n}',
        "src/main.py": "x = 1",
        "src/own.c": "/* SPDX-License-Identifier: GPL-2.0-only OR MIT */",
        "src/page.html": "<script>go()</script>",
        "tests/broken.jsonl": '{"text":',
        "tests/figures.csv": "1,2\n3,4",
        "vendor/COPYING": "Apache License\n   Version 2.0, January 2004",
        "vendor/lib/a.js": "go()",
    }
    others = {"logo.png": b"\x89PNG", "tool": b"\x7fELF\0\0\0\1\0\0", "weights.bin": b"\0\1", "figure.pdf": pdf("")}
    others |= {".git/config": "[core]", "old.py": b"# caf\xe9", "data/train.jsonl": jsonl({"text": "a", "url": "u"})}
    others["demo.ipynb"] = notebook({"cell_type": "markdown", "metadata": {}, "source": "Hello"})
    for name, content in (plain | others).items():
        write(f"repo/{name}", content)
    found, skipped = read_folder(tmp_path / "repo")
    read_too = {"old.py": "# caf\ufffd", "data/train.jsonl": "a", "demo.ipynb": "Hello"}
    assert {name: text for name, (text, _) in found.items()} == plain | read_too
    assert found["src/main.py"][1] == found["demo.ipynb"][1] == {"license": "MIT", "license_file": "LICENSE"}
    assert found["vendor/lib/a.js"][1] == {"license": "Apache-2.0", "license_file": "vendor/COPYING"}
    assert found["src/own.c"][1] == {"license": "GPL-2.0-only OR MIT"} and found["data/train.jsonl"][1] == {"url": "u"}
    assert skipped == dict.fromkeys(
        ["png_files", "bin_files", "files_without_text", "damaged_files", "invalid_utf8_sequences"], 1
    )


def test_a_script_beside_shards_excuses_no_damage(write, tmp_path):
    write("set/prepare.py", "x = 1")
    for content in (jsonl({"text": "a" * 999}) * 1100 + "{", "version https://git-lfs.github.com/spec/v1"):
        write("set/shard-0.jsonl", content)
        with pytest.raises(InputError, match=r"broken JSON|Git LFS"):
            read_folder(tmp_path / "set")


def test_a_folder_of_books_is_strict_about_its_text(write, tmp_path):
    write("books/Test Pilot.txt", "The Project Gutenberg eBook\n\nTitle: Test\n  Pilot\nAuthor: Ann\n\n*** START OF IT")
    write("books/Train Dreams.txt", "Title: no header")
    write("books/cover.jpg", b"\xff\xd8")
    found, skipped = read_folder(tmp_path / "books")
    assert [meta for _, meta in found.values()] == [{"title": "Test Pilot", "author": "Ann"}, {}]
    assert skipped == {"jpg_files": 1}
    for name, content in {
        "a.txt": b"caf\xe9",
        "b.txt": "text".encode("utf-16-le") * 9,
        "c.pdf": pdf(""),
        "part-0": jsonl({"text": "a"}),
    }.items():
        path = write(f"books/{name}", content)
        with pytest.raises(InputError, match=name):
            read_folder(tmp_path / "books")
        path.unlink()


@pytest.mark.parametrize(
    ("text", "license"),
    [
        (f"{MIT}\n\nIt bundles code under the GNU General Public License, version 3.", "MIT"),
        ("GNU LESSER GENERAL PUBLIC LICENSE\nVersion 3\nSee the GNU General Public License version 3.", "LGPL-3.0"),
        (f"Commons Clause License Condition\n{MIT}", "other"),
        ("All rights reserved.", "other"),
    ],
)
def test_a_licence_is_named_by_its_wording(text, license):
    assert license_in(text) == license


def test_tables_and_remote_parquet_give_all_their_text(spark, write):
    rows = [
        {"text": "same", "title": f"mill {name}", "meta": {"url": "far away"}, "tags": ["x y"]} for name in ("a", "b")
    ]
    path = write("a.parquet", parquet(pa.Table.from_pylist(rows)))
    for corpus in (spark.read.parquet(str(path)), remote(path)):
        found = count_phrases(spark, corpus, ["mill", "mill b", "far away", "x y", "same mill"]).collect()
        assert [(row["count"], row["documents"]) for row in found] == [(2, 2), (1, 1), (0, 0), (0, 0), (0, 0)]


def test_generations_in_the_corpus_folder_are_no_part_of_it(spark, write):
    write("data/train.txt", "the mill is of stone")
    own = write("data/model.txt", "a river runs by it")
    result = audit_novelty(spark, own.parent, own, min_span=3)
    assert not spans_of(result) and result.record["skipped"] == {"generation_files": 1}
