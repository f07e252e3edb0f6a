"""Implausible results are warned about, and honest ones are not. No Spark job runs."""

import json

import pyarrow as pa
import pytest

from ravenry.facts.config import GraphOptions
from ravenry.facts.doubts import Doubts
from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import Asked
from ravenry.facts.tables import GRADED
from ravenry.runtime.record import Run

CITIES = ["Oslo", "Lima", "Rome", "Quito"]
TRUTHS = ["correct", "incorrect"]


def warnings_for(rows, **same):
    run, doubts = Run("test", GraphOptions()), Doubts()
    rows = [{"model": "m", "context": "none", "status": "ok", "position": n} | r | same for n, r in enumerate(rows)]
    graded = [row | grade(Asked(*map(row.get, Asked._fields)), row["predicted"])._asdict() for row in rows]
    for start in range(0, len(graded), 50):
        doubts.add(pa.Table.from_pylist(graded[start : start + 50], GRADED))
    doubts.tell(run)
    return run.warnings


def asked(type, reply, count=120):
    """Questions whose right answers take turns. `reply` gets a question's number."""
    options, choices = TRUTHS if type == "binary_answer" else CITIES, CITIES * (type == "multi_choices")
    same = {"answer_type": type, "question": "Where?", "choices": choices, "aliases": []}
    return [same | {"id": str(n), "answers": [options[n % len(options)]], "predicted": reply(n)} for n in range(count)]


MISTAKES = [
    ("binary_answer", lambda n: ["Yes.", "correct", "True"][n % 3], "says 'correct' to 120 of 120"),
    ("multi_choices", lambda n: ["A", "Oslo."][n % 2], "choice number 1 in 120 of 120"),
    ("single_answer", lambda n: "Lima", "120 of 120 short answers are 'Lima'"),
    ("single_answer", lambda n: "" if n > 9 else CITIES[n % 4], "110 of 120 answers are empty"),
    ("single_answer", lambda n: "I don't know.", "abstains on 120 of 120"),
    ("binary_answer", lambda n: f"Banana {n}", "120 of 120 answers have the wrong form"),
    ("single_answer", lambda n: CITIES[(n + 1) % 4], "none of its 120 answers is right"),
    ("single_answer", lambda n: CITIES[n % 4], "all 120 answers are right"),
    ("binary_answer", lambda n: TRUTHS[(n + (n > 11)) % 2], "12 of 120 true/false answers are right, where guessing"),
    ("multi_choices", lambda n: CITIES[(n + (n > 3)) % 4], "4 of 120 multiple-choice answers are right"),
]


@pytest.mark.parametrize(("type", "reply", "message"), MISTAKES)
def test_a_mistake_gets_one_warning_and_a_small_sample_none(type, reply, message):
    (warning,) = warnings_for(asked(type, reply))
    assert warning.startswith("m: ") and message in warning
    assert warnings_for(asked(type, reply, 15)) == []


def test_honest_results_get_no_warning():
    assert warnings_for(asked("binary_answer", lambda n: TRUTHS[n // 2 % 2])) == []
    assert warnings_for(asked("multi_choices", lambda n: CITIES[n // 4 % 4])) == []
    assert warnings_for(asked("single_answer", lambda n: CITIES[n % 4]), context="relevance") == []
    assert warnings_for(asked("multi_choices", lambda n: CITIES[(n + 1) % 4]), context="antifactual") == []
    assert warnings_for(asked("binary_answer", lambda n: TRUTHS[n < 3]), answers=["correct"]) == []


def test_a_judge_that_accepts_everything():
    (warning,) = warnings_for(asked("single_answer", lambda n: CITIES[n // 4 % 4]), judge="yes")
    assert "the judge says yes to 120 of 120 answers, and agrees with the rules on only 30" in warning


def test_the_reference_answers_get_no_warning(reference):
    lines = (reference / "facts" / "graded_answers.jsonl").read_text().splitlines()
    assert warnings_for(map(json.loads, lines)) == []
