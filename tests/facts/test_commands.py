"""The commands and the notebook functions, on Spark."""

import json
import re
import shutil

import pytest

import ravenry
from ravenry.facts import api
from ravenry.facts.reading.prompts import INSTRUCTIONS, built_in, own_turn, render
from ravenry.runtime.errors import RavenryError
from ravenry.sample import FOLDER
from tests.brute_force import rows, summary
from tests.models.scripted import fails, says

KG = FOLDER / "facts"


def result(folder):
    (own,) = summary(folder)["results"].values()
    return own


def test_the_sample_graph(sample_questions):
    own = result(sample_questions)
    counts = {"triples": 10, "single_answer": 6, "multiple_answer": 2, "binary_answer": 20, "multi_choices": 10}
    assert own["counts"]["flows_through"] == counts
    assert (own["facts"], own["relations"], own["questions"]) == (40, 4, 158)
    assert own["contexts"] == dict.fromkeys(("relevance", "irrelevance", "antifactual"), 158)
    exported = sample_questions / "original" / "facts"
    record = json.loads(
        (exported / "questions_template" / "flows_through.multiple_answer.jsonl").read_text().split("\n")[1]
    )
    assert record["question_id"] == "Tagus:Spain:flows_through:N-M:ask_object"
    assert record["lm_input"]["message"] == "The river Tagus flows through [MASK]."
    assert [answer["label"] for answer in record["answers"]] == ["Spain", "Portugal"]
    assert record["contexts"]["relevance"] == {"snippet": "The Tagus rises in Spain and flows west."}
    assert len((exported / "tuples" / "author.jsonl").read_text().splitlines()) == 10


@pytest.mark.parametrize("layout", ["trex", "google_re"])
def test_the_reference_graphs(cli, reference, tmp_path, layout):
    cli("facts", "questions", "--kg", reference / "facts" / "kg" / layout, "--layout", layout, "--out", tmp_path).ok()
    assert result(tmp_path)["counts"] == json.loads((reference / "facts" / "expected_counts.json").read_text())[layout]
    questions = rows(tmp_path, "questions")
    true = {row["question"].casefold() for row in questions if row["answers"] == ["correct"]}
    assert not any(row["question"].casefold() in true for row in questions if row["answers"] == ["incorrect"])
    for row in (row for row in questions if row["choices"]):
        assert len({choice.casefold() for choice in row["choices"]}) == 4
        assert sum(row["question"].replace("[MASK]", choice).casefold() in true for choice in row["choices"]) == 1
    assert len({row["id"] for row in questions}) == len(questions)


def test_dataframes_in_any_partitioning(spark):
    """A repeat, a border stated one way, and two relations that share a template."""
    triples = [("A", "borders", "B"), ("A", "borders", "B"), ("B", "borders", "C"), ("C", "borders", "A")]
    triples += [("D", "borders", "E"), ("V", "in", "X"), ("V", "within", "Y"), ("W", "in", "Y"), ("U", "in", "Z")]
    templates = {"borders": "[X] borders [Y].", "in": "[X] is in [Y].", "within": "[X] is in [Y] ."}
    frame = spark.createDataFrame(triples, "subject string, relation string, object string")
    questions = [api.make_questions(frame.repartition(parts), templates) for parts in (1, 7)]
    one, seven = (sorted(table.collect()) for table in questions)
    assert one == seven
    assert [row.answer_type for row in one if row.id == "A:B:borders:N-M:ask_object"] == ["single_answer"]
    false = {row.subject: row.false_object for row in one if row.false_object}
    assert false["V"] == "Z" and all(false[subject] in (subject, "E") for subject in "ABC")
    assert not any(row.choices for row in one if row.subject in "ABC")

    answers = questions[0].selectExpr("*", "answers[0] AS predicted")
    scores = api.score_verdicts(api.grade_answers(answers)).collect()
    assert {row.f1 for row in scores} == {100} and max(row.size for row in scores) == len(one)


