"""A source is named by its metadata, from a corpus and from its index, and `--by` gives totals by any field."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ravenry
from ravenry.contamination.pipeline import documents as holding
from ravenry.io.metadata import header_fields
from tests.books.library import HARBOUR, ORCHARD, csv_rows
from tests.brute_force import rows
from tests.io.documents import pdf

MILL = (
    "When the miller died his three daughters drew straws for the wheel, the granary and the cat, and the youngest, "
    "who drew the cat, walked to the coast and was never poor again in all her long and noisy life."
)
FILES = [
    ("ada/harbour", "src/boats.py", ["MIT"], HARBOUR),
    ("bo/orchard", "cider.py", ["GPL-3.0"], ORCHARD),
    ("cy/fork", "vendor/boats.py", ["GPL-3.0"], f"{HARBOUR} {HARBOUR}"),
    ("di/mill", "mill.py", [], MILL),
]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture(scope="module")
def stack(spark, tmp_path_factory):
    """A Parquet file with The Stack's columns, and its indexes."""
    folder = tmp_path_factory.mktemp("stack")
    names = "max_stars_repo_name", "max_stars_repo_path", "max_stars_repo_licenses", "content"
    pq.write_table(pa.table(dict(zip(names, zip(*FILES, strict=True), strict=True))), folder / "train-0.parquet")
    for name, lookup in (("lookup", True), ("scanned", False)):
        ravenry.run_index(
            ravenry.IndexConfig(corpus=folder / "train-0.parquet", out=folder / name, lookup=lookup), spark
        )
    return folder


@pytest.fixture(params=["train-0.parquet", "lookup", "scanned"])
def corpus(request, stack):
    return "--corpus" if "." in request.param else "--index", stack / request.param


@pytest.fixture
def answers(write):
    texts = {"tides": HARBOUR, "fruit": ORCHARD, "cats": MILL, "none": "Nothing here was taken from anywhere at all."}
    return write("model.jsonl", json_lines({"text": text, "topic": topic} for topic, text in texts.items()))


def test_trace_says_which_answer_copies_which_file_under_which_licence(cli, corpus, answers, tmp_path):
    out = tmp_path / "out"
    done = cli("trace", *corpus, "--generations", answers, "--by", "Licence", "--out", out).ok()
    texts = {dict(row["meta"])["topic"]: dict(row["source_meta"] or ()) for row in rows(out, "texts")}
    assert (texts["fruit"]["repo_name"], texts["fruit"]["license"], texts["none"]) == ("bo/orchard", "GPL-3.0", {})
    groups = {row["group"]: (row["texts"], row["documents"], row["copied_words"]) for row in rows(out, "groups")}
    harbour, orchard, mill = (len(text.split()) for text in (HARBOUR, ORCHARD, MILL))
    assert groups == {"GPL-3.0": (2, 2, harbour + orchard), "MIT": (1, 1, harbour), None: (1, 1, mill)}
    listed = {(row["meta.repo_name"], row["meta.license"]) for row in csv_rows(out / "documents.csv")}
    assert listed == {("ada/harbour", "MIT"), ("bo/orchard", "GPL-3.0"), ("cy/fork", "GPL-3.0"), ("di/mill", "")}
    report = (out / "report.html").read_text()
    assert "bo/orchard/cider.py</cite>" in report and "licence <b>GPL-3.0</b>" in report
    assert "GPL-3.0" in done.out


def test_a_field_that_only_the_texts_have_groups_them(cli, stack, answers, tmp_path):
    cli("trace", "--index", stack / "lookup", "--generations", answers, "--by", "topic", "--out", tmp_path / "out").ok()
    groups = {row["group"]: row["documents"] for row in rows(tmp_path / "out", "groups")}
    assert groups == {"tides": 2, "fruit": 1, "cats": 1}


def test_count_gives_totals_by_group_and_doubts_an_unknown_field(cli, corpus):
    (row,) = cli("count", *corpus, "--by", "license", "--json", "counted the boats").json_lines()
    assert row["groups"] == [
        {"group": "GPL-3.0", "count": 2, "documents": 1},
        {"group": "MIT", "count": 1, "documents": 1},
    ]
    assert {sample["meta"]["repo_name"] for sample in row["samples"]} == {"ada/harbour", "cy/fork"}
    assert "has a field 'lisence'" in cli("count", *corpus, "--by", "lisence", "counted the boats").ok().err


