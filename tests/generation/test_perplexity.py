import json
import math

import pyarrow.parquet as pq
import pytest
import torch

import ravenry
from ravenry.generation.api import score_perplexity
from tests.models.tiny import reference

PAIRS = [("the heron", "waits by the river"), ("", "rain came"), ("no boat", ""), ("she", "counted nine")]


def plain_perplexity(name, prompt, text):
    tokenizer, network = reference(name)
    context, new = tokenizer.encode(prompt) or [tokenizer.bos_token_id], tokenizer.encode(text)
    loss = network(torch.tensor([context + new]), labels=torch.tensor([[-100] * len(context) + new])).loss
    return math.exp(loss.item())


def test_the_mean_over_passages_of_their_generated_tokens(cli, write, tiny, tmp_path):
    prompts, texts = (
        write(f"{name}.txt", "\n".join(column) + "\n")
        for name, column in zip("pg", zip(*PAIRS, strict=True), strict=True)
    )
    command = ("perplexity", "--model", tiny("gpt2"), "--generation_file", texts, "--prompt_file", prompts)
    for flags, space in ((), " "), (("--no-space-before-generation",), ""):
        cli(*command, *flags, "--out", tmp_path / "out").ok()
        assert ravenry.open_result(tmp_path / "out").record["inputs"]["space_before_generation"] == {"g": bool(space)}
        expected = [plain_perplexity(tiny("gpt2"), p, space * bool(p) + t) if t else None for p, t in PAIRS]
        assert pq.read_table(tmp_path / "out/tables/perplexity")["perplexity"].to_pylist() == pytest.approx(
            expected, abs=0.001
        )
        result = json.loads((tmp_path / "out/summary.json").read_text())["results"]["g"]
        assert result["value"] == pytest.approx(sum(filter(None, expected)) / 3, abs=0.001)
        assert result["interval"][0] < result["value"] < result["interval"][1]
        assert (result["passages"], result["empty"]) == (3, 1)


def test_nothing_to_score_gives_null(cli, write, tiny, tmp_path):
    cli("perplexity", "--model", tiny("gpt2"), "--generations", write("g.txt", "\n\n"), "--out", tmp_path / "out").ok()
    assert json.loads((tmp_path / "out/summary.json").read_text())["results"]["g"]["value"] is None


def test_one_passage_has_no_interval(cli, write, tiny, tmp_path):
    cli("perplexity", "--model", tiny("gpt2"), "--generations", write("g.txt", "rain"), "--out", tmp_path / "out").ok()
    result = json.loads((tmp_path / "out/summary.json").read_text())["results"]["g"]
    assert result["value"] > 1 and result["interval"] is result["pooled_interval"] is None


def test_a_dataframe_is_split_by_model(spark, tiny):
    rows = [("b", 0, "the", " heron"), ("a", 0, "the", " raven")]
    frame = spark.createDataFrame(rows, "model string, passage long, prompt string, text string")
    scored = {row.model: row.perplexity for row in score_perplexity(spark, frame, tiny("gpt2")).collect()}
    assert scored == pytest.approx({row[0]: plain_perplexity(tiny("gpt2"), *row[2:]) for row in rows}, rel=1e-5)


def test_mistakes_are_refused(cli, write, tiny, server, tmp_path):
    command = ("perplexity", "--generations", write("g.txt", "a\n"), "--out", tmp_path / "out", "--model")
    cli(*command, "openai:m").refused("cannot score")
    cli(*command, tiny("masked")).refused("is a masked model")
    cli(*command, tiny("gpt2"), "--stride", 1024).refused("--stride must be less than --window")
    cli(*command, tiny("gpt2"), "--prompts", write("p.txt", "a\nb\n")).refused("2 prompts", "1 generations")
    assert not (tmp_path / "out").exists()


def test_distilgpt2_agrees_with_transformers_to_three_decimals(spark):
    name, pairs = (
        "hf:distilbert/distilgpt2",
        [("The cat sat", " on the floor of the house."), ("", "It is a good day.")],
    )
    frame = spark.createDataFrame([(row, *pair) for row, pair in enumerate(pairs)], ["passage", "prompt", "text"])
    scored = [row.perplexity for row in score_perplexity(spark, frame, name).collect()]
    assert scored == pytest.approx([plain_perplexity(name, *pair) for pair in pairs], abs=0.001)
