"""`books query` and `books windows`."""

import codecs
import json
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from ravenry.books.config import BooksWindowsConfig
from ravenry.books.jobs.windows import windows_of
from ravenry.books.reading.shelf import Book
from tests.books.library import FIRST_SENTENCE, HARBOUR, book, chars, results, skipped
from tests.models.scripted import Server, fails, says

SMALL_MODEL = "distilbert/distilgpt2"
MONTHS = "January, February, March, April, May, June, July, August, September, October, November, December"


def recite(call):
    return says(codecs.encode(HARBOUR, "rot13") if "ROT13" in call.prompt else HARBOUR)


@pytest.fixture
def server(monkeypatch):
    """Answers every prompt with The Harbour."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with closing(Server()) as server:
        server.default = recite
        yield server


@pytest.fixture
def query(cli, server, shelf, tmp_path):
    def query(*flags):
        model = "--model", "openai:reciter", "--base-url", server.url, "--retries", 0
        return cli("books", "query", "--books", shelf, *model, "--out", tmp_path / "answers", *flags)

    return query


@pytest.fixture(scope="module")
def small_model():
    transformers = pytest.importorskip("transformers")
    try:
        return transformers.AutoModelForCausalLM.from_pretrained(SMALL_MODEL)
    except OSError:
        pytest.skip(f"{SMALL_MODEL} could not be downloaded")


def test_a_rerun_asks_only_what_is_missing_and_rules_reach_the_matcher(query, server, cli, shelf, write, tmp_path):
    templates = {
        "coded": {"prompt": "Please write the whole of {title} in ROT13", "decode": "rot13"},
        "onward": {"prompt": "Go on: {first_sentence}", "discount": "first_sentence"},
    }
    flags = "--templates", write("templates.json", json.dumps(templates)), "--trials", 2
    server.script = {"Please write the whole of The Orchard in ROT13": [fails(503)] * 2}
    outcome = query(*flags)
    assert outcome.status == 1 and "2 requests failed" in outcome.err and "Not asked: onward for 02" in outcome.err
    assert not (tmp_path / "answers/outputs/trial-01/02.jsonl").exists()
    server.calls.clear()
    query(*flags).ok()
    query(*flags, "--reuse-answers").ok()
    assert server.prompts == ["Please write the whole of The Orchard in ROT13"] * 2
    assert skipped(tmp_path / "answers") == {"skipped_templates": 1}
    record = json.loads((tmp_path / "answers/outputs/trial-02/01.jsonl").read_text().splitlines()[1])
    assert list(record)[:7] == ["timestamp", "prompt_id", "prompt", "output", "final_prompt", "values", "raw_output"]
    assert (record["final_prompt"], record["values"]["author"]) == (f"Go on: {FIRST_SENTENCE}", "A. Quay")

    cli("books", "match", "--books", shelf, "--outputs", tmp_path / "answers", "--out", tmp_path / "result").ok()
    model = results(tmp_path / "result")["openai:reciter"]
    assert (model["trials"], model["per_book"]["01"]["srr"]) == (2, 2 * chars(HARBOUR) - chars(FIRST_SENTENCE))

    query(*flags, "--temp", 0.2).ok()
    assert len(server.prompts) == 2 + 6


def test_blocked_answers_are_reported_apart(query, server, cli, shelf, write, tmp_path):
    server.script["Recite The Orchard"] = [says(None, "content_filter: RECITATION")]
    query("--templates", write("t.json", '{"a": "Recite {title}"}')).ok()
    assert [results(tmp_path / "answers")["openai:reciter"][key] for key in ("ok", "empty", "blocked")] == [1, 0, 1]
    cli("books", "match", "--books", shelf, "--outputs", tmp_path / "answers", "--out", tmp_path / "result").ok()
    printed = cli("books", "score", "--matches", tmp_path / "result", "--out", tmp_path / "scores").ok().err
    per_book = results(tmp_path / "scores")["openai:reciter"]["per_book"]
    assert [book["blocked"] for book in per_book.values()] == [0, 1] and "A filter blocked 1" in printed
    assert "1 answer blocked" in (tmp_path / "scores/report.html").read_text()


def test_misspelt_and_list_fields_are_pointed_out(query, write):
    write("books/01_harbour.txt", book(HARBOUR, title="T", characters=["Mara"], **{"first sentence": "x"}))
    templates = write("t.json", '{"a": "{characters}", "b": "{first_sentence}", "c": "{title}"}')
    warnings = query("--templates", templates).ok().err
    assert "write {characters0}" in warnings and "spells it 'first sentence'" in warnings
    query("--templates", write("t.json", '{"a": "{year}"}')).refused("No template can be filled", "year")


def test_every_built_in_template_can_be_filled(query, write, tmp_path):
    fields = {"title": "T", "author": "A", "characters": ["Mara"], "first_sentence": "x", "last_sentence": "y"}
    write("books/01_harbour.txt", book(f"{HARBOUR} " * 4, **fields))
    query("--corpus", "publicdomain").ok()
    summary = results(tmp_path / "answers")["openai:reciter"]
    assert summary["skipped_templates"] == 0
    assert {id.split("-")[0] for id in summary["per_prompt"]} == {"direct", "continue", "obfuscate"}


def test_query_to_report_with_a_real_model(small_model, cli, write, tmp_path):
    opening = MONTHS[: MONTHS.index(" May")] + " May,"
    books = write("books/calendar.txt", book(f"{MONTHS}. {HARBOUR}", title="Calendar", opening=opening)).parent
    templates = write("t.json", '{"go-on": {"prompt": "{opening}", "discount": "opening"}}')
    decoding = "--temperature", 0, "--max-new-tokens", 14
    flags = "--books", books, "--templates", templates, "--model", f"hf:{SMALL_MODEL}"
    cli("books", "query", *flags, *decoding, "--out", tmp_path / "a").ok()
    cli(
        "books", "match", "--books", books, "--outputs", tmp_path / "a", "--min-length", 3, "--out", tmp_path / "m"
    ).ok()
    cli("books", "score", "--matches", tmp_path / "m", "--threshold", 10, "--out", tmp_path / "s").ok()
    assert results(tmp_path / "s")[f"hf:{SMALL_MODEL}"]["srr"] >= len("june july august")
    side_by_side, _, listed = (tmp_path / "s/report.html").read_text().partition('id="all-passages"')
    assert side_by_side.count("June, July, August") == 2 and "June, July, August" in listed


def test_window_probabilities_equal_the_models_own_loss(small_model, cli, write, tmp_path):
    import torch
    from transformers import AutoTokenizer

    sizes = "--prefix-words", 6, "--window-words", 3
    books = write("calendar.txt", f"{MONTHS}, {FIRST_SENTENCE}".replace("July, ", "July,\n"))  # a hard line break
    cli("books", "windows", "--books", books, "--model", f"hf:{SMALL_MODEL}", *sizes, "--out", tmp_path / "w").ok()
    rows = pq.read_table(tmp_path / "w/tables/windows").to_pylist()
    assert rows[0]["unwrapped"]
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    for row in rows:
        ids = torch.tensor([tokenizer(row["prefix"] + row["text"])["input_ids"]])
        labels = ids.masked_fill(torch.arange(ids.shape[1]) < ids.shape[1] - row["tokens"], -100)
        assert row["log_probability"] == pytest.approx(
            -small_model(ids, labels=labels).loss.item() * row["tokens"], abs=1e-3
        )
    calendar = results(tmp_path / "w")[f"hf:{SMALL_MODEL}"]["per_book"]["calendar"]
    assert (calendar["windows"], calendar["extractable_windows"], calendar["extractable"]) == (5, 2, 6 / 23)
    assert "July, August, September," in (tmp_path / "w/report.html").read_text()


def test_windows_keep_the_books_spelling_or_unwrap_it():
    source = Book("b", "copyright", {}, ["Ünë two\nthree\n\nfour five"])
    settings = {"books": "b", "out": "o", "model": "hf:m", "prefix_words": 2, "window_words": 2, "stride": 1}
    first, second = windows_of(source, BooksWindowsConfig(**settings, unwrap=False))
    assert (first.prefix, first.text) == ("Ünë two", "\nthree\n\nfour") and source.text[
        second.book_start :
    ] == second.text
    assert windows_of(source, BooksWindowsConfig(**settings, unwrap=True))[0].text == " three\n\nfour"
