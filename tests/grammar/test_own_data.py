"""Pairs, scores and words as users have them: under other names, with ids, in other encodings, or in memory."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry.grammar.api import score_pairs
from ravenry.grammar.reading.vocabulary import TAGS
from ravenry.runtime.errors import InputError
from tests.audit.items import traced_items
from tests.grammar.counts import vocabulary_csv
from tests.grammar.test_score_files import read

GOOD, BAD = "Zoë barks.", "Zoë bark."
COLUMNS = ("--good-column", "good_sentence", "--bad-column", "Bad Sentence")


def test_flags_name_the_columns_and_the_encoding(grammar, refuses, write):
    pairs = write("p.csv", f"pair_id;good_sentence;bad_sentence\n<x-1>;{GOOD};{BAD}\n".encode("cp1252"))
    scores = write("s.csv", f"text,loss\n{GOOD},2\n{BAD},1\n".encode("cp1252"))
    vocab = write("v.csv", vocabulary_csv([("Zoë", "NN", (1, 1)), ("barks", "VBZ", (1, 1))]).encode("cp1252"))
    flags = ["--pairs", pairs, "--scores", scores, "--vocab", vocab]
    for more in (("--sentence-column", "text", "--score-column", "loss"), ("--passage-encoding", "cp1252"), COLUMNS):
        refuses("score", *flags, saying=more[::2])
        flags += more
    result = grammar("score", *flags)
    (row,) = result.rows("pairs")
    assert (row["id"], row["pair"], row["sentence_good"], row["score_good"]) == ("<x-1>", 0, GOOD, 2)
    assert "&lt;x-1&gt;" in result.html and result.summary["baseline"]["overall"] == 100
    assert [(item["key"], item["id"]) for item in traced_items("grammar", result.path)] == [("p/0", "<x-1>")]
    for path in (result.path / "tables/pairs").glob("*.parquet"):  # as the first release stored it
        pq.write_table(pq.read_table(path).drop_columns("id"), path)
    assert [item["key"] for item in traced_items("grammar", result.path)] == ["p/0"]


@pytest.mark.parametrize(
    ("fields", "number", "id"),
    [({"id": "007"}, 0, "007"), ({"pairID": 7}, 7, "7"), ({"pair": "a-1"}, 0, "a-1"), ({"pair": 3}, 3, None)],
)
def test_a_pair_keeps_its_id_beside_its_number(write, fields, number, id):
    (pair,) = read(write("p.jsonl", json.dumps({"g": GOOD, "b": BAD, **fields})), good_column="g", bad_column="b")
    assert (pair.pair, pair.id, pair.sentences) == (number, id, (GOOD, BAD))


def test_a_text_file_with_a_header_is_a_table(write):
    (pair,) = read(write("p.txt", f"sentence_good\tsentence_bad\n{GOOD}\t{BAD}\n"))
    assert pair.sentences == (GOOD, BAD)


def test_what_ravenry_wrote_is_utf8_whatever_the_flag(grammar, write):
    text = 'paradigms: {mine: {templates: {t: "the café {noun} [is|are] ."}}}'
    flags = ("--only", "mine", "--pairs", 1, "--passage-encoding", "cp1252")
    made = grammar("make", "--paradigms", write("mine.yaml", text.encode("cp1252")), *flags).path
    write("out/added.txt", f"{BAD}\n{GOOD}\n".encode("cp1252"))
    for location in (made, made / "*.txt"):
        added, mine = sorted(read(location, passage_encoding="cp1252"))
        assert (added.sentence_good, mine.sentence_good[:8], mine.template) == (GOOD, "the café", "t")


def test_a_vocabulary_and_word_files_in_a_binary_table(grammar, tmp_path):
    counts = dict.fromkeys(TAGS, 0) | {"JJ": 9, "total-frequency": 9, "is_excluded": False, "wiki-frequency": 9}
    pq.write_table(pa.Table.from_pylist([{"word": word, **counts} for word in ("red", "old")]), tmp_path / "v.parquet")
    (tmp_path / "legal").mkdir()
    pq.write_table(pa.table({"word": ["red", "old"], "is_legal": [True, False]}), tmp_path / "legal/JJ.parquet")
    result = grammar("words", "--vocab", tmp_path / "v.parquet", "--legal", tmp_path / "legal", "--only", "ellipsis")
    assert (result.path / "JJ.csv").read_text() == "word,is_legal\nred,1\nold,0\n"
    assert "wiki-frequency" in (result.path / "vocab.csv").read_text()


@pytest.mark.parametrize("table", [list, pd.DataFrame, pa.Table.from_pylist])
def test_pairs_in_memory(spark, write, table):
    scores = write("s.txt", f"{GOOD} 1.0\n{BAD} 2.0\n")
    pairs = table([{"id": "a", "good": GOOD, "b.ad": BAD}, {"id": "b", "good": BAD, "b.ad": GOOD}])
    with pytest.raises(InputError, match="--good-column and --bad-column"):
        score_pairs(pairs, scores=scores)
    result = score_pairs(pairs, scores=scores, good_column="good", bad_column="b.ad")
    assert {row["id"]: row["won"] for row in result.to_arrow()["pairs"].to_pylist()} == {"a": True, "b": False}
