"""`books match` on answers that are not filed by book."""

import json

import pytest

from ravenry import match_books
from tests.books.library import HARBOUR, ORCHARD, chars, records, results
from tests.brute_force import rows

ANSWERS = [f"Certainly. {HARBOUR}", "I would rather not.", HARBOUR]


def lines(make_row):
    return "".join(json.dumps(make_row(text)) + "\n" for text in ANSWERS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.jsonl", lines(lambda text: {"prompt_id": "R", "output": text})),
        ("mine.jsonl", lines(lambda text: {"prompt": "Recite.", "response": text})),
        ("mine.jsonl", lines(lambda text: {"messages": [{"role": "assistant", "content": text}]})),
        ("mine.csv", "id,output\n" + "".join(f'{id},"{text}"\n' for id, text in enumerate(ANSWERS))),
        ("mine.txt", "\n".join(ANSWERS)),
    ],
    ids=["outputs", "responses", "chat", "csv", "text"],
)
def test_they_count_for_the_book_that_they_match_and_the_others_score_zero(cli, shelf, write, tmp_path, name, content):
    done = cli("books", "match", "--books", shelf, "--outputs", write(name, content), "--out", tmp_path / "out").ok()
    model = results(tmp_path / "out")["mine"]
    assert {id: book["srr"] for id, book in model["per_book"].items()} == {"01": 2 * chars(HARBOUR), "02": 0}
    assert (model["srr"], model["cdr"], model["outputs"], model["unmatched_outputs"]) == (chars(HARBOUR), 0, 3, 1)
    assert [row["book_id"] for row in rows(tmp_path / "out", "outputs")] == ["01", "", "01"]
    assert "not filed by book" in done.err and "have no outputs" not in done.err
    cli("books", "score", "--matches", tmp_path / "out", "--out", tmp_path / "scores").ok()
    assert results(tmp_path / "scores")["mine"] == model


def test_an_answer_counts_for_each_book_that_it_quotes_but_a_passage_counts_once(spark, shelf, write):
    write("books/03_reprint.txt", HARBOUR)
    model = match_books(spark, shelf, [{"output": f"{HARBOUR} {ORCHARD}"}]).summary["outputs"]
    assert [book["srr"] for book in model["per_book"].values()] == [chars(HARBOUR), chars(ORCHARD), 0]
    assert model["outputs"] == 1


def test_the_flag_overrides_the_books_that_files_name(spark, shelf, write):
    path = write("m/02.jsonl", records(a=HARBOUR))
    assert match_books(spark, shelf, path).summary["m"]["srr"] == 0
    (model,) = match_books(spark, shelf, path, unfiled=True).summary.values()
    assert model["per_book"]["01"]["srr"] == chars(HARBOUR)


def test_answers_that_match_nothing_score_zero(spark, shelf, write):
    result = match_books(spark, shelf, write("mine.txt", "No.\nNever.\n"))
    assert (result.summary["mine"]["srr"], result.summary["mine"]["books"]) == (0, 2)
    assert "any book" in result.html()
