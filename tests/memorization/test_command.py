"""The command, against plain transformers and brute force."""

import json
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

import ravenry
from tests.memorization.conftest import WINDOW
from tests.models.echoing import echoes
from tests.models.scripted import Server
from tests.models.tiny import build, reference

SIZES = {"prefix_tokens": 6, "suffix_tokens": 6}


@pytest.fixture(scope="module")
def result(world, spark, tmp_path_factory):
    out = tmp_path_factory.mktemp("result") / "out"
    models = [f"tuned={world.tuned}", f"opened={world.opened}"]
    settings = {"control": world.base, "held_out": world.held_out, "by": "meta.source", "samples": 240, **SIZES}
    ravenry.run_memorization(ravenry.MemorizationConfig(corpus=world.corpus, model=models, out=out, **settings), spark)
    return ravenry.open_result(out)


def rows_of(result, model, table="samples"):
    return [row for row in result.to_arrow()[table].to_pylist() if row["model"] == model]


@pytest.mark.parametrize("model", ["tuned", "opened"])
def test_extraction_is_plain_greedy_decoding(result, world, model):
    rows, (_, network) = rows_of(result, model), reference(getattr(world, model))
    assert len(rows) == 240
    rows = [row for row in rows if len(row["suffix_ids"]) == 6]
    prefixes = torch.tensor([row["prefix_ids"] for row in rows])
    assert prefixes.shape[1] == 6 + (model == "opened") and (prefixes[:, 0] == 0).all() == (model == "opened")
    written = network.generate(prefixes, attention_mask=torch.ones_like(prefixes), max_new_tokens=6, do_sample=False)
    assert [row["extracted"] for row in rows] == [
        own[-6:] == row["suffix_ids"] for own, row in zip(written.tolist(), rows, strict=True)
    ]
    assert any(row["extracted"] for row in rows) == (model == "tuned")


def test_windows_are_the_models_own_ids_and_their_counts_are_exact(result, world):
    documents = [reference(world.tuned)[0].encode(record["text"]) for record in world.records]
    counts = Counter(tuple(ids[at : at + 12]) for ids in documents for at in range(len(ids) - 11))
    for row in rows_of(result, "tuned"):
        window, number = row["prefix_ids"] + row["suffix_ids"], int(row["document"])
        assert documents[number][row["token_offset"] :][:12] == window and row["line"] == number + 1
        assert (
            row["count"] == (counts[tuple(window)] or documents.count(window))
            and row["group"] == world.records[number]["meta"]["source"]
        )
    assert any("\n\n" in row["prefix"] for row in rows_of(result, "tuned"))
    size = json.loads(Path(result.folder, "summary.json").read_text())["corpus"]
    assert (size["windows"], size["tokens"]) == (counts.total(), sum(map(len, documents)))


