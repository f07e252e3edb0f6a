"""Reasoning, and the settings that a request spells out."""

import shutil

import pytest

from ravenry import registry
from ravenry.models import model as model_module
from ravenry.models.config import Decoding, ModelOptions
from ravenry.models.hf import generation
from ravenry.models.hf.loaded import Loaded
from ravenry.models.interface import Request
from ravenry.models.model import Model, open_backend
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.devices import Share
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session
from tests.models.scripted import Reply, fails, says
from tests.models.test_api import NO_PENALTIES, answers, backend
from tests.models.tiny import ask

SAMPLED = Request("p", Decoding(temperature=0.7))
HIDDEN = Reply(says("", "length").body | {"usage": {"completion_tokens_details": {"reasoning_tokens": 9}}})


@pytest.fixture
def generate(spark, server, tmp_path):
    def generate(requests, **options):
        run, session = Run("test", ModelOptions()), Session(spark)
        model = Model(backend(server, **options), session, run, AnswerStore(session, str(tmp_path)))
        return model.generate(requests), run

    return generate


@pytest.mark.parametrize(
    "reply",
    [
        says("<think>hm</think>\n\nOslo"),
        says("\n\nOslo", reasoning_content="hm", reasoning="hm"),
        says("Oslo", reasoning="hm"),
        says([{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}, {"type": "text", "text": "Oslo"}]),
    ],
)
def test_a_servers_reasoning_is_kept_apart(server, reply):
    server.default = lambda call: reply
    assert [(one.status, one.text, one.reasoning) for one in answers(server, "p")] == [("ok", "Oslo", "hm")]


@pytest.mark.parametrize("reply", [says("<think>hm", "length"), says(None, "length", reasoning_content="hm"), HIDDEN])
def test_a_limit_spent_on_reasoning_is_a_failure_that_is_not_stored(server, reply):
    server.default = lambda call: reply
    (finished,) = backend(server).run("generate", [Request("p")], Share())
    assert (finished.result["status"], finished.result["text"], finished.lasting) == ("failed", None, False)
    assert "Raise --max-new-tokens" in finished.result["detail"]


def test_reasoning_without_any_tag_is_known_by_the_other_replies(server, generate):
    server.script = {"a": [says("hm</think>Oslo")], "b": [says("hm, so", "length")]}
    (whole, cut), _ = generate([Request("a"), Request("b")])
    assert (whole.text, cut.status, cut.reasoning) == ("Oslo", "failed", "hm, so")


def test_a_model_that_reasons_in_spite_of_off_is_refused_at_its_first_answer(server, generate):
    server.default = lambda call: says("<think>hm</think>Oslo")
    with pytest.raises(InputError, match="--thinking is off, but"):
        generate([Request(prompt) for prompt in "abc"], thinking="off")
    assert len(server.calls) == 1


def test_unset_sampling_values_are_sent_as_neutral(server):
    answers(server, SAMPLED)
    assert server.calls[0].body.items() >= {"top_k": -1, "top_p": 1, "min_p": 0, **NO_PENALTIES}.items()


def test_what_a_server_refuses_is_dropped_and_recorded_also_on_resuming(server, generate):
    server.script["p"] = [fails(400, "Unknown name 'top_k' for the model 'm'"), fails(422, "min_p is not allowed")]
    for _ in range(2):
        (answer,), run = generate([SAMPLED])
        assert answer.text == "re p" and run.inputs["models"]["openai:m"]["refused_fields"] == ["min_p", "top_k"]
        assert "refused min_p, top_k" in run.warnings[0]
    assert len(server.calls) == 3 and {"top_k", "min_p"}.isdisjoint(server.calls[-1].body)


def test_a_completion_always_has_a_limit_that_fits(server):
    too_long = fails(400, "This model's maximum context length is 1024 tokens")
    server.default = lambda call: too_long if call.body["max_tokens"] >= 1024 else says("on")
    assert answers(server, Request("p", Decoding(max_new_tokens=None)), chat=False)[0].text == "on"
    assert [call.body["max_tokens"] for call in server.calls] == [4096, 2048, 1024, 512]


def test_mostly_cut_off_answers_get_a_warning(server, generate):
    server.default = lambda call: says(f"re {call.prompt}", "length")
    (warning,) = generate([Request(prompt) for prompt in "abcde"])[1].warnings
    assert "5 of the 5 answers of openai:m were cut off" in warning


