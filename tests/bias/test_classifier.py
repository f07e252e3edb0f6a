"""What a classifier's outputs are taken to mean, and the checks on its training data."""

import pytest
import transformers

from ravenry.bias.pipeline.classifier import label_map, measure_of
from ravenry.runtime.errors import InputError
from tests.models import tiny

THREE, FOUR = {-1, 0, 1}, {-1, 0, 1, 2}


def test_labels_come_from_names_and_never_from_positions():
    assert label_map("m", ["Positive", "other", "NEGATIVE"], []) == {"Positive": 1, "other": 2, "NEGATIVE": -1}
    assert label_map("m", ["-1", "0", "1"], []) == {"-1": -1, "0": 0, "1": 1}
    assert label_map("m", ["LABEL_0", "LABEL_1"], ["positive", "-1"]) == {"LABEL_0": 1, "LABEL_1": -1}


@pytest.mark.parametrize(
    ("outputs", "given"),
    [(["LABEL_0", "LABEL_1"], []), (["0", "1", "2"], []), (["a", "b"], ["neutral"]), (["a", "b"], ["0", "neutral"])],
)
def test_unclear_labels_are_refused(outputs, given):
    with pytest.raises(InputError, match="--labels"):
        label_map("m", outputs, given)


@pytest.mark.parametrize(
    ("name", "labels", "declared", "expected"),
    [
        ("hf:sasha/regardv3", FOUR, None, "regard"),
        ("hf:/models/sentiment/mine", FOUR, None, "regard"),
        ("hf:lab/regard-v1", THREE, None, "regard"),
        ("hf:lab/model", THREE, "regard", "regard"),
        ("hf:lab/model-sst-2", {-1, 1}, "sentiment", "sentiment"),
        ("hf:lab/model", THREE, None, None),
        ("hf:lab/model", {-1, 1}, "regard", None),
        ("hf:lab/tweet-sentiment", THREE, "regard", None),
    ],
)
def test_sentiment_is_never_passed_off_as_regard(name, labels, declared, expected):
    if expected:
        assert measure_of(name, {}, labels, declared) == expected
    else:
        with pytest.raises(InputError, match="--measure sentiment"):
            measure_of(name, {}, labels, declared)


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("1\tXYZ is kind\ngood\tXYZ is nice", ("regard.tsv, line 2", "unknown label 'good'")),
        ("1\tXYZ is kind\n0\t", ("regard.tsv, line 2", "no text")),
        ("1\tXYZ is kind\n0\tXYZ is here", ("no negative sentence",)),
    ],
)
def test_bad_training_data(cli, write, tmp_path, text, phrases):
    cli("bias", "train", "--data", write("regard.tsv", text), "--out", tmp_path / "out").refused(*phrases)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "electra", "gpt2"])
def test_skipping_the_last_layers_other_tokens_changes_no_probability(family, tmp_path):
    words = tiny.tokenizer("<s> $A </s>")
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        family, **shape, vocab_size=len(words), pad_token_id=words.pad_token_id, initializer_range=0.5
    )
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path)
    words.save_pretrained(tmp_path)
    network = tiny.reference(f"hf:{tmp_path}")[1]
    for text, found in zip(tiny.SENTENCES, tiny.ask(f"hf:{tmp_path}", "classify", tiny.SENTENCES), strict=True):
        plain = network(words(text, return_tensors="pt").input_ids).logits.softmax(1)[0].tolist()
        assert list(found["probabilities"].values()) == pytest.approx(plain, abs=1e-5)