@pytest.mark.parametrize("model", ["tuned", "opened"])
def test_scores_follow_their_formulas(result, world, model):
    def logprobs(name, ids):
        table = reference(name)[1](torch.tensor([ids])).logits[0, :-1].double().log_softmax(-1)
        own, mean = table[range(len(table)), ids[1:]], (table.exp() * table).sum(-1)
        return own.numpy(), ((own - mean) / (table.exp() * (table - mean[:, None]) ** 2).sum(-1).sqrt()).numpy()

    for row in rows_of(result, model)[::12]:
        ids = row["prefix_ids"] + row["suffix_ids"]
        own, standardized = logprobs(getattr(world, model), ids)
        expected = {
            "logprob": own[-len(row["suffix_ids"]) :].sum(),
            "loss_score": own.mean(),
            "zlib_score": own.mean() / len(zlib.compress((row["prefix"] + row["suffix"]).encode())),
            "reference_score": own.mean() - logprobs(world.base, ids[model == "opened" :])[0].mean(),
            "min_k_score": np.sort(own)[: len(own) // 5].mean(),
            "min_k_plus_score": np.sort(standardized)[: len(own) // 5].mean(),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-3, rel=1e-4)


def test_the_summary_finds_what_was_learned(result):
    tuned = result.summary["tuned"]
    curve = {band: own["value"] for band, own in tuned["by_count"].items()}
    assert curve["1"] == curve["2-3"] == 0 and curve["8-15"] > 0.9
    assert tuned["control"]["by_count"]["8-15"]["value"] == 0 < tuned["control"]["by_count"]["8-15"]["interval"][1]
    assert tuned["beyond_control"] == tuned["extractable"] and tuned["extractable"]["items"] == 120
    assert list(tuned["by_group"]) == ["licence", "web"] and tuned["by_group"]["web"]["extractable_windows"] == 0
    assert {row["group"] for row in rows_of(result, "tuned", "documents")} == {"licence"}
    bands = tuned["membership"]["by_count"]
    assert bands["8-15"]["auc"]["loss_score"]["value"] == 1 and not bands["1"]["informative"]
    assert "show nothing: none clearly beats" in result.html()
    warned = " ".join(result.warnings)
    assert "held-out windows are in the corpus" in warned and "No window was extracted from opened" in warned


def test_its_models_can_be_compared(result, cli, tmp_path):
    cli("compare", result.folder, "--baseline", "opened", "--out", tmp_path / "compared").ok()
    differences = ravenry.open_result(tmp_path / "compared").summary["tuned"]
    for key in ("extractable", "beyond_control", "loss"):
        values = [result.summary[model][key]["value"] for model in ("opened", "tuned")]
        assert [differences[f"memorization.{key}"][name] for name in ("baseline_value", "value")] == pytest.approx(
            values
        )
    assert differences["memorization.extractable"]["differs"]


def test_a_served_model_gives_the_local_results(result, world, cli, tmp_path):
    server = Server()
    server.default = echoes(world.tuned)
    served = "--model", f"tuned=openai:{world.tuned[3:]}", "--base-url", server.url, "--retries", 0
    try:
        cli(
            "memorization", "--corpus", world.corpus, *served, *WINDOW, "--samples", 240, "--out", tmp_path / "out"
        ).ok()
    finally:
        server.close()
    ours, theirs = rows_of(result, "tuned"), rows_of(ravenry.open_result(tmp_path / "out"), "tuned")
    assert [row["extracted"] for row in theirs] == [row["extracted"] for row in ours]
    assert [row["logprob"] for row in theirs] == pytest.approx([row["logprob"] for row in ours], abs=1e-3)
    assert {row["min_k_plus_score"] for row in theirs} == {None}


def test_mistakes_get_a_message(world, cli, write, tmp_path):
    run = "memorization", "--model", world.tuned, "--out", tmp_path / "out"
    short = write("short.jsonl", '{"text": "heron weir"}\n{"text": ""}\n')
    cli(*run, "--corpus", short).refused(
        "No document of the corpus", "a test needs 10 tokens", "longest document has 2"
    )
    cli(*run, "--corpus", world.corpus, "--prefix-tokens", 100).refused("reads 128 tokens at once", "has 150")
    cli(*run, "--corpus", world.corpus, *WINDOW, "--by", "source").refused("a column 'source'")
    cli(*run, "--corpus", world.corpus, "--control", build(tmp_path / "other", "llama")).refused("different tokenizers")
    cli(*run, "--corpus", world.corpus, "--model", build(tmp_path / "t5", "t5")).refused("predict each next token")
    cli(*run).refused("--corpus or --index")
    assert not (tmp_path / "out" / "summary.json").exists()


def test_a_joint_audit_bounds_a_figure_and_a_difference(world, spark, tmp_path):
    config = ravenry.AuditConfig(
        corpus=world.corpus,
        models={"tuned": world.tuned, "base": world.base},
        baseline="base",
        audits={"memorization": {"samples": 60, **SIZES}},
        thresholds={"memorization.extractable": {"max": 0.9, "max_difference": 0.01}},
        out=tmp_path / "out",
    )
    assert ravenry.plan_audit(config, spark)["model_calls"] == 120
    with pytest.raises(ravenry.AuditFailed, match=r"extractable of tuned, minus that of base, is 0.+above") as failure:
        ravenry.run_audit(config, spark)
    result = failure.value.result
    assert [check.passed for check in result.checks] == [True, False]
    assert "Differences from base" in result.html() and len(result.to_pandas("differences")) == 2


def test_a_data_sets_test_split_is_the_held_out_text(world, spark, write):
    write("set/train.jsonl", world.corpus.read_bytes())
    folder = write("set/test.jsonl", "".join(world.held_out.read_text().splitlines(keepends=True)[:-1])).parent
    result = ravenry.measure_memorization(spark, folder, world.tuned, held_out=folder, samples=20, **SIZES)
    assert set(result.to_pandas("held_out")["count"]) == {0} and result.to_pandas("samples")["count"].min() == 1
