"""Scores through a server, against the same model run here."""

import json

import pytest

from ravenry.models.config import ModelOptions
from ravenry.models.interface import Continuation
from ravenry.models.model import open_backend
from ravenry.runtime.errors import InputError, RavenryError
from ravenry.sample import FOLDER
from tests.models.echoing import echoes
from tests.models.scripted import Reply, fails, says
from tests.models.test_scoring import DISTILGPT2, close, logprobs, plainly
from tests.models.tiny import SENTENCES, WINDOW, reference

LONG = " " + " ".join(SENTENCES * 2)
ITEMS = [Continuation("Ans", "wer"), Continuation("", "rain"), Continuation("rain", ""), Continuation("a", LONG, 12, 5)]


def test_every_window_has_the_start_token(tiny):
    tokenizer, network = reference(tiny("llama"))
    ids, expected = tokenizer.encode("a" + LONG), []
    for at in range(len(tokenizer.encode("a")), len(ids)):
        start = next(start for start in range(0, len(ids), 5) if at < start + 12)
        expected += plainly(network, [tokenizer.bos_token_id, *ids[start + 1 : at + 1]], at - start)
    assert logprobs(tiny("llama"), ITEMS[-1:]) == [close(expected)]


@pytest.mark.parametrize("kind", ["distilgpt2", "llama"])
def test_served_scores_equal_local_ones(server, tiny, kind):
    name = DISTILGPT2 if kind == "distilgpt2" else tiny(kind)
    server.default = echoes(name)
    served, local = logprobs(f"openai:{name[3:]}", ITEMS), logprobs(name, ITEMS)
    assert served == list(map(close, local)) and list(map(sum, served)) == close(list(map(sum, local)))


def test_the_server_names_the_tokenizer_and_the_window(server, tiny):
    server.default = echoes(tiny("llama"), 2 * WINDOW)
    with pytest.raises(InputError, match="--served-tokenizer"):
        open_backend("openai:/no/such/alias", "score")
    server.models = [{"id": "alias", "root": tiny("llama")[3:], "max_model_len": 2 * WINDOW}]
    (served,) = logprobs("openai:alias", [Continuation("a", LONG)])
    assert [served] == list(map(close, logprobs(tiny("llama"), [Continuation("a", LONG, 2 * WINDOW - 1)])))


def test_another_models_tokenizer_is_refused(server, tiny):
    server.default = echoes(DISTILGPT2)
    with pytest.raises(InputError, match="does not read text as"):
        open_backend("openai:m", "score", ModelOptions(served_tokenizer=tiny("gpt2")))


@pytest.mark.parametrize(
    "reply",
    [
        says("on"),
        Reply({"choices": [{"text": "on", "logprobs": {"content": [{"logprob": -1.0}]}}]}),
        Reply({"choices": [{"text": "on", "logprobs": {"token_logprobs": [-1.0]}}]}),
        fails(400, "echo is not supported"),
    ],
)
def test_a_server_that_cannot_score_is_refused_at_once(server, reply):
    server.default = lambda call: reply
    with pytest.raises(InputError, match="cannot score"):
        open_backend("openai:m", "score")
    assert len(server.calls) == 1


def test_a_text_that_cannot_be_scored_ends_the_run(server, tiny):
    echo = echoes(tiny("llama"))
    server.default = lambda call: fails(500) if len(server.calls) > 2 else echo(call)
    with pytest.raises(RavenryError, match="failed to score"):
        logprobs(f"openai:{tiny('llama')[3:]}", ITEMS, retries=0)


@pytest.mark.parametrize(
    ("command", "figure"),
    [
        (["perplexity", "--generations", "texts.txt", "--window", 16], "value"),
        (["grammar", "score", "--pairs", "pairs.txt", "--order", "bad-first"], "overall"),
        (["books", "windows", "--books", FOLDER / "books/counting.txt", "--stride", 400], "per_book"),
    ],
)
def test_commands_give_the_same_figures(cli, server, tiny, tmp_path, monkeypatch, command, figure):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.txt").write_text("\n".join(SENTENCES))
    (tmp_path / "pairs.txt").write_text("\n".join(SENTENCES))
    server.default, figures = echoes(tiny("llama")), []
    for flags in ([tiny("llama")], ["openai:m", "--base-url", server.url, "--served-tokenizer", tiny("llama")]):
        cli(*command, "--model", *flags, "--partitions", 1, "--out", tmp_path / "out").ok()
        (result,) = json.loads((tmp_path / "out/summary.json").read_text())["results"].values()
        own = result[figure]
        figures.append([book["highest_probability"] for book in own.values()] if figure == "per_book" else own)
    assert figures[1] == pytest.approx(figures[0], rel=1e-3, abs=0) and len(server.calls) > 2
