"""A small graph through real models to a report, with each generator."""

import pytest

from ravenry.sample import FOLDER
from tests.brute_force import rows, summary

WRITER, BASE = "hf:google/flan-t5-small", "hf:distilbert/distilgpt2"


def test_each_generator(cli, tiny, sample_questions, write, tmp_path):
    lines = (FOLDER / "facts" / "triples.csv").read_text().splitlines(keepends=True)
    graph = ["--kg", write("few.csv", "".join([lines[0], *lines[11:17]])), "--layout", "table"]
    graph += ["--relations", FOLDER / "facts" / "relations.jsonl"]
    folders = ["--questions", sample_questions]
    for generator in ("masking", "qa"):
        out = tmp_path / generator
        flags = ["--generator", generator, "--model", WRITER, "--max-new-tokens", 20, "--partitions", 1]
        cli("facts", "questions", *graph, *flags, "--out", out).ok()
        own, questions = summary(out)["results"]["few"], rows(out, "questions")
        worded = sum(counts["multi_choices"] for counts in own["counts"].values())
        assert worded >= 3 and worded + sum(own["rejected"].values()) == 6 == worded + len(rows(out, "rejected"))
        for row in (row for row in questions if row["answer_type"] != "binary_answer"):
            assert row["objects"][0] not in row["question"]
            assert "[MASK]" in row["question"] if generator == "masking" else row["question"].endswith("?")
        folders += ["--questions", out]

    asked = ["--relation", "author", "--types", "single_answer"]
    flags = ["--model", WRITER, "--context", "none,relevance", "--max-new-tokens", 8, "--partitions", 1]
    cli("facts", "answer", *folders, *flags, *asked, "--allow-failures", "--out", tmp_path / "answers").ok()
    cli("facts", "grade", "--answers", tmp_path / "answers", "--out", tmp_path / "graded").ok()
    own = summary(tmp_path / "graded")["results"][WRITER]
    assert sorted(own["by_generator"]) == ["masking", "qa", "template"]
    assert (
        own["size"] + own["failed"] == len(rows(tmp_path / "answers", "answers"))
        and own["by_context"]["relevance"]["correct"] >= 5
    )
    assert "Does context sway the model?" in (tmp_path / "graded" / "report.html").read_text()

    cli("facts", "analyze", *folders, "--model", tiny("masked"), "--partitions", 1, "--out", tmp_path / "varied").ok()
    own = summary(tmp_path / "varied")["results"]
    assert sorted(own["template"]["self_bleu"]) == sorted(own["masking"]["bert_score"]) == ["blank", "true_false"]
    relations = own["template"]["self_bleu"]["blank"]["by_relation"]
    authors = [
        row["self_bleu"]
        for row in rows(tmp_path / "varied", "diversity")
        if row["generator"] == "template" and row["relation"] == "author" and row["kind"] == "blank"
    ]
    assert relations["author"]["mean"] == pytest.approx(sum(authors) / 10)
    assert own["template"]["self_bleu"]["blank"]["mean"] == pytest.approx(
        sum(r["mean"] for r in relations.values()) / 4
    )
    assert all(0 < row["bert_score"] < 1.001 for row in rows(tmp_path / "varied", "similarity"))


def test_likelihood_ranks_the_choices_of_a_base_model(cli, sample_questions, tmp_path):
    flags = [
        "--model",
        BASE,
        "--method",
        "likelihood",
        "--relation",
        "author",
        "--types",
        "multi_choices,single_answer",
    ]
    flags += ["--context", "relevance,antifactual", "--partitions", 1]
    outcome = cli("facts", "answer", "--questions", sample_questions, *flags, "--out", tmp_path / "answers").ok()
    assert "short answer questions: 10" in outcome.err
    for row in rows(tmp_path / "answers", "answers"):
        assert row["predicted"] == max(zip(row["logprobs"], row["choices"], strict=True))[1]
    cli("facts", "grade", "--answers", tmp_path / "answers", "--out", tmp_path / "graded").ok()
    own = summary(tmp_path / "graded")["results"][f"{BASE} (likelihood)"]
    assert own["rules"] == {"likelihood": 20}
    assert own["by_context"]["relevance"]["correct"] >= 9 and own["by_context"]["antifactual"]["correct"] <= 6