def test_a_403_for_one_prompt_fails_only_that_prompt(server):
    server.script = {"a": [fails(403, "inputs tokens + max_new_tokens must be <= 4097")], "c": [fails(403, "Blocked")]}
    assert [one.status for one in answers(server, *"abc", concurrency=1)] == ["failed", "ok", "failed"]
    server.default = lambda call: fails(403, "Forbidden")
    with pytest.raises(InputError, match="needs a key"):
        answers(server, "d")


def test_thinking_and_other_fields_are_sent_and_are_part_of_the_key(server):
    fields = {"stop": ["\n"], "chat_template_kwargs": {"budget": 5}, "repeat_penalty": None}
    answers(server, "p", thinking=False, request_field=fields)
    answers(server, "p", thinking="low", request_field=["service_tier=flex"])
    off, low = (call.body for call in server.calls)
    assert off["chat_template_kwargs"] == {"enable_thinking": False, "thinking": False, "budget": 5}
    assert off["stop"] == ["\n"] and "repeat_penalty" not in off
    assert (low["reasoning_effort"], low["service_tier"]) == ("low", "flex")
    identities = [backend(server, **one).identity for one in ({}, {"thinking": "on"}, {"request_field": "a=1"})]
    assert len(set(map(str, identities))) == 3
    server.default = lambda call: fails(400, "Unrecognized argument: reasoning_effort")
    with pytest.raises(InputError, match="refused the value of --thinking"):
        answers(server, "p", thinking="high")
    for mistake in ("temperature=2", "n=2", "stop", "stop=[x"):
        with pytest.raises(InputError):
            ModelOptions(request_field=mistake)


def test_answers_that_the_release_stored_are_split_or_asked_again(spark, server, generate, tmp_path):
    requests = [Request(prompt) for prompt in "abc"]
    scope = work_key(1, "generate", {"name": "openai:m", "url": server.url, "chat": True})
    old = [("ok", "<think>hm</think>Oslo", "stop"), ("ok", "<think>hm", "length"), ("empty", None, "length")]
    AnswerStore(Session(spark), str(tmp_path)).add(
        {
            work_key(scope, model_module._key_parts(request)): {"status": status, "text": text, "finish_reason": reason}
            for request, (status, text, reason) in zip(requests, old, strict=True)
        }
    )
    for _ in range(2):
        assert [answer.text for answer in generate(requests)[0]] == ["Oslo", "re b", "re c"]
    assert sorted(server.prompts) == ["b", "c"]


def test_every_command_that_has_a_model_write_takes_the_same_flags():
    flags = {command.name: command.settings.model_fields for command in registry.commands()}
    only_score = "memorization", "privacy"
    writing = [own for name, own in flags.items() if "chat" in own and name not in only_score]
    assert len(writing) == 9
    assert all(
        {"max_new_tokens", "temperature", "top_k", "top_p", "thinking", "request_field"} <= set(one) for one in writing
    )


@pytest.fixture
def thinker(tiny, tmp_path):
    """Its template prints the date, and opens the reasoning unless that is switched off."""
    folder = shutil.copytree(tiny("llama")[3:], tmp_path / "thinker")
    (folder / "chat_template.jinja").write_text(
        "{{ strftime_now('%d %b %Y') }} {{ messages[0].content }}"
        "{% if enable_thinking is not false %}<think>\n{% endif %}"
    )
    return f"hf:{folder}"


def test_a_local_template_can_open_the_reasoning(thinker, monkeypatch):
    requests, read = [Request("rain", Decoding(max_new_tokens=3, min_new_tokens=3))], []
    plain = Loaded.plain_ids
    monkeypatch.setattr(Loaded, "plain_ids", lambda model, text: read.append(text) or plain(model, text))
    (spent,) = open_backend(thinker, "generate").run("generate", requests, Share())
    assert (spent.result["status"], spent.lasting) == ("failed", False) and spent.result["reasoning"]
    assert ask(thinker, "generate", requests, thinking="off")[0]["status"] == "ok"
    assert read == ["01 Jan 2025 rain<think>\n", "01 Jan 2025 rain"]
    monkeypatch.setattr(generation, "decoded", lambda *_: "hm</think> Oslo")
    (answer,) = ask(thinker, "generate", requests)
    assert (answer["text"], answer["reasoning"]) == ("Oslo", "hm")


@pytest.mark.parametrize("options", [{"thinking": "high"}, {"thinking": "on"}, {"request_field": "stop=x"}])
def test_a_local_model_refuses_what_it_would_ignore(tiny, options):
    with pytest.raises(InputError, match=r"--thinking|--request-field"):
        open_backend(tiny("llama"), "generate", ModelOptions(**options))
