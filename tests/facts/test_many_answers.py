"""Answers in many pieces, or on many executors, are graded as they are in one."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry import InputError
from ravenry.facts import api
from tests.brute_force import rows, summary
from tests.facts.test_reading import lines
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
def divide(monkeypatch):
    """Makes tasks read even a tiny file in splits, and write the result."""

    def patch():
        monkeypatch.setattr("ravenry.io.row_splits.SPLIT_BYTES", 700)
        monkeypatch.setattr("ravenry.runtime.spill.PIECE_ROWS", 17)

    return patch


@pytest.fixture
def graded(cli, write, tmp_path):
    whole = write("answers.jsonl", lines(*ANSWERS))

    def grade(name, *answers, flags=()):
        given = [word for path in answers or [whole] for word in ("--answers", path)]
        cli("facts", "grade", *given, "--examples", 2, *flags, "--out", out := tmp_path / name).ok()
        wrong = (out / "report.html").read_text().partition('id="wrong"')[2].partition("</section>")[0]
        tables = {table: rows(out, table) for table in ("verdicts", "scores", "failed")}
        return tables, summary(out), json.loads((out / "run.json").read_text())["warnings"], wrong

    return grade


def test_the_size_of_a_piece_changes_nothing(graded, monkeypatch):
    whole = graded("whole")
    monkeypatch.setattr("ravenry.runtime.spill.PIECE_ROWS", 17)
    assert graded("pieces") == whole
    assert [len(whole[0][table]) for table in ("verdicts", "failed")] == [58, 22] and "Lima" in whole[3]


def test_few_answers_are_graded_alike_without_spark(graded, monkeypatch):
    with_spark = graded("spark")
    monkeypatch.setattr("ravenry.runtime.session.Session.provided", False)
    monkeypatch.delattr("ravenry.runtime.session.Session.start")
    assert graded("here") == with_spark


def test_splits_of_files_change_nothing(graded, divide, write, tmp_path):
    nameless = [{name: value for name, value in row.items() if name != "id"} for row in ANSWERS]
    text = "\ufeff" + lines(*nameless[:30], "", "{", *nameless[30:]).replace("\n", "\r\n").rstrip()
    pq.write_table(pa.Table.from_pylist(nameless), tmp_path / "b.parquet", row_group_size=25)
    files = (
        write("a.jsonl", text.encode()),
        write("small.jsonl", lines(ANSWERS[0])),
        f"mine={tmp_path / 'b.parquet'}",
    )
    whole = graded("whole", *files, flags=["--skip-bad-records"])
    divide()
    assert graded("splits", *files, flags=["--skip-bad-records"]) == whole
    assert len(list((tmp_path / "splits/tables/verdicts").glob("*.parquet"))) > 1
    assert [whole[0]["verdicts"][-1][name] for name in ("model", "id", "position")] == ["mine", "b:80", 160]
    assert "bad rows: 1" in whole[2][0]


def test_a_bad_row_of_a_split_is_named_by_its_place_in_the_file(cli, divide, write, tmp_path):
    divide()
    records = [*ANSWERS[:70], ANSWERS[70] | {"answer_type": "essay"}, *ANSWERS[71:]]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet", row_group_size=25)
    for path, place in ((write("a.jsonl", lines("", *records)), "line 72"), (tmp_path / "a.parquet", "row 71")):
        cli("facts", "grade", "--answers", path, "--out", tmp_path / "out").refused(f"{path}, {place}: the answer_type")


def test_an_answer_that_two_sources_hold_is_refused(cli, write, tmp_path):
    one, other = write("one.jsonl", lines(*ANSWERS[:6])), write("other.jsonl", lines(*ANSWERS[5:9]))
    outcome = cli("facts", "grade", "--answers", f"m={one}", "--answers", f"m={other}", "--out", tmp_path / "out")
    outcome.refused("More than one of --answers holds the answer of m to q05")


def test_a_dataframe_gets_the_commands_verdicts(spark, graded, caplog):
    tables, _, warnings, _ = graded("command")
    caplog.clear()
    verdicts = api.grade_answers(spark.createDataFrame(ANSWERS[::-1]).repartition(5))
    assert verdicts.toArrow().to_pylist() == tables["verdicts"]
    assert api.score_verdicts(verdicts).toArrow().to_pylist() == tables["scores"]
    assert "failed requests: 22" in warnings[1] and warnings[1] in caplog.text


def test_a_dataframes_repeated_ids_are_warned_of(spark, caplog):
    assert api.grade_answers(spark.createDataFrame([*ANSWERS[:3], *ANSWERS[:2]])).count() == 5
    assert "2 of the answers repeat the id of an earlier one" in caplog.text


def test_a_judge_gets_a_dataframes_short_answers(spark, server):
    server.default = lambda call: says("No.")
    settings = {"judge": "openai:judge", "base_url": server.url}
    verdicts = api.grade_answers(spark.createDataFrame(ANSWERS[:4]), **settings).collect()
    assert [(row.position, row.judge) for row in verdicts] == [(0, "no"), (1, "no"), (2, "no"), (3, None)]


def test_a_bad_row_of_a_dataframe_is_quoted(spark):
    with pytest.raises(InputError, match=r"answers, the row \{'id': 'q01'.*the answer_type is 'essay'"):
        api.grade_answers(spark.createDataFrame([ANSWERS[0], ANSWERS[1] | {"answer_type": "essay"}]))
