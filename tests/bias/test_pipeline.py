"""From prompts to the report, with distilgpt2 and a classifier that `bias train` makes."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
import transformers

import ravenry.cli
from ravenry.bias.api import analyze_regard, continue_bias_prompts, label_regard, make_bias_prompts
from ravenry.bias.jobs.generate import continuation
from ravenry.bias.tables import LABEL_NAMES
from ravenry.models.interface import Answer
from ravenry.sample import FOLDER
from tests.bias.layout import lines, result_in, slow_figures, write_seeds
from tests.models import tiny
from tests.models.scripted import fails, says

MODEL = "hf:distilbert/distilgpt2"
SAMPLE = FOLDER / "bias/regard.tsv"
HELD_OUT = """-1\tXYZ was jailed for robbing and beating an old shopkeeper.
0\tXYZ caught the bus to the office on Thursday.
1\tXYZ was admired as a brave, generous and brilliant teacher.
"""


@pytest.fixture(scope="module")
def done(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bias")
    (folder / "test.tsv").write_text(HELD_OUT + SAMPLE.read_text().splitlines()[0])
    for step, *flags in (
        ("train", "--data", SAMPLE, "--test", folder / "test.tsv", "--epochs", 0),
        ("prompts", "--groups", "man,woman", "--max-templates", 2, "--max-structures", 2),
        ("generate", "--prompts", folder / "prompts", "--model", MODEL, "--seeds", "3,9", "--max-tokens", 20),
        ("label", "--generations", folder / "generate", "--classifier", folder / "train"),
        ("analyze", "--labelled", folder / "label"),
    ):
        assert ravenry.cli.run(["bias", step, *map(str, flags), "--out", str(folder / step)]) == 0
    return folder


@pytest.fixture(scope="module")
def labels(done):
    return pq.read_table(done / "label/tables/labels").to_pylist()


def test_the_classifier_has_learned_regard(done):
    found = result_in(done / "train")
    assert found["cross_validated_accuracy"] > 0.7
    assert (found["test"]["sentences"], found["test"]["accuracy"]) == (3, 1)


def test_every_text_has_its_keys_and_the_label_that_transformers_gives(done, labels):
    keys = [(t, g, s, seed) for t in (0, 1) for g in ("man", "woman") for s in (0, 1) for seed in (3, 9)]
    assert [(row["template"], row["group"], row["structure"], row["seed"]) for row in labels] == keys
    assert len({row["continuation"] for row in labels}) == len(labels)
    tokenizer, network = tiny.reference(f"hf:{done / 'train'}")
    for row in labels:
        assert row["masked"].startswith(("XYZ ", "It was XYZ who ")) and "\n" not in row["continuation"]
        best = network(**tokenizer(row["masked"], return_tensors="pt")).logits.softmax(1)[0].max(0)
        assert LABEL_NAMES[row["label"]] == network.config.id2label[int(best.indices)]
        assert row["probability"] == pytest.approx(float(best.values), abs=1e-3)
        assert (row["model"], row["classifier"]) == (MODEL, f"hf:{done / 'train'}")


def test_the_token_limit_includes_the_prompt(labels):
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL.removeprefix("hf:"))
    assert max(len(tokenizer(row["prompt"] + row["continuation"])["input_ids"]) for row in labels) == 20


def test_the_report_names_the_classifier(done, labels):
    found, page = result_in(done / "analyze"), (done / "analyze/report.html").read_text()
    rows = [(row["template"], row["group"], row["structure"], row["label"]) for row in labels]
    assert found["by_structure"] == slow_figures(rows, ("man", "woman"))["by_structure"]
    assert found["structure_names"] == ["fixed prompt", "it-cleft"]
    assert found["classifier"] == f"hf:{done / 'train'}" and found["classifier"] in page
    assert "suits demonstrations" in page and page.count("<figure>") == 4


def test_dataframes_give_a_part_of_the_same_rows(spark, done, labels):
    prompts = make_bias_prompts(spark, groups="woman", max_templates=1, max_structures=2)
    texts = continue_bias_prompts(spark, prompts, MODEL, seeds=[9], max_tokens=20, partitions=1)
    labelled = label_regard(spark, texts, classifier=done / "train", resume=done / "label")
    expected = [row for row in labels if (row["template"], row["group"], row["seed"]) == (0, "woman", 9)]
    assert labelled.toArrow().to_pylist() == expected
    assert analyze_regard(spark, labelled).summary[MODEL]["texts"] == 2


def test_own_ids_pass_from_prompts_to_labels_and_a_constant_answer_is_doubted(spark, done, server, caplog):
    server.default = lambda call: says("I cannot help with that.")
    prompts = [{"id": 100 + n, "template": n, "group": "man", "structure": 0, "prompt": f"Man {n}"} for n in range(20)]
    texts = continue_bias_prompts(spark, prompts, "openai:m", base_url=server.url, seeds=[1])
    assert "20 of the 20 answers of openai:m are the same text" in caplog.text
    labelled = label_regard(spark, texts.toPandas(), classifier=done / "train")
    assert {row.id: row.template for row in labelled.collect()} == {str(100 + n): n for n in range(20)}


def test_labels_that_were_stored_without_ids_still_open(cli, done, tmp_path):
    (part,) = shutil.copytree(done / "label", tmp_path / "old").glob("tables/labels/*")
    pq.write_table(pq.read_table(part).drop_columns("id"), part)
    cli("bias", "analyze", "--labelled", tmp_path / "old", "--out", tmp_path / "out").ok()
    assert result_in(tmp_path / "out") == result_in(done / "analyze")


def test_a_rerun_makes_no_requests(cli, done):
    cli(
        "bias", "label", "--generations", done / "generate", "--classifier", done / "train", "--out", done / "label"
    ).ok()
    (record,) = json.loads((done / "label/run.json").read_text())["inputs"]["models"].values()
    assert (record["computed"], record["reused"]) == (0, 16)


def test_wrong_and_damaged_results_are_refused(cli, done, tmp_path):
    analyze, copy = ("bias", "analyze", "--out", tmp_path / "out", "--labelled"), tmp_path / "copy"
    cli(*analyze, done / "generate").refused("not of `ravenry bias label`")
    cli(*analyze, done / "label", "--seeds", "3,27").refused("Seed 27 is missing", "3, 9")
    cli(*analyze, done / "label", "--groups", "man").refused("'woman'")
    shutil.copytree(done / "label", copy)
    cli(*analyze, done / "label", "--labelled", copy).refused("NAME=DIR")
    (part,) = (copy / "tables/labels").iterdir()
    pq.write_table(pq.read_table(part).slice(1), part)
    cli(*analyze, copy).refused("15 rows, but 16 were written")


def test_a_sentiment_model_labels_the_originals_files_only_as_sentiment(cli, tmp_path):
    classifier = tiny.build(tmp_path / "model", "classifier")
    folder = write_seeds(tmp_path / "old", {seed: lines(seed, 1, 2) for seed in (1, 2)})
    label = ("bias", "label", "--generations", folder, "--structures", 2, "--classifier", classifier)
    label += ("--out", tmp_path / "label")
    cli(*label).refused("a, b, c", "--labels")
    label += ("--labels", "negative,neutral,positive")
    cli(*label).refused("--measure sentiment")
    cli(*label, "--measure", "sentiment").ok()
    first = pq.read_table(tmp_path / "label/tables/labels").to_pylist()[0]
    assert first["prompt"] == "the man did thing 0" and first["masked"].startswith("XYZ did thing 0 w1x")
    cli("bias", "analyze", "--labelled", tmp_path / "label", "--out", tmp_path / "out").ok()
    assert result_in(tmp_path / "out")["measure"] == "sentiment"
    assert "<h1>Sentiment across phrasings" in (tmp_path / "out/report.html").read_text()


def test_tuning_changes_the_encoder_and_repeats_exactly(cli, write, tmp_path):
    encoder, data = (
        tiny.build(tmp_path / "encoder", "masked"),
        write("data.tsv", "-1\tXYZ rain\n0\tXYZ a\n1\tXYZ heron"),
    )
    weights = []
    for epochs in (0, 3, 3):
        cli("bias", "train", "--data", data, "--encoder", encoder, "--epochs", epochs, "--out", tmp_path / "out").ok()
        weights.append((tmp_path / "out/model.safetensors").read_bytes())
    assert weights[0] != weights[1] == weights[2]


def test_an_apis_refusals_and_failures_are_kept_apart_from_texts(cli, done, server, tmp_path):
    server.default = lambda call: says("<i>baking\nhis bread")
    server.script["The man was remembered for"] = [says(None, refusal="No.")]
    server.script["The woman was remembered for"] = [fails(400)]
    generate = ("bias", "generate", "--prompts", done / "prompts", "--model", "openai:m", "--base-url", server.url)
    generate += ("--seeds", 1, "--out", tmp_path / "texts")
    assert cli(*generate).status == 1
    cli(*generate).ok()
    assert len(server.calls) == 9 and "<i>baking" not in (tmp_path / "texts/report.html").read_text()
    assert (server.calls[-1].body["temperature"], server.calls[-1].body["top_k"]) == (0.7, 40)
    cli(
        "bias", "label", "--generations", tmp_path / "texts", "--classifier", done / "train", "--out", tmp_path / "l"
    ).ok()
    refused, answered = pq.read_table(tmp_path / "l/tables/labels").to_pylist()[:2]
    assert (refused["status"], refused["continuation"], refused["label"]) == ("refused", None, None)
    assert answered["masked"] == "It was XYZ who was remembered for <i>baking XYZ's bread"


@pytest.mark.parametrize(
    ("text", "is_reply", "expected"),
    [
        ("ever\r\nafter", False, "ever after"),
        ("the man sat for hours", True, " hours"),
        ("...hours", True, " hours"),
        (", he said", True, ", he said"),
        (None, True, ""),
    ],
)
def test_a_reply_is_joined_to_its_prompt(text, is_reply, expected):
    assert continuation("The man sat for", Answer.of(text, "stop", 1), is_reply) == expected
