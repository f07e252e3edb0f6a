"""Checking a model, and running it through Spark."""

import shutil

import pytest

from ravenry.models.config import ModelOptions
from ravenry.models.interface import Continuation, Sentence
from ravenry.models.model import Model, open_backend
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.models.tiny import SENTENCES, ask


@pytest.mark.parametrize(
    ("kind", "method", "options", "message"),
    [
        ("masked", "generate", {}, "is a masked model, so it cannot generate text"),
        ("classifier", "score", {}, "is a classifier model, so it cannot score"),
        ("gpt2", "classify", {}, "is a causal model, so it cannot classify"),
        ("t5", "score_masked", {}, "Choose a masked model"),
        ("gpt2", "generate", {"chat": True}, "has no chat template"),
        ("gpt2", "generate", {"device": "cuda:99"}, "torch finds no such device"),
        ("gpt2", "generate", {"base_url": "http://127.0.0.1/v1"}, "Did you mean openai:"),
    ],
)
def test_what_a_model_cannot_do_is_refused(tiny, kind, method, options, message):
    with pytest.raises(InputError, match=message):
        open_backend(tiny(kind), method, ModelOptions(**options))


@pytest.mark.parametrize("missing", ["model.safetensors", "tokenizer*", "config.json"])
def test_an_incomplete_folder_is_refused(tiny, tmp_path, missing):
    shutil.copytree(tiny("gpt2")[3:], tmp_path / "model", ignore=shutil.ignore_patterns(missing))
    with pytest.raises(InputError, match="Cannot load the model"):
        open_backend(f"hf:{tmp_path}/model", "generate")


def test_names_that_are_no_model_are_refused(tmp_path):
    for name in ("gpt2", "hf:", f"hf:{tmp_path}/nothing"):
        with pytest.raises(InputError, match=r"hf:"):
            open_backend(name, "generate")


def test_a_missing_head_is_never_filled_with_random_weights(tiny):
    with pytest.raises(InputError, match="lacks weights"):
        ask(tiny("headless"), "score_sentences", [Sentence((0, 5, 2), "pll", (None, 1, None))])


def test_results_come_in_order_and_truncation_is_counted(spark, tiny, tmp_path):
    texts, session = [*SENTENCES, " the" * 700, SENTENCES[0]], Session(spark)
    expected = [result["label"] for result in ask(tiny("classifier"), "classify", texts)]
    for computed in (7, 0):
        run = Run("test", ModelOptions())
        model = Model(open_backend(tiny("classifier"), "classify"), session, run, AnswerStore(session, str(tmp_path)))
        assert [result.label for result in model.classify(texts)] == expected
        assert run.skipped == {"truncated_inputs": 1}
        assert run.inputs["models"][tiny("classifier")]["computed"] == computed


def test_an_executors_complaint_is_a_plain_error(spark, tiny):
    model = Model(open_backend(tiny("t5"), "score"), Session(spark), Run("test", ModelOptions()))
    with pytest.raises(InputError, match=r"^The text 'rain .* Shorten it\.$"):
        model.score([Continuation("a", "rain " * 600)])


def test_asking_nothing_starts_nothing(tiny):
    session = Session()
    assert Model(open_backend(tiny("gpt2"), "score"), session, Run("test", ModelOptions())).score([]) == []
    assert not session.ready
