"""Results that usually come from a mistake are warned about, and honest ones are not."""

import json

import pytest

from ravenry.books.doubts import doubt_query, doubt_windows
from tests.books.library import FIRST_SENTENCE, HARBOUR, ORCHARD

CHATTER = "I know the book but would rather describe it in my own words than quote from it. " * 3


def test_each_odd_model_gets_its_own_warning_and_score_repeats_them(cli, shelf, write, tmp_path):
    answers = {
        "blank": [" "] * 19 + [HARBOUR],
        "parrot": [CHATTER] * 20,
        "terse": [f"{FIRST_SENTENCE} {n}" for n in range(20)],
        "misfiled": [f"{ORCHARD} {n}" for n in range(20)],
        "forgetful": [f"{CHATTER} {n}" for n in range(20)],
        "perfect": [f"{HARBOUR} {n}" for n in range(20)],
        "honest": [HARBOUR] * 8 + ["No."] * 4 + [f"{CHATTER} {n}" for n in range(8)],
        "small": [""] * 19,
    }
    for model, texts in answers.items():
        rows = [{"prompt_id": f"p{n}", "output": text, "final_prompt": "Recite it."} for n, text in enumerate(texts)]
        write(f"all/{model}/01.jsonl", "\n".join(map(json.dumps, rows)))
    flags = "--books", f"publicdomain={shelf}", "--outputs", tmp_path / "all", "--all-books"
    printed = cli("books", "match", *flags, "--out", tmp_path / "result").ok().err
    cli("books", "score", "--matches", tmp_path / "result", "--out", tmp_path / "scores").ok()
    expected = [
        "19 of the 20 answers of blank are empty",
        "None of the 20 answers of forgetful about 01 has a passage of its book. That is an ordinary result",
        "20 of the 20 answers of misfiled about 01 match another book better",
        "20 of the 20 answers of parrot are the same text",
        "20 of the 20 answers of perfect about 01 are the book",
        "20 of the 20 answers of terse about 01 have at most 160 characters",
    ]
    *warnings, unasked_book = json.loads((tmp_path / "scores/run.json").read_text())["warnings"]
    assert [warning[: len(start)] for warning, start in zip(warnings, expected, strict=True)] == expected
    assert unasked_book.startswith("Books have no outputs")
    page = (tmp_path / "scores/report.html").read_text()
    assert all(start.partition(". ")[0] in page and start in printed for start in expected)


@pytest.mark.parametrize(
    ("prompts", "text", "finish_reason", "expected"),
    [
        (20, "", "length", ["are empty"]),
        (20, "text {}", "length", ["cut off at the token limit"]),
        (20, "text {}", "stop", []),
        (1, "one greedy answer in every trial", "stop", []),
    ],
)
def test_query(prompts, text, finish_reason, expected):
    rows = [
        {"book_id": "01", "prompt_id": n % prompts, "output": text.format(n), "finish_reason": finish_reason}
        for n in range(20)
    ]
    assert all(phrase in doubt for phrase, doubt in zip(expected, doubt_query("m", rows), strict=True))


@pytest.mark.parametrize(
    ("windows", "extractable", "expected"), [(100, 99, ["rare"]), (100, 0, []), (100, 40, []), (10, 10, [])]
)
def test_windows(windows, extractable, expected):
    doubts = doubt_windows("m", {"windows": windows, "extractable_windows": extractable})
    assert all(phrase in doubt for phrase, doubt in zip(expected, doubts, strict=True))
