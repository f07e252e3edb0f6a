"""The audit with a served model: reasoning, decoding flags, likelihood, and a judge for what the rules leave open."""

import json

import pytest

from ravenry.facts.method.grading.rules import gives_answer
from ravenry.facts.method.grading.verdicts import Asked
from tests.facts.test_commands import rows, summary
from tests.models.echoing import echoes
from tests.models.scripted import says

BASE = "distilbert/distilgpt2"


def test_reasoning_is_stored_apart_and_only_the_answer_is_graded(cli, server, sample_questions, tmp_path):
    asking = "facts", "answer", "--questions", sample_questions, "--model", "openai:m", "--base-url", server.url
    flags = "--types", "binary_answer", "--sample", 4, "--temperature", 1, "--top-p", 0.9, "--out", tmp_path / "answers"
    thought = "Correct? Hm."
    server.default = lambda call: (
        says("<think>" + thought, "length") if call.body["max_tokens"] < 99 else says(f"{thought}</think>No")
    )
    spent = cli(*asking, *flags, "--max-new-tokens", 32)
    assert spent.status == 1 and "Raise --max-new-tokens" in " ".join(spent.err.split())
    cli(*asking, *flags, "--max-new-tokens", 99).ok()
    assert {(row["predicted"], row["reasoning"]) for row in rows(tmp_path / "answers", "answers")} == {("No", thought)}
    assert {(call.body["temperature"], call.body["top_p"]) for call in server.calls} == {(1, 0.9)}


def test_a_wordy_model_has_room_and_a_reply_that_is_cut_before_its_answer_fails(
    cli, server, sample_questions, tmp_path
):
    questions = rows(sample_questions, "questions")
    capitals = {
        row["subject"]: row["answers"][0]
        for row in questions
        if row["relation"] == "capital" and not row["choices"] and "[MASK]" in row["question"]
    }
    preamble = "What a good question that is, and I am glad to help with it. " * 5

    def wordy(call):
        capital = next(capital for country, capital in capitals.items() if country in call.prompt)
        words = f"{preamble}The answer is {capital}.".split()
        limit = call.body["max_tokens"]
        return says(" ".join(words[:limit]), "length" if len(words) > limit else "stop")

    server.default = wordy
    asking = "facts", "answer", "--questions", sample_questions, "--model", "openai:m", "--base-url", server.url
    asking += "--relation", "capital", "--types", "single_answer", "--out", tmp_path / "answers"
    cli(*asking).ok()
    cli("facts", "grade", "--answers", tmp_path / "answers", "--out", tmp_path / "graded").ok()
    assert summary(tmp_path / "graded")["results"]["openai:m"]["f1"] == 100

    server.default = lambda call: wordy(call) if "Peru" in call.prompt else says("It is Oslo, which lies", "length")
    for expected in (len(capitals), 1):
        server.calls.clear()
        assert cli(*asking, "--max-new-tokens", 32).status == 1 and len(server.calls) == expected
    (failed,) = [row for row in rows(tmp_path / "answers", "answers") if row["status"] != "ok"]
    assert (failed["subject"], failed["status"]) == ("Peru", "failed") and failed["reasoning"].startswith("What a good")


@pytest.mark.parametrize(
    ("answer_type", "beginning", "is_answered"),
    [
        ("single_answer", "Ibsen died in Oslo, where he had", True),
        ("single_answer", "Ibsen died in Bergen, where he had", True),
        ("single_answer", "I do not know where he", True),
        ("single_answer", "Let me think. Ibsen was a Norwegian playwright who", False),
        ("multi_choices", "Bergen. It is the", True),
        ("multi_choices", "Let us weigh Oslo against Bergen and", False),
        ("binary_answer", "False, because he", True),
        ("binary_answer", "To decide that, we first", False),
    ],
)
def test_whether_a_cut_reply_has_answered_does_not_depend_on_its_being_right(answer_type, beginning, is_answered):
    answers = ["correct"] if answer_type == "binary_answer" else ["Oslo"]
    choices = ["Oslo", "Bergen"] if answer_type == "multi_choices" else []
    assert gives_answer(Asked(answer_type, "Ibsen died in [MASK].", choices, answers), beginning) == is_answered


def test_true_and_false_statements_are_compared(cli, server, sample_questions, tmp_path):
    server.default, scores = echoes(f"hf:{BASE}"), []
    flags = "--method", "likelihood", "--types", "binary_answer", "--relation", "capital", "--partitions", 1
    for model in ([f"hf:{BASE}"], [f"openai:{BASE}", "--base-url", server.url]):
        cli("facts", "answer", "--questions", sample_questions, *flags, "--model", *model, "--out", tmp_path / "a").ok()
        answers = rows(tmp_path / "a", "answers")
        scores.append([value for row in answers for value in row["logprobs"]])
    assert scores[1] == pytest.approx(scores[0], abs=0.001)
    true, false = ([row for row in answers if row["answers"] == [truth]] for truth in ("correct", "incorrect"))
    for one, other in zip(true, false, strict=True):
        assert one["logprobs"] == other["logprobs"][::-1] and one["predicted"] != other["predicted"]
    assert sum(row["predicted"] == "correct" for row in true) >= 8


def test_the_judge_decides_just_what_is_unsettled(cli, server, write, tmp_path):
    replies = ["Yes", "He did breathe his last there.", "A playwright.", "<think>Let me see"]
    row = {"answer_type": "binary_answer", "question": "Ibsen died in Oslo.", "answers": ["correct"]}
    path = write("mine.jsonl", "".join(json.dumps(row | {"predicted": text}) + "\n" for text in replies))
    grading = "facts", "grade", "--answers", path, "--out", tmp_path / "out"
    cli(*grading).ok()
    own = summary(tmp_path / "out")["results"]["mine"]
    assert (own["correct"], own["unsettled"], own["failed"]) == (1, 2, 1)
    assert "<th>Unsettled</th>" in (tmp_path / "out/report.html").read_text()
    server.default = lambda call: says("<think>No?</think>Yes" if "breathe" in call.prompt else "Hm")
    cli(
        *grading, "--judge", "openai:j", "--base-url", server.url, "--judge-scope", "unsettled", "--max-new-tokens", 77
    ).ok()
    verdicts = [(row["verdict"], row["rule"], row["unsettled"]) for row in rows(tmp_path / "out", "verdicts")]
    assert verdicts[1:] == [("correct", "judge", False), ("incorrect", "no_verdict", True)]
    assert [call.body["max_tokens"] for call in server.calls] == [77, 77]
