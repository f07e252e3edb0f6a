"""Graphs and answers as users have them: with placeholders, ids and other encodings, or in memory."""

import json
import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry.audit.config import AuditConfig
from ravenry.contract.planner import Planner
from ravenry.contract.section import Section
from ravenry.facts import api
from ravenry.facts.config import GraphOptions
from ravenry.facts.reading.graph import open_graph
from ravenry.facts.reading.triples import table_rows
from ravenry.registry import audits
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.audit.items import traced_items
from tests.brute_force import rows
from tests.facts.test_reading import RELATION, TREX, answers, graph, lines
from tests.models.scripted import says

ENTITY = "http://www.wikidata.org/entity/"
NAMES = [("Ann Rowe", None), ("Q7", None), ("Q10", "Q1163"), ("P12345", "Q9"), ("http://example.com/", None)]
UNLABELLED = [
    ("Q98765432", None),
    ("Q42", "Q42"),
    ("P31", f"{ENTITY}P31"),
    ("L123456-S1", "x"),
    (f"<{ENTITY}Q5>", None),
]
UNKNOWN = [("http://www.wikidata.org/.well-known/genid/0a1b2c3d", None), ("_:b0", None), ("t1234567890", None)]


@pytest.mark.parametrize("side", ["subject", "object"])
def test_placeholders_are_skipped_alike_in_files_and_in_spark(spark, write, side):
    usual = {"subject": "s", "relation": "r", "object": "o"}
    records = [usual | {side: label, f"{side}_id": id} for label, id in NAMES + UNLABELLED + UNKNOWN]
    path, place = write("kg.jsonl", lines(*records)), 1 if side == "subject" else 3
    kept, _, run = graph(path, "table")
    assert [row[place : place + 2] for row in kept] == [(id or label, label) for label, id in NAMES]
    assert run.skipped == {"unlabelled_entities": 5, "unknown_values": 3}
    assert "a label such as Q7 may be a name" in run.warnings[1]
    other = Run("test", GraphOptions())
    frame = table_rows(spark.createDataFrame(pa.Table.from_pylist(records)), "the graph", GraphOptions(), other)
    assert [tuple(row[:7]) for row in frame.collect()] == kept
    assert (other.skipped, other.warnings) == (run.skipped, run.warnings[:2])
    assert len(graph(path, "table", keep_placeholders=True)[0]) == len(records)


def test_placeholders_in_the_other_layouts(write):
    write("trex/relations.jsonl", lines(RELATION))
    path = write("trex/P1.jsonl", lines(TREX | {"sub_label": "Q7"}, TREX | {"obj_label": "Q2"}))
    kept, _, run = graph(path.parent, "trex")
    assert ([row[2] for row in kept], run.skipped, len(run.warnings)) == (["Q7"], {"unlabelled_entities": 1}, 1)
    path.write_text(lines(TREX | {"obj_label": "Q2"}))
    with pytest.raises(InputError, match=r"Every triple .* such as Q2.*--keep-placeholders"):
        graph(path.parent, "trex")
    write("bio/prompts/manual.jsonl", lines(RELATION))
    record = {"sub_uri": "s", "sub_label": "Rest", "obj_uris": ["Q1", "Q2"], "obj_labels": ["Q1", "Cold"]}
    path = write("bio/triples_processed/P1/test.jsonl", lines(record))
    assert [row[4] for row in graph(path.parents[2], "wiki_bio")[0]] == ["Cold"]


def test_each_side_has_its_own_encoding(write):
    kg = write("kg/triples.csv", "subject,relation,object\nZoë,née,Besançon\n".encode("cp1252")).parent
    write("kg/relations.csv", "relation,template\nnée,[X] est née à [Y].\n".encode("cp1252"))
    with pytest.raises(InputError, match="--corpus-encoding"):
        graph(kg, "table")
    (row,), relations, _ = graph(kg, "table", corpus_encoding="cp1252")
    assert (row[2], row[4], relations["née"].template) == ("Zoë", "Besançon", "[X] est née à [Y].")
    text = "answer_type,answers,predicted\nsingle_answer,Besançon,à Besançon\n"
    path = write("a.csv", text.encode("cp1252"))
    with pytest.raises(InputError, match="--passage-encoding"):
        answers(path, corpus_encoding="cp1252")
    write("result/run.json", json.dumps({"tool": "ravenry", "format": 1}))
    read = answers(path, write("result/original/b.csv", text), passage_encoding="cp1252")
    assert [row["predicted"] for row in read] == ["à Besançon"] * 2


