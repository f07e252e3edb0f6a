"""The API back end, over HTTP."""

import pickle
import threading
from email.utils import formatdate

import pytest

from ravenry.models.api import calls, endpoint, pacing
from ravenry.models.config import Decoding, ModelOptions
from ravenry.models.interface import Answer, Request
from ravenry.models.model import open_backend
from ravenry.runtime.devices import Share
from ravenry.runtime.errors import InputError, RavenryError
from tests.models.scripted import Reply, fails, says

KEY = "sk-test-0123456789"
NO_PENALTIES = {"repetition_penalty": 1, "repeat_penalty": 1}


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(pacing, "_FIRST_BACKOFF", 0.001)


def backend(server, **options):
    return open_backend("openai:m", "generate", ModelOptions(base_url=server.url, **options))


def answers(server, *prompts, share=None, **options):
    requests = [Request(prompt) if isinstance(prompt, str) else prompt for prompt in prompts]
    return [
        Answer(**one.result) for one in sorted(backend(server, **options).run("generate", requests, share or Share()))
    ]


def test_chat_and_completion_requests(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    request = Request("hi", Decoding(max_new_tokens=7, top_k=4, top_p=0.5), "be brief")
    assert answers(server, request) == [Answer("ok", "re hi", "stop", 3)]
    assert answers(server, "hi", chat=False)[0].text == "re hi"
    chat, completion = server.calls
    assert (chat.path, chat.authorization, completion.path) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "/v1/completions",
    )
    assert chat.body == {
        "model": "m",
        "messages": [{"role": "system", "content": "be brief"}, {"role": "user", "content": "hi"}],
        "max_tokens": 7,
        "temperature": 1,
        "top_k": 4,
        "top_p": 0.5,
        "min_p": 0,
        **NO_PENALTIES,
        "seed": request.stream % 2**31,
    }
    assert completion.body["temperature"] == 0 and "top_k" not in completion.body


@pytest.mark.parametrize(
    ("reply", "status", "text", "tries"),
    [
        (says(""), "empty", "", 1),
        (says(None, "length"), "failed", None, 1),
        (says(None, refusal="I will not"), "refused", None, 1),
        (says("half an ans", "content_filter"), "blocked", "half an ans", 1),
        (fails(400, code="content_filter"), "blocked", None, 1),
        (fails(400, "This model's maximum context length is 8 tokens"), "failed", None, 1),
        (fails(500), "failed", None, 3),
        (Reply(b"<html>"), "failed", None, 3),
        (Reply({"choices": []}), "failed", None, 3),
        (says(7), "failed", None, 3),
        (says([{"type": "reasoning"}, {"type": "text", "text": "yes"}]), "ok", "yes", 1),
        (says("a\ud83d"), "ok", "a\ufffd", 1),
    ],
)
def test_refusal_failure_and_empty_answer_stay_distinct(server, reply, status, text, tries):
    server.default = lambda call: reply
    (finished,) = backend(server, retries=2).run("generate", [Request("p")], Share())
    assert (finished.result["status"], finished.result["text"], len(server.calls)) == (status, text, tries)
    assert finished.lasting == (status != "failed")


def test_passing_failures_and_time_outs_are_retried(server):
    server.script["p"] = [fails(408), fails(409), fails(429), fails(500), fails(503), says("late", delay=3)]
    assert answers(server, "p", retries=9, timeout=1)[0].text == "re p"
    assert len(server.calls) >= 7


def test_retry_after_holds_back_the_retry(server):
    server.script["p"] = [fails(429, headers=[("Retry-After", "1")])]
    assert answers(server, "p")[0].status == "ok"
    assert server.calls[1].time - server.calls[0].time >= 1