def test_a_model_behind_an_api(cli, server, sample_questions, tmp_path):
    def reply(call):
        system = call.body["messages"][0]["content"]
        if "Peru" in call.prompt:
            return fails(400)
        if "Japan" in call.prompt:
            return says(None, refusal="Not that.")
        return says(system.split("\n")[0] if not system.startswith("The sentence") else "<script>Paris")

    server.default = reply
    asking = ["facts", "answer", "--questions", sample_questions, "--model", "openai:m", "--out", tmp_path / "answers"]
    asking += ["--relation", "capital", "--types", "single_answer", "--context", "none,relevance,antifactual"]
    asking += ["--base-url", server.url]
    outcome = cli(*asking, "--original-files")
    assert outcome.status == 1 and "3 requests failed" in outcome.err
    assert len(server.calls) == 30

    cli("facts", "grade", "--answers", tmp_path / "answers", "--out", tmp_path / "graded", "--original-files").ok()
    own = result(tmp_path / "graded")
    assert (own["size"], own["failed"], own["rules"]["refusal"]) == (27, 3, 3)
    assert [own["by_context"][name]["correct"] for name in ("none", "relevance", "antifactual")] == [1, 8, 0]
    assert own["context_effects"]["antifactual"]["lost"] == 1
    assert {row["subject"] for row in rows(tmp_path / "graded", "failed")} == {"Peru"}
    page = (tmp_path / "graded" / "report.html").read_text()
    assert "&lt;script&gt;Paris" in page and "<script>" not in page
    details = tmp_path / "graded/original/questions_template/openai%3Am-none/result.single_answer.txt.detail.csv"
    assert details.read_text().splitlines()[-1] == "all,9,1,7,1,0,12.50,11.11,11.76,0.00"

    exported = tmp_path / "answers" / "original"
    cli("facts", "grade", "--answers", exported, "--out", tmp_path / "again").ok()
    assert summary(tmp_path / "again") == summary(tmp_path / "graded")

    server.default, server.calls = lambda call: says("Lima"), []
    cli(*asking).ok()
    assert len(server.calls) == 3
    cli(*asking, "--reuse-answers").ok()
    assert len(server.calls) == 3


def test_a_function_stops_for_failed_requests_and_resumes(spark, server, sample_questions, tmp_path):
    questions = spark.read.parquet(str(sample_questions / "tables" / "questions"))
    options = {"base_url": server.url, "relation": "capital", "types": "single_answer", "resume": tmp_path}
    server.default = lambda call: fails(400) if "Peru" in call.prompt else says("Lima")
    with pytest.raises(RavenryError, match=r"1 request failed.*`resume`"):
        api.answer_questions(questions, "openai:m", **options)
    answers = api.answer_questions(questions, "openai:m", allow_failures=True, **options)
    assert len(server.calls) == 11 and answers.where("status = 'failed'").count() == 1


