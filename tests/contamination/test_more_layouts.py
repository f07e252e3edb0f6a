"""Benchmarks whose passages, choices or answers have unusual names, and files as spreadsheets save them."""

import json

import pyarrow as pa
import pytest

from ravenry import InputError
from tests.contamination.material import BAKER, FERRY, PROSE, lines, read
from tests.io.reader import parquet

ASKED = "How many are left?"
LETTERED = ["Ann", "Bo", "Cy", "Di"]


def item_in(write, record, name="b.jsonl", **settings):
    (item,) = read(write(name, lines([record])), **settings).items
    return item.passage, item.question, item.choices, item.answer


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"ID": "p1", "Body": PROSE, "Question": ASKED, "Answer": 19}, ("", f"{PROSE}\n{ASKED}", (), "19")),
        (
            {
                "narrative": PROSE,
                "question": ASKED,
                "choices": "['Ann', 'Bo']",
                "answer_index": 1,
                "answer_choice": "Bo",
            },
            (PROSE, ASKED, ("Ann", "Bo"), "Bo"),
        ),
        (
            {"flores_passage": PROSE, "question": ASKED, "correct_answer_num": "2"}
            | {f"mc_answer{number}": text for number, text in enumerate(LETTERED, 1)},
            (PROSE, ASKED, tuple(LETTERED), "Bo"),
        ),
        (
            {"Question": ASKED, "Correct Answer": "C", "Explanation": BAKER, "Pre-Revision Question": FERRY}
            | {f"Incorrect Answer {number}": text for number, text in enumerate("ABD", 1)},
            ("", ASKED, tuple("CABD"), "C"),
        ),
        ({"question": ASKED, "possible_answers": '["Ann", "Annie"]'}, ("", ASKED, (), "Ann")),
        ({"passage": PROSE, "question": ASKED, "answers_spans": {"spans": ["3"]}}, (PROSE, ASKED, (), "3")),
        (
            {"instance_id": "r-1", "problem_statement": BAKER, "patch": "diff", "hints_text": FERRY},
            ("", BAKER, (), "diff"),
        ),
        ({"question_id": "1_A", "question_title": "Loaves", "question_content": BAKER}, ("", BAKER, (), "")),
        (
            {"context": PROSE, "question": ASKED, "answer": "B", **dict(zip("ABCD", LETTERED, strict=True))},
            (PROSE, ASKED, tuple(LETTERED), "Bo"),
        ),
    ],
    ids=["svamp", "musr", "belebele", "gpqa", "popqa", "drop", "swe-bench", "livecodebench", "lettered with context"],
)
def test_no_part_of_an_item_is_lost(write, record, expected):
    assert item_in(write, record) == expected


def test_an_unknown_long_column_is_refused_and_both_remedies_work(write):
    record = {"scenario": BAKER, "question": "And at dusk?", "answer": "3", "rationale": FERRY}
    with pytest.raises(InputError, match=r"--passage-column scenario\. If not, give --column question"):
        item_in(write, record)
    assert item_in(write, record, passage_column="scenario")[0] == BAKER
    assert item_in(write, record, column="question")[0] == ""


def test_the_harness_own_query_is_no_part_of_hellaswag(write):
    doc = {"ind": 1, "ctx": PROSE, "query": f"Weather: {PROSE.lower()}", "endings": ["a", "b"], "label": "1"}
    (item,) = read(write("samples_hellaswag.jsonl", lines([{"doc_id": 0, "doc": doc, "acc": 1}]))).items
    assert item.text == PROSE


@pytest.mark.parametrize(("mark", "letters", "ending"), [(":", "ABCDEFGHIJ", "\n\nAnswer:"), (")", list("ABCD"), "")])
def test_a_lighteval_query_that_is_its_own_instruction(write, mark, letters, ending):
    listed = "\n".join(f"{letter}{mark} {text}" for letter, text in zip("ABCD", LETTERED, strict=True))
    query = f"Answer the following multiple choice question. Think first.\n\n{BAKER}\n\n{listed}{ending}"
    doc = {"query": query, "instruction": query, "choices": letters, "gold_index": 1}
    (item,) = read(write("details_t.parquet", parquet(pa.table({"doc": [doc], "metric": [{"em": 1}]})))).items
    assert (item.question, item.choices, item.answer) == (BAKER, tuple(LETTERED), "Bo")


@pytest.mark.parametrize("start", ["Ann thanked Bo because ", ""])
def test_winogrande_gets_its_sentence_back(write, start):
    choices = ["Ann had mended the lamp.", "Old Bo had mended the lamp."]
    doc = {"task_name": "winogrande", "query": start, "choices": choices, "gold_index": 1}
    (item,) = read(write("details_t.parquet", parquet(pa.table({"doc": [doc], "metric": [{"em": 1}]})))).items
    assert (item.question, item.choices) == (f"{start}_ had mended the lamp.", ("Ann", "Old Bo"))


def test_an_eval_set_with_worked_examples(write):
    turns = [{"role": role, "content": text} for role, text in (("user", FERRY), ("assistant", "74"), ("user", BAKER))]
    log = {"version": 2, "status": "success", "eval": {}, "samples": [{"id": 1, "input": turns, "target": "18"}]}
    write("set/logs.json", json.dumps({"2026-01-01T10-00-00_t.json": log}))
    (item,) = read(write("set/2026-01-01T10-00-00_t.json", json.dumps(log)).parent).items
    assert item.question == BAKER


@pytest.mark.parametrize("top", ["", "sep=,\n", "Our test, as exported\n\n", "Our test,,,,,\n"])
@pytest.mark.parametrize("bottom", ["", "Total,,,,,2\n"])
def test_mmlu_as_a_spreadsheet_saves_it(write, top, bottom):
    file = read(write("b.csv", f"{top}Who?,Ann,Bo,Cy,Di,B\nWhen?,1,2,3,4,A\n{bottom}"))
    assert [(item.question, item.answer) for item in file.items] == [("Who?", "Bo"), ("When?", "1")]
    assert file.keeping([False, True]).decode() == f"{top}When?,1,2,3,4,A\n{bottom}"
