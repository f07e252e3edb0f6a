"""Scoring with models, small and real."""

import json
import shutil

import pytest
import torch

from ravenry.grammar.api import make_pairs, score_pairs
from ravenry.grammar.config import GrammarScoreOptions
from ravenry.grammar.pipeline.scorers import SentenceScorer
from ravenry.grammar.reading.pairs import Pair
from ravenry.models.naming import named_models
from ravenry.runtime.devices import Share
from tests.models.tiny import build
from tests.models.tiny import reference as plainly_loaded

LONG = "the heron waits " * 20


def in_process(model, method, texts):
    """Each text's log-probabilities, without Spark."""
    scorer = SentenceScorer.open(named_models([model])[0], GrammarScoreOptions(model=model, method=method))
    encoded = scorer.encode([Pair("", "", 0, text, text, None, {}) for text in texts])
    finished = sorted(scorer.backend.run("score_sentences", list(encoded.values()), Share()))
    return {text: one.result["logprobs"] for text, one in zip(encoded, finished, strict=True)}


def test_the_fixed_interface_with_checkpoints_ties_and_a_rerun(grammar, write, small_model, tmp_path):
    pairs = write("pairs/a-b.txt", "a heron waits\nthe heron waits\nrain\nrain\n").parent
    result = grammar("score", "--pairs", pairs, "--model", small_model("gpt2"), "--method", "causal")
    tokenizer, network = plainly_loaded(small_model("gpt2"))
    scores = {row["sentence"]: row["score"] for row in result.rows("sentences")}
    assert len(result.rows("sentences")) == 3
    for sentence, score in scores.items():
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(sentence)]])
        assert score == pytest.approx(-network(ids, labels=ids).loss.item() * (ids.numel() - 1), abs=0.001)
    won = scores["the heron waits"] > scores["a heron waits"]
    assert (result.only["overall"], result.only["paradigms"], result.only["ties"]) == (50 * won, {"a-b": 50 * won}, 1)
    assert [(row["won"], row["tied"]) for row in result.rows("pairs")] == [(won, False), (False, True)]
    assert "same sentence twice" in result.html

    shutil.copytree(small_model("gpt2").removeprefix("hf:"), tmp_path / "run/checkpoint-1")
    build(tmp_path / "run/checkpoint-2", "gpt2", seed=1)
    again = grammar("score", "--pairs", pairs, "--model", small_model("gpt2"), "--model", f"m=hf:{tmp_path}/run/*")
    assert [own["computed"] for own in again.run["inputs"]["models"].values()] == [0, 3, 3]
    rain = {row["model"]: row["score"] for row in again.rows("sentences") if row["sentence"] == "rain"}
    assert rain["m@1"] == pytest.approx(scores["rain"], abs=0.001) != rain["m@2"] and "Over training" in again.html


def test_holistic_scores_with_a_prefix_space_in_lower_case_skipping_the_overlong(grammar, write, small_model):
    pairs = write("p.txt", f"a Raven\na raven\n{LONG}\nrain\nraven a\nthe river\n")
    flags = ("--method", "holistic", "--prefix-space", "--lower-case", "--skip-overlong")
    result = grammar("score", "--pairs", pairs, "--model", small_model("masked"), *flags)
    assert result.run["skipped"] == {"overlong_pairs": 1} and (result.only["pairs"], result.only["ties"]) == (2, 1)
    assert result.only["prefix_space"] is result.only["lower_case"] is True
    tokenizer, network = plainly_loaded(small_model("masked"))
    for row in result.rows("sentences"):
        ids = torch.tensor([tokenizer.encode(" " + row["sentence"].lower())])
        assert row["score"] == pytest.approx(network(ids, labels=ids).loss.item(), abs=0.0001)
    last = result.rows("pairs")[-1]
    assert (last["pair"], last["won"]) == (2, last["score_good"] < last["score_bad"])


@pytest.mark.parametrize(("kind", "method"), [("gpt2", "causal"), ("masked", "pll"), ("masked", "holistic")])
def test_an_overlong_sentence_gets_a_message_and_no_score(refuses, write, small_model, kind, method):
    flags = ("--pairs", write("p.txt", f"a\nrain\nrain\n{LONG}\n"), "--model", small_model(kind), "--method", method)
    refuses("score", *flags, saying=["p.txt, line 3", "can score 32", "--skip-overlong"])


def test_a_method_must_fit_the_model(refuses, write, small_model):
    flags = ("--pairs", write("p.txt", "a\nrain\n"), "--model", small_model("gpt2"))
    refuses("score", *flags, "--method", "mlm", saying=["causal model", "--method pll", "--method causal"])


def test_dataframes_in_and_out(spark, small_model):
    pairs = make_pairs(spark, only="irregular", pairs=6)
    result = score_pairs(pairs.repartition(3), small_model("gpt2"), sample=4, skip_overlong=True)
    rows = result.table("pairs").collect()
    assert rows and {tuple(row[1:6]) for row in rows} < {tuple(row[:5]) for row in pairs.collect()}
    assert {row["features"]["tense"] for row in rows} <= {"past", "perfect"}


@pytest.mark.parametrize(("method", "step"), [("causal", 2), ("pll", 20), ("pll-word-l2r", 20)])
def test_scores_agree_with_minicons(reference, method, step):
    rows = [json.loads(line) for line in (reference / "grammar/expected_scores.jsonl").read_text().splitlines()]
    pll = {row["sentence"]: row["score"] for row in rows if row["method"] == "pll"}
    rows = [row for row in rows if row["method"] == method]
    rows = rows[::step] + [row for row in rows if method == "pll-word-l2r" and row["score"] != pll[row["sentence"]]][:2]
    scores = in_process(f"hf:{rows[0]['model']}", method, [row["sentence"] for row in rows])
    assert [sum(scores[row["sentence"]]) for row in rows] == pytest.approx([row["score"] for row in rows], abs=0.001)


def test_roberta_reproduces_the_published_cross_entropies(reference):
    files = sorted((reference / "grammar/roberta_base_holistic").glob("*.txt"))
    published = dict(path.read_text().splitlines()[number].rsplit(" ", 1) for number, path in enumerate(files))
    scores = in_process("hf:FacebookAI/roberta-base", "holistic", published)
    ours = [-sum(own) / len(own) for own in scores.values()]
    assert ours == pytest.approx(list(map(float, published.values())), abs=0.0002)
