"""Every command reads text in one way unless it is told otherwise, and says so when it does not."""

import json

import pytest

import ravenry
from tests.books.library import HARBOUR, ORCHARD
from tests.brute_force import rows, summary

TYPESET = "<p>\u201c" + HARBOUR.replace("counted", "<b>coun-\nted</b>").replace(", ", "\u2014") + "\u201d</p>\n"
RETYPED = f'"{HARBOUR.upper()}"'
CHINESE = "清晨的港口慢慢醒来，玛拉把船数了两遍，才相信少了一条，于是她沿着海堤跑去叫醒她的叔叔和他的邻居们。"


@pytest.fixture
def corpus(write):
    return write("train.txt", f"{TYPESET}{CHINESE}\n{ORCHARD} Mara\u2019s hell; he\u2019ll go.\n")


@pytest.fixture
def texts(write):
    return write("model.txt", f"{RETYPED}\n{CHINESE[2:]}\n")


def tokenizer_of(out):
    return json.loads((out / "run.json").read_text())["inputs"]["corpus"]["tokenizer"]


def test_counts_are_of_whole_words_whatever_their_case(cli, corpus):
    counts = cli("count", "--corpus", corpus, "--json", "mara", "hell", "he'll", "Counted the", "港口").json_lines()
    assert [row["count"] for row in counts] == [2, 1, 1, 1, 1]
    cli("count", "--corpus", corpus, "...").refused("--tokenizer word")
    cli("count", "--corpus", corpus, "--no-casefold", "Mara").refused("always ignores letter case")


def test_a_retyped_or_chinese_copy_is_not_novel(cli, corpus, texts, tmp_path):
    cli("novelty", "--corpus", corpus, "--generations", texts, "--out", tmp_path / "out").ok()
    assert set(summary(tmp_path / "out")["results"]["model"]["training"]["ngrams"]["novelty"][:30]) == {0}
    assert "<code>standard</code>" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    "flags", [("--eos", "<eos>"), ("--raven-files",), ("--max_ngram=9",), ("--to_score", "prompt")]
)
def test_ravens_flags_select_whitespace_and_say_so(cli, corpus, texts, tmp_path, flags):
    done = cli("novelty", "--corpus", corpus, "--generations", texts, *flags, "--out", tmp_path / "out").ok()
    assert f"{flags[0].partition('=')[0]} selects the tokenizer whitespace" in done.err
    assert tokenizer_of(tmp_path / "out") == "whitespace"


def test_ravens_names_select_it_in_yaml_and_python_but_not_over_a_named_one(spark, cli, corpus, texts, write, tmp_path):
    config = write("novelty.yaml", f"training_file: {corpus}\ngenerations: {texts}\nout: {tmp_path / 'out'}\n")
    for flags, expected in (((), "whitespace"), (("--tokenizer", "word"), "word")):
        cli("novelty", "--config", config, *flags).ok()
        assert tokenizer_of(tmp_path / "out") == expected
    assert (
        ravenry.audit_novelty(spark, corpus, texts, eos="<eos>").record["inputs"]["corpus"]["tokenizer"] == "whitespace"
    )


def test_an_index_with_another_tokenizer_is_named_or_its_text_is_read(spark, cli, corpus, texts, tmp_path):
    ravenry.build_index(spark, corpus, index := tmp_path / "index", tokenizer="whitespace")
    assert "has the tokenizer whitespace" in cli("count", "--index", index, "Mara").ok().err
    from_corpus = cli("trace", "--corpus", corpus, "--generations", texts, "--json").json_lines()
    assert [row["kind"] for row in from_corpus] == ["exact"] * 2
    assert cli("trace", "--index", index, "--generations", texts, "--json").json_lines() == from_corpus
    assert ravenry.open_index(index).trace(RETYPED) == [from_corpus[0] | {"model": "text"}]
    cli("contamination", "--index", index, "--benchmark", texts, "--out", tmp_path / "out").ok()
    assert [row["contaminated"] for row in rows(tmp_path / "out", "items")] == [True, True]
    assert tokenizer_of(tmp_path / "out") == "standard"


def test_tokens_that_would_miss_copies_are_used_only_by_name(spark, cli, corpus, texts, write, tmp_path):
    ravenry.build_index(spark, corpus, index := tmp_path / "index", tokenizer="word", lookup=False)
    config = write("audit.yaml", f"audits:\n  novelty:\n    generations: {texts}\n")
    for command in (
        ("trace", "--generations", texts),
        ("contamination", "--benchmark", texts),
        ("audit", "--config", config),
    ):
        cli(*command, "--index", index, "--out", tmp_path / command[0]).refused("only tokens", "--tokenizer word")
        cli(*command, "--index", index, "--out", tmp_path / command[0], "--tokenizer", "word").ok()


def test_a_change_of_tokenizer_is_no_difference_between_models(cli, corpus, texts, tmp_path):
    for name in ("standard", "word"):
        cli("novelty", "--corpus", corpus, "--generations", texts, "--tokenizer", name, "--out", tmp_path / name).ok()
    compare = "compare", tmp_path / "standard", tmp_path / "word", "--out", tmp_path / "out"
    cli(*compare).refused("--tokenizer standard", "--tokenizer word")
    check = "contamination", "--corpus", corpus, "--benchmark", texts, "--out", tmp_path / "out"
    cli(*check, "--no-casefold").refused("always ignores letter case")


def test_a_book_that_is_hyphenated_at_line_ends_matches_as_the_plain_one(cli, write, tmp_path):
    text, figures = f"{HARBOUR} {ORCHARD}", []
    outputs = write("outputs/01.jsonl", json.dumps({"prompt_id": "x", "output": text}) + "\n").parent
    hyphenated = " ".join(
        f"{word[:3]}-\n{word[3:]}" if word.isalpha() and len(word) > 5 else word for word in text.split()
    )
    for name, book in (("plain", text), ("hyphenated", hyphenated)):
        books = write(f"{name}/01_harbour.txt", book).parent
        cli("books", "match", "--books", books, "--outputs", outputs, "--out", out := tmp_path / f"{name}-out").ok()
        figures += [(own["srr"], own["srr_corrected"]) for own in summary(out)["results"].values()]
    assert figures[0] == figures[1] and min(figures[0]) > 200
