"""Knowledge graphs and answers in every layout and format, and bad ones. No Spark job runs."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry.facts.config import FactsGradeConfig, GraphOptions
from ravenry.facts.reading.graph import open_graph
from ravenry.facts.reading.sources import find_answers
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of
from ravenry.runtime.session import Session

RELATION = {"relation": "P1", "template": "[X] is in [Y] .", "label": "place", "type": "N-1"}
TREX = {"sub_uri": "Q1", "sub_label": "Bergen", "obj_uri": "Q2", "obj_label": "Norway"}
ANSWER = {"id": 7, "answer_type": "single_answer", "question": "Q", "answers": ["A"], "predicted": "A"}


def lines(*records):
    return "".join((record if isinstance(record, str) else json.dumps(record)) + "\n" for record in records)


def graph(location, layout, **options):
    settings = GraphOptions(layout=layout, **options)
    run = Run("test", settings)
    opened = open_graph(Session(), run, str(location), settings)
    return [row[:7] for row in rows_of(opened.rows)], opened.relations, run


def answers(*locations, **options):
    config = FactsGradeConfig(answers=locations, out="unused", **options)
    units = find_answers(Session(), Run("test", config), config).units
    return [row for unit in units for row in unit.read().rows.to_pylist()]


def test_trex(write):
    write("kg/relations.jsonl", lines(RELATION, RELATION | {"relation": "P2"}))
    write("kg/P9.jsonl", lines(TREX))
    record = TREX | {"evidences": [{"masked_sentence": "Bergen, [MASK]."}]}
    rows, relations, run = graph(write("kg/P1.jsonl.gz", gzip.compress(lines(record).encode())).parent, "trex")
    assert rows == [("P1", "Q1", "Bergen", "Q2", "Norway", [], "Bergen, Norway.")]
    assert list(relations) == ["P1"]
    assert run.skipped == {"relations_without_data": 1, "other_files": 1}


def test_google_re_has_default_relations(write):
    record = {"sub": "/m/1", "sub_label": "Ann", "obj": "1950-02-03", "obj_label": 1950, "obj_aliases": ["MCML"]}
    path = write("kg/date_of_birth_test.jsonl", lines(record | {"evidences": [{"snippet": "Ann (1950)"}]}))
    rows, relations, _ = graph(path.parent, "google_re")
    assert rows == [("date_of_birth", "/m/1", "Ann", "1950-02-03", "1950", ["MCML"], "Ann (1950)")]
    assert relations["date_of_birth"].pieces("Ann") == ["Ann was born in the year ", "."]


@pytest.mark.parametrize("layout", ["wiki_bio", "umls"])
def test_the_biomedical_layout(write, tmp_path, layout):
    write("kg/prompts/manual.jsonl", lines({"relation": "r", "template": "[X] eases [Y].", "property": "treats"}))
    record = {"sub_uri": "s", "sub_label": "Rest", "obj_uris": ["a", "b"], "obj_labels": ["Ache", "Cold"]}
    write("kg/triples_processed/r/dev.jsonl", lines(record | {"obj_aliases": [["Pain"], []]}))
    path = write("kg/triples_processed/r/train.jsonl", lines(record | {"sub_uri": "t"}))
    rows, relations, _ = graph(tmp_path / "kg", layout)
    assert [(row[1], *row[4:6]) for row in rows] == [
        ("s", "Ache", ["Pain"]),
        ("s", "Cold", []),
        ("t", "Ache", []),
        ("t", "Cold", []),
    ]
    assert relations["r"][2:] == ("treats", "N-M")
    path.write_text(lines(record, record | {"obj_labels": ["Ache"]}))
    with pytest.raises(InputError, match=r"train.jsonl, line 2: obj_uris, obj_labels and obj_aliases have 2, 1 and 2"):
        graph(tmp_path / "kg", layout)


def test_a_table_reads_alike_in_every_format(write, tmp_path):
    records = [{"subject": "Å, b", "relation": "bornIn", "object": "1950", "aliases": ["x", "y"]}]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    paths = [
        tmp_path / "a.parquet",
        write("a.jsonl", lines(*records).encode("utf-16")),
        write("a.json", json.dumps(records, indent=1)),
        write("a.csv", '\ufeffSubject;Relation;Object;Aliases\r\n"Å, b";bornIn; 1950 ;x|y\r\n'),
        write("a.txt", "head\trelation\ttail\taliases\nÅ, b\tbornIn\t1950\tx; y\n"),
    ]
    for path in paths:
        rows, relations, run = graph(path, "table")
        assert rows == [("bornIn", "Å, b", "Å, b", "1950", "1950", ["x", "y"], None)], path
        assert relations["bornIn"].template == "The born in of [X] is [Y]." and "No template" in run.warnings[0]


def test_columns_can_be_named(write):
    path = write("a.csv", "s,relation,object\na,r,b\n")
    with pytest.raises(InputError, match=r"no 'subject'.*s, relation, object.*--subject-column"):
        graph(path, "table")
    assert graph(path, "table", subject_column="s")[0][0][:3] == ("r", "a", "a")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"sub_uri": ', "broken JSON"),
        ("7", "the line is not a JSON object"),
        ({"sub_uri": "Q1", "sub_label": "Bergen"}, "there is no 'obj_label'"),
        (TREX | {"obj_label": " "}, "obj_label is empty"),
        (TREX | {"obj_uri": float("nan")}, "obj_uri is empty"),
        (TREX | {"sub_label": ["a"]}, "sub_label is a list"),
        (TREX | {"evidences": ["a"]}, "an item of evidences"),
    ],
)
def test_a_bad_row_is_named_or_skipped(write, bad, cause):
    write("kg/relations.jsonl", lines(RELATION))
    path = write("kg/P1.jsonl", lines(TREX, "", bad))
    with pytest.raises(InputError, match=f"{path}, line 3: {cause}.*--skip-bad-records"):
        graph(path.parent, "trex")
    rows, _, run = graph(path.parent, "trex", skip_bad_records=True)
    assert (len(rows), run.skipped) == (1, {"bad_rows": 1})


def test_mistakes_end_the_command_with_one_message(cli, write, tmp_path):
    def questions(*flags):
        return cli("facts", "questions", "--kg", tmp_path / "kg", "--out", tmp_path / "out", *flags)

    write("kg/P1.jsonl", lines(TREX))
    questions().refused("--layout")
    questions("--layout", "trex").refused("has no relations.jsonl", "--relations")
    path = write("kg/relations.jsonl", lines(RELATION, RELATION | {"relation": "P2", "template": "[X] is here."}))
    questions("--layout", "trex").refused(f"{path}, line 2", "P2", "has no [Y]")
    write("kg/relations.jsonl", lines(RELATION))
    questions("--layout", "google_re").refused("<relation>_test.jsonl")
    questions("--layout", "trex", "--generator", "qa").refused("needs a --model")
    cli("facts", "answer", "--questions", tmp_path / "kg", "--model", "hf:x", "--out", tmp_path / "out").refused(
        "is not a result of `ravenry facts questions`"
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answer_type": "essay"}, "the answer_type is 'essay'"),
        ({"answers": []}, "the row has no answers"),
        ({"answer_type": "binary_answer"}, "the answers of a true/false question"),
        (
            {"answer_type": "multi_choices", "choices": ["B", "C"], "answers": ["D"]},
            "the answer 'D' is not among the choices",
        ),
        ({"predicted": ["A"]}, "predicted is a list"),
    ],
)
def test_a_bad_answer_is_named(write, change, cause):
    path = write("a.jsonl", lines(ANSWER, ANSWER | change))
    with pytest.raises(InputError, match=f"{path}, line 2: {cause}"):
        answers(path)


def test_answers_in_a_spreadsheet(write):
    path = write("a.csv", 'id,answer_type,choices,answers,predicted\n1,multi_choices,"[""a, b"", ""c""]",c,\n')
    (row,) = answers(path)
    assert (row["model"], row["choices"], row["predicted"], row["status"]) == ("a", ["a, b", "c"], "", "ok")


def test_the_originals_answer_files(write, tmp_path):
    def record(suffix, truth, prompt, message="", **more):
        fields = {"question_id": f"http://e/1:http://e/2:P1:N-1:{suffix}", "ground_truth": truth, "predicted": "x"}
        return fields | {"status_code": 0, "lm_input": {"prompt": prompt, "message": message}} | more

    gold, folder = [{"uri": "o", "label": "Washington, D.C."}], "runs/questions_masking/gpt-3.5-antifactual"
    chat = record("multi_choices_obj", gold, "Choose.", "It is in [MASK] .\n\nChoices: Oslo, Washington, D.C., Lima")
    listed = "Fill [MASK].\n\nQUESTION: It is in [MASK] .\n\nCHOICES:\n  - Oslo\n  -  Washington\n  -  D.C.\n  -  Lima"
    write(f"{folder}/output.P1.multi_choices.jsonl", lines(chat, record("multi_choices_obj", gold, listed)))
    write(f"{folder}/output.P1.multi_choices.eval.txt", "1\n0\n")
    write("runs/x.jsonl", lines(record("binary_correct", "correct", "", "It is.", status_code=1)))
    row = {"subject": "It", "relation": "P1", "object": "Washington, D.C.", "object_id": "o", "aliases": ["DC"]}
    *choices, failed = answers(tmp_path / "runs", kg=write("kg.jsonl", lines(row)), layout="table")
    for row in choices:
        assert (row["model"], row["context"], row["generator"]) == ("gpt-3.5", "antifactual", "masking")
        assert (row["question"], row["choices"]) == ("It is in [MASK] .", ["Oslo", "Washington, D.C.", "Lima"])
        assert row["aliases"] == ["DC"]
    assert len(choices) == 2
    assert [failed[key] for key in ("relation", "answer_type", "status")] == ["P1", "binary_answer", "failed"]