def test_every_way_of_asking_for_a_pause(monkeypatch):
    monkeypatch.setattr(pacing.time, "time", lambda: 1000)
    assert pacing.asked_pause({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert pacing.asked_pause({"retry-after-ms": "nan", "retry-after": "9"}) == 9
    assert pacing.asked_pause({"retry-after": formatdate(1030, usegmt=True)}) == 30
    assert pacing.asked_pause({"retry-after": "soon"}) is pacing.asked_pause({}) is None


def test_tasks_divide_the_rate_limit_and_retries_count(server, monkeypatch):
    turns, wait = [], pacing.Pacer.wait
    monkeypatch.setattr(pacing.Pacer, "wait", lambda self, delay: turns.append(self._interval) or wait(self, delay))
    server.script["a"] = [fails(500)]
    answers(server, *"abc", requests_per_minute=6000, share=Share(tasks=2))
    assert turns == [0.02] * 4


def test_the_pacer_spaces_turns_and_a_pause_holds_them_all(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(pacing.time, "monotonic", lambda: clock[0])
    pacer, turns = pacing.Pacer(2), []
    monkeypatch.setattr(pacer._stopped, "wait", lambda seconds: clock.__setitem__(0, clock[0] + seconds))
    for pause in (0, 0, 7, 0):
        pacer.pause(pause)
        pacer.wait()
        turns.append(clock[0])
    assert turns == [0, 2, 9, 11]


def test_requests_are_concurrent(server):
    together = threading.Barrier(4, timeout=20)
    server.default = lambda call: says(str(together.wait()))
    assert {answer.text for answer in answers(server, *"abcd", concurrency=4, retries=0)} == set("0123")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (fails(429, code="insufficient_quota"), "quota at .* is used up"),
        (
            fails(401, f"Incorrect API key {KEY}"),
            r"refused the key in OPENAI_API_KEY \(HTTP 401: Incorrect API key \*\*\*",
        ),
        (fails(404), "does not serve the model m"),
        (fails(400, "Server is pinned to 'n'; requested 'm'"), "does not serve the model m"),
        (fails(400, "The model `m` does not exist"), "does not serve the model m"),
        (fails(400, "Unsupported value: 'temperature'"), "refused greedy decoding"),
        (fails(400, "You must provide a chat template if the tokenizer does not define one"), "needs --no-chat"),
        (fails(429, headers=[("Retry-After", "86400")]), "asks for a pause of 86,400 s"),
    ],
)
def test_a_lasting_fault_stops_the_run_and_keeps_what_was_answered(server, monkeypatch, reply, message):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script["b"], finished = [reply], []
    with pytest.raises(RavenryError, match=message):
        finished.extend(backend(server, concurrency=1).run("generate", [Request(prompt) for prompt in "abc"], Share()))
    assert [one.position for one in finished] == [0] and server.prompts == ["a", "b"]


def test_a_server_that_is_down_stops_the_run(server):
    server.default = lambda call: fails(503)
    with pytest.raises(RavenryError, match="requests in a row"):
        answers(server, *map(str, range(200)), retries=0, concurrency=1)
    assert len(server.calls) == calls._OUTAGE
    server.close()
    with pytest.raises(InputError, match="Cannot reach"):
        answers(server, "p")


def test_only_a_setting_that_was_sent_is_blamed(server):
    server.default = lambda call: fails(400, "Bad top_k")
    assert answers(server, "p")[0].status == "failed"
    with pytest.raises(InputError, match="refused the value of --top-k"):
        answers(server, Request("p", Decoding(top_k=4)))


def test_parameters_that_the_server_dislikes_are_changed(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "e")  # a placeholder, which is also part of the words that matter
    server.script["a"] = [fails(400, "Use 'max_completion_tokens' instead"), fails(422, "Unknown field: seed")]
    assert [answer.status for answer in answers(server, "a", "b", concurrency=1, retries=0)] == ["ok", "ok"]
    assert set(server.calls[-1].body) == {"model", "messages", "max_completion_tokens", "temperature", *NO_PENALTIES}


def test_mistakes_are_reported_without_a_request(server, monkeypatch):
    with pytest.raises(InputError, match="can only generate text"):
        open_backend("openai:m", "classify", ModelOptions(base_url=server.url))
    with pytest.raises(InputError, match="has no --beams"):
        backend(server).check_request(Request("p", Decoding(beams=2)))
    with pytest.raises(InputError, match="environment variable OTHER_KEY"):
        backend(server, api_key_env="OTHER_KEY")
    for options in ({"base_url": server.url.replace("//", f"//me:{KEY}@")}, {"base_url": KEY}, {"api_key_env": KEY}):
        with pytest.raises(InputError) as refusal:
            open_backend("openai:m", "generate", ModelOptions(**options))
        assert KEY not in str(refusal.value)
    monkeypatch.setattr(endpoint, "OPENAI_URL", server.url)
    with pytest.raises(InputError, match="environment variable OPENAI_API_KEY"):
        backend(server)
    assert not server.calls


def test_a_key_is_not_sent_across_a_cluster(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    opened = backend(server)
    shipped = opened.for_executors(local=False)
    assert KEY not in repr(opened) and KEY.encode() not in pickle.dumps(shipped)
    list(shipped.run("generate", [Request("p")], Share()))
    assert server.calls[0].authorization == f"Bearer {KEY}"
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InputError, match="The executors have no OPENAI_API_KEY"):
        list(shipped.run("generate", [Request("p")], Share()))
