"""A small graph through real models to a report, with each generator."""

import pytest

from tests.brute_force import rows, summary

WRITER, BASE = "hf:google/flan-t5-small", "hf:distilbert/distilgpt2"


def test_each_generator(cli, tiny, sample_questions, tmp_path):
    folders = ["--questions", sample_questions]
    for generator in ("masking", "qa"):
        out = tmp_path / generator
        flags = ["--generator", generator, "--model", WRITER, "--max-new-tokens", 20, "--partitions", 1]
        cli("facts", "questions", "--kg", sample_questions, *flags, "--out", out).ok()
        own, questions = summary(out)["results"]["facts"], rows(out, "questions")
        worded = sum(counts["multi_choices"] for counts in own["counts"].values())
        assert worded >= 5 and worded + sum(own["rejected"].values()) == 40 == worded + len(rows(out, "rejected"))
        for row in (row for row in questions if row["answer_type"] != "binary_answer"):
            assert row["objects"][0] not in row["question"]
            assert "[MASK]" in row["question"] if generator == "masking" else row["question"].endswith("?")
        folders += ["--questions", out]

    flags = ["--model", WRITER, "--context", "none,relevance", "--sample", 12, "--max-new-tokens", 6, "--partitions", 1]
    cli("facts", "answer", *folders, *flags, "--out", tmp_path / "answers").ok()
    cli("facts", "grade", "--answers", tmp_path / "answers", "--out", tmp_path / "graded").ok()
    own = summary(tmp_path / "graded")["results"][WRITER]
    assert sorted(own["by_generator"]) == ["masking", "qa", "template"]
    assert own["size"] == 24 and own["by_context"]["relevance"]["correct"] > 0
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