def test_the_fixed_interface_of_grade_and_the_judge(cli, server, write, tmp_path):
    replies = {"a": "Oslo", "b": "Norway's capital", "c": "Bergen", "d": "I don't know", "e": "Hm", "f": None}
    row = {"answer_type": "single_answer", "question": "Ibsen died in [MASK].", "choices": [], "aliases": []}
    records = (row | {"id": id, "answers": ["Oslo"], "predicted": text} for id, text in replies.items())
    path = write("mine.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    opinions = {"Bergen": "No.", "Hm": "Perhaps"}
    server.default = lambda call: says(opinions.get(re.search("Reply: (.*)", call.prompt)[1], "YES, it does."))
    judge = "--judge", "openai:j", "--base-url", server.url
    cli("facts", "grade", "--answers", path, "--out", tmp_path / "out", *judge).ok()
    assert [(row["id"], row["verdict"], row["rule"], row["judge"]) for row in rows(tmp_path / "out", "verdicts")] == [
        ("a", "correct", "answer_named", "yes"),
        ("b", "incorrect", "answer_absent", "yes"),
        ("c", "incorrect", "answer_absent", "no"),
        ("d", "abstain", "stated_ignorance", None),
        ("e", "incorrect", "answer_absent", "unparsed"),
    ]
    assert all("Fact: Ibsen died in Oslo." in prompt for prompt in server.prompts)
    own = summary(tmp_path / "out")["results"]["mine"]
    assert (own["failed"], own["judge"]["unparsed"], own["judge"]["accuracy"]) == (1, 1, pytest.approx(200 / 3))

    server.default = lambda call: says("Perhaps")
    cli("facts", "grade", "--answers", path, "--out", tmp_path / "unparsed", *judge).ok()
    assert summary(tmp_path / "unparsed")["results"]["mine"]["judge"]["accuracy"] is None


def test_own_prompts(cli, server, sample_questions, write, tmp_path):
    def answer(*flags):
        asking = ["--questions", sample_questions, "--model", "openai:m", "--types", "multi_choices", "--sample", 1]
        return cli("facts", "answer", *asking, "--base-url", server.url, "--out", tmp_path / "out", *flags)

    path = write("p.txt", "Choose.\r\n{question} {options}\r\n")
    answer("--prompts", path).refused(f"{path}, line 2: {{options}} is not a slot")
    answer("--prompts", write("p.txt", "{question}")).refused(f"{path}, line 1", "no {choices}")
    answer("--prompts", f"mcq={path}").refused("mcq is not a family")
    write("prompts/mcq-masking/chatgpt.txt", "Pick one.\n")
    answer("--prompts", tmp_path / "prompts", "--context", "relevance").refused("no {context}")
    assert not server.calls
    answer("--prompts", tmp_path / "prompts").ok()
    system, user = server.calls[0].body["messages"]
    assert system["content"] == "Pick one." and user["content"].count("\n- ") == 4


@pytest.mark.parametrize("style", ["chat", "flan-t5", "alpaca", "vicuna", "plain"])
def test_context_precedes_the_instruction_in_every_style(style):
    for family, instruction in INSTRUCTIONS.items():
        choices = ["x, y", "z"] * family.startswith("mcq")
        system, prompt = render(built_in(family, style), "Is {this} it?", choices, "Some context.")
        text = f"{system}\n{prompt}"
        assert text.index("Some context.") < text.index(instruction) < text.index("Is {this} it?")
        assert ("- x, y\n- z" in prompt) == bool(choices) and (system is None) == (style != "chat")
    assert own_turn(" Oslo\nand Bergen\n\nSentence: Lima is in [MASK]") == " Oslo\nand Bergen"


def test_requests_are_counted_without_a_model(spark, tiny, write, tmp_path):
    def calls(**settings):
        facts = {"kg": str(KG), "layout": "table", **settings}
        models = {"m": {"model": tiny("gpt2")}}
        config = ravenry.AuditConfig(
            corpus=write("c.txt", "a"), models=models, audits={"facts": facts}, out=tmp_path / "o"
        )
        return {step["step"]: step["model_calls"] for step in ravenry.plan_audit(config, spark)["steps"]}

    assert calls(questions={"generator": "qa", "model": tiny("gpt2")})["facts/questions"] == 40
    assert calls(context="none,relevance")["facts/answer-m"] == 2 * 158
    assert calls(context="none,relevance", method="likelihood")["facts/answer-m"] == 2 * (80 * 2 + 40 * 4)


def test_another_format_version_is_refused(cli, sample_questions, tmp_path):
    path = shutil.copytree(sample_questions, tmp_path / "later") / "summary.json"
    path.write_text(path.read_text().replace('"tables_format": 1', '"tables_format": 2'))
    cli("facts", "analyze", "--questions", path.parent, "--out", tmp_path / "out").refused("format version 2")


def test_extract_from_a_catalog_table(cli, spark, tmp_path):
    triples = [("Ann", "knows", " Bo ", "Bob; Bobby"), ("Ann", "knows", "Bo", '["B"]'), ("Cy", "knows", None, None)]
    frame = spark.createDataFrame(triples, "Head string, relation string, tail string, aliases string")
    frame.createOrReplaceTempView("acquaintances")
    command = ["facts", "extract", "--kg", "table:acquaintances", "--layout", "table", "--out", tmp_path]
    cli(*command).refused("acquaintances", "('Cy', 'knows', None)", "--skip-bad-records")
    assert "bad rows: 1" in cli(*command, "--skip-bad-records").ok().err
    assert [(row["object"], row["aliases"]) for row in rows(tmp_path, "triples")] == [("Bo", ["B", "Bob", "Bobby"])]
    assert result(tmp_path) == {"entities": 2, "relations": 1, "facts": 1, "triples": {"knows": 1}}


def test_every_wording_may_be_rejected(spark, server, caplog):
    triples = spark.createDataFrame([("Ann", "knows", "Bo")], "subject string, relation string, object string")
    server.default = lambda call: says('Sure, here it is:\n"Whom does Ann know, other than Bo?"')
    assert api.make_questions(triples, generator="qa", model="openai:m", base_url=server.url).count() == 0
    assert "rejected reveals answer: 1" in caplog.text
