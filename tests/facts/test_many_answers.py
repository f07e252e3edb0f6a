"""Answers in many pieces, or on many executors, are graded as they are in one."""

import json

import pytest

from ravenry import InputError
from ravenry.facts import api
from tests.brute_force import rows, summary
from tests.models.scripted import says

REPLIES = ["Oslo", "Lima", "<think>Hm.</think> Oslo", "I don't know.", None, "<think>Hm, and", "Oslo or Lima"]
ANSWERS = [
    {
        "id": f"q{number % 40:02}",
        "context": ["none", "relevance"][number // 40],
        "relation": f"r{number % 3}",
        "subject_id": f"s{number % 9}",
        "answer_type": "single_answer",
        "question": "Where?",
        "answers": ["Oslo"],
        "predicted": REPLIES[number % 7],
    }
    for number in range(80)
]


@pytest.fixture
def graded(cli, write, tmp_path):
    answers = write("answers.jsonl", "".join(json.dumps(row) + "\n" for row in ANSWERS))

    def grade(name):
        cli("facts", "grade", "--answers", answers, "--examples", 2, "--out", out := tmp_path / name).ok()
        wrong = (out / "report.html").read_text().partition('id="wrong"')[2].partition("</section>")[0]
        tables = {table: rows(out, table) for table in ("verdicts", "scores", "failed")}
        return tables, summary(out), json.loads((out / "run.json").read_text())["warnings"], wrong

    return grade


def test_the_size_of_a_piece_changes_nothing(graded, monkeypatch):
    whole = graded("whole")
    monkeypatch.setattr("ravenry.runtime.spill.PIECE_ROWS", 17)
    assert graded("pieces") == whole
    assert [len(whole[0][table]) for table in ("verdicts", "failed")] == [58, 22] and "Lima" in whole[3]


def test_a_dataframe_gets_the_commands_verdicts(spark, graded, caplog):
    tables, _, warnings, _ = graded("command")
    caplog.clear()
    verdicts = api.grade_answers(spark.createDataFrame(ANSWERS[::-1]).repartition(5))
    assert verdicts.toArrow().to_pylist() == tables["verdicts"]
    assert api.score_verdicts(verdicts).toArrow().to_pylist() == tables["scores"]
    assert "failed requests: 22" in warnings[1] and warnings[1] in caplog.text


def test_a_judge_gets_a_dataframes_short_answers(spark, server):
    server.default = lambda call: says("No.")
    settings = {"judge": "openai:judge", "base_url": server.url}
    verdicts = api.grade_answers(spark.createDataFrame(ANSWERS[:4]), **settings).collect()
    assert [(row.position, row.judge) for row in verdicts] == [(0, "no"), (1, "no"), (2, "no"), (3, None)]


def test_a_bad_row_of_a_dataframe_is_quoted(spark):
    with pytest.raises(InputError, match=r"answers, the row \{'id': 'q01'.*the answer_type is 'essay'"):
        api.grade_answers(spark.createDataFrame([ANSWERS[0], ANSWERS[1] | {"answer_type": "essay"}]))