@pytest.mark.parametrize("most_holders", [1, 1000], ids=["listed by executors", "listed by the driver"])
def test_contamination_gives_totals_by_group(cli, corpus, write, tmp_path, monkeypatch, most_holders):
    monkeypatch.setattr(holding, "MOST_HOLDERS", most_holders)
    benchmark = write("quiz.jsonl", json_lines({"question": text} for text in (HARBOUR, ORCHARD)))
    cli("contamination", *corpus, "--benchmark", benchmark, "--by", "license", "--out", tmp_path / "out").ok()
    groups = [(row["group"], row["items"], row["documents"]) for row in rows(tmp_path / "out", "groups")]
    assert groups == [("GPL-3.0", 2, 2), ("MIT", 1, 1)]
    holders = {dict(row["meta"])["repo_name"] for row in rows(tmp_path / "out", "documents")}
    assert holders == {"ada/harbour", "bo/orchard", "cy/fork"}


def test_novelty_names_the_source_of_a_copy(cli, corpus, answers, tmp_path):
    cli("novelty", *corpus, "--generations", answers, "--out", tmp_path / "out").ok()
    assert "bo/orchard/cider.py</cite>" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("indexed", [False, True])
def test_a_source_in_a_pdf_has_its_page_and_files_of_one_name_differ(cli, write, tmp_path, indexed):
    write("shelf/book.pdf", pdf(f"{HARBOUR}\n\n{ORCHARD}\n\n{MILL}", lines_per_page=4))
    for folder in ("first", "second"):
        write(f"shelf/{folder}/notes.txt", "The granary keys are under the third stone.")
    corpus = "--corpus", tmp_path / "shelf"
    if indexed:
        cli("index", *corpus, "--out", tmp_path / "index").ok()
        corpus = "--index", tmp_path / "index"
    counts = cli("count", *corpus, "--json", "harbour woke", "nobody had pruned", "the miller died").json_lines()
    assert [row["samples"][0]["meta"]["page"] for row in counts] == ["1", "2", "3"]
    printed = cli("count", *corpus, "granary keys", "the miller died").ok().out
    assert "first/notes.txt" in printed and "second/notes.txt" in printed and "page 3" in printed


@pytest.mark.parametrize("format", ["parquet", "delta"])
def test_an_index_gains_metadata_with_a_later_version(request, cli, write, tmp_path, format):
    if format == "delta":
        request.getfixturevalue("delta_spark")
    first = write("first.txt", HARBOUR)
    later = write("later.jsonl", json_lines([{"text": HARBOUR, "url": "https://example.org/harbour"}]))
    cli("index", "--corpus", first, "--format", format, "--out", tmp_path / "index").ok()
    cli("index", "--corpus", later, "--append", "--out", tmp_path / "index").ok()
    (row,) = cli("count", "--index", tmp_path / "index", "--by", "url", "--json", "harbour woke").json_lines()
    assert {group["group"] for group in row["groups"]} == {None, "https://example.org/harbour"}
    assert [sample["meta"].get("url") for sample in row["samples"]] == [None, "https://example.org/harbour"]


def test_a_frame_carries_its_columns(spark):
    frame = spark.createDataFrame([(HARBOUR, "CC-BY-4.0"), (ORCHARD, "CC0-1.0")], "text string, license string")
    (row,) = ravenry.count_phrases(spark, frame, ["borrowed ladder"], by="license").collect()
    assert [tuple(group) for group in row["groups"]] == [("CC0-1.0", 1, 1)]


def test_a_book_in_the_books_audits_format_has_its_title_and_author():
    head = '\ufeff{"title": "The Mill", "author": "A. Writer", "characters": ["Cat"]}\n###END METADATA###\nOnce'
    assert header_fields(head) == {"title": "The Mill", "author": "A. Writer"}
    assert header_fields("[1]\n###END METADATA###") == header_fields("{broken\n###END METADATA###") == {}