def test_an_audit_keeps_its_corpus_encoding_from_the_graph():
    def encoding(**own):
        facts = {"kg": __file__, **own}
        planner = Planner(
            AuditConfig(corpus="c", corpus_encoding="utf-16", audits={"facts": facts}), audits(), Session(), "out"
        )
        return Section(planner, audits()["facts"]).step("questions").config.encoding_of_corpus.name

    assert (encoding(), encoding(corpus_encoding="cp1252")) == ("utf-8", "cp1252")


def test_rows_in_memory_keep_their_ids(spark):
    triples = [("t1", "Audi", "Q7"), ("t2", "Audi", "A4"), ("t3", "Saab", "900"), ("t4", "Saab", "Q98765432")]
    frame = pd.DataFrame(triples, columns=["id", "subject", "object"]).assign(relation="makes")
    relations = pd.DataFrame([{"relation": "makes", "template": "[X] makes the [Y]."}])
    questions = api.make_questions(frame, relations).where("id LIKE '%ask_object'").toArrow().sort_by("id").to_pylist()
    assert [(row["question"], row["answers"], row["triple_ids"]) for row in questions] == [
        ("Audi makes the [MASK].", ["A4", "Q7"], ["t2", "t1"]),
        ("Saab makes the [MASK].", ["900"], ["t3"]),
    ]
    verdicts = api.grade_answers([row | {"predicted": "The Q7"} for row in questions]).toPandas()
    assert [(list(row.triple_ids), row.verdict) for row in verdicts.itertuples()] == [
        (["t2", "t1"], "correct"),
        (["t3"], "incorrect"),
    ]
    scores = api.score_verdicts(verdicts.drop(columns="triple_ids")).collect()
    assert {row.answer_type: row.recall for row in scores} == {
        None: 50,
        "short_answer": 50,
        "multiple_answer": 100,
        "single_answer": 0,
    }


def test_ids_and_warnings_reach_the_report(cli, server, sample_questions, write, tmp_path):
    """The questions are as the first release stored them, without `triple_ids`."""
    old = shutil.copytree(sample_questions, tmp_path / "old")
    for path in (old / "tables/questions").glob("*.parquet"):
        pq.write_table(pq.read_table(path).drop_columns("triple_ids"), path)
    server.default = lambda call: says("correct", finish_reason="length")
    asking = ("--model", "openai:m", "--base-url", server.url, "--types", "binary_answer", "--sample", 24)
    outcome = cli("facts", "answer", "--questions", old, *asking, "--out", tmp_path / "answers").ok()
    assert "(cut answers: 24). Each had given an answer by then" in " ".join(outcome.err.split())
    own = {"answer_type": "single_answer", "question": "Q", "answers": ["A"], "predicted": "B"}
    mine = write("mine.jsonl", lines(own | {"id": "<mine-1>"}, own | {"id": "mine-2", "triple_ids": ["t9"]}))
    cli("facts", "grade", "--answers", tmp_path / "answers", "--answers", mine, "--out", tmp_path / "out").ok()
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("to 24 of 24 true/false") == 1 and "&lt;mine-1&gt;" in page and ">t9<" in page
    assert len(rows(tmp_path / "out", "verdicts")) == 26
    items = traced_items("facts", tmp_path / "out")
    assert [item["id"] for item in items if item["model"] == "mine"] == ["<mine-1>", "t9"]


def test_a_triple_keeps_the_id_of_its_row(write):
    write("kg/relations.jsonl", lines(RELATION))
    path = write("kg/P1.jsonl", lines(TREX | {"uuid": "u-1"}, TREX | {"id": 7}, TREX))
    options = GraphOptions(layout="trex")
    opened = open_graph(Session(), Run("test", options), str(path.parent), options)
    assert opened.rows["id"].to_pylist() == ["u-1", "7", None]


def test_flags_name_the_columns_and_a_true_answer_may_be_a_letter(cli, write, tmp_path):
    rows = [
        {"asked": "Capital of Ghana?", "choices": ["Oslo", "Accra"], "key": "B", "said": said}
        for said in ("Accra", "A")
    ]
    answers = write("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    grade = "facts", "grade", "--answers", answers, "--out", tmp_path / "out"
    cli(*grade).refused("--question-column and --prediction-column")
    cli(*grade, "--question-column", "asked", "--answer-column", "key", "--prediction-column", "said").ok()
    verdicts = pq.read_table(tmp_path / "out/tables/verdicts")["verdict"].to_pylist()
    assert verdicts == ["correct", "incorrect"]
