"""What each kind of server is sent, and what is refused because it would not be applied."""

import threading
import time

import pytest

from ravenry.models.api import discovery
from ravenry.models.api.discovery import is_named
from ravenry.models.api.servers import SERVERS
from ravenry.models.config import Decoding, ModelOptions
from ravenry.models.interface import Continuation, Request
from ravenry.models.model import Model
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.models.echoing import echoes
from tests.models.scripted import Reply, fails, says
from tests.models.test_api import answers, backend
from tests.models.test_scoring import close, logprobs

SAMPLED = Request("p", Decoding(temperature=0.7))
TOP_K = Request("p", Decoding(top_k=4))
OLLAMA, TGI = {"id": "m:latest", "owned_by": "library"}, {"id": "m", "owned_by": "m"}
LLAMA = {"id": "m-Q4_K_M.gguf", "owned_by": "llamacpp", "meta": {"n_params": 135}}


def signed(**fields):
    return lambda call: Reply(says("yes").body | fields)


@pytest.fixture
def hosted(monkeypatch):
    """Have the scripted server taken for a hosted service."""
    by_name = {server.name: server for server in SERVERS}
    return lambda name: monkeypatch.setattr(discovery, "server_at", lambda host: by_name[name])


@pytest.mark.parametrize(
    ("asked", "served", "is_same"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "/models/smollm2-135m-instruct-q8_0.gguf", True),
        ("Qwen3-8B", "unsloth/Qwen3-8B-GGUF:UD-Q4_K_XL", True),
        ("big", "big-F16-00001-of-00003.gguf", True),
        ("SmolLM2-135M", "SmolLM2-135M-Instruct.gguf", False),
        ("m-Q8_0", "m-Q4_K_M.gguf", False),
    ],
)
def test_a_name_may_leave_out_only_the_packaging(asked, served, is_same):
    assert is_named(asked, served) == is_same


def test_a_server_that_ignores_the_name_must_have_loaded_that_model(server):
    server.models = [LLAMA | {"id": "tiny.gguf"}]
    with pytest.raises(InputError, match=r"serves tiny\.gguf, and not m"):
        backend(server)
    server.models, server.default = [{"id": "tiny"}], signed(model="tiny")
    with pytest.raises(InputError, match="serves tiny, and not m"):
        answers(server, "p")
    server.models, server.default = [LLAMA], signed(model="swapped-meanwhile.gguf")
    with pytest.raises(InputError, match="serves swapped-meanwhile"):
        answers(server, "p")


def test_other_weights_under_the_same_name_have_another_key(server):
    cards = [LLAMA, LLAMA | {"meta": {"n_params": 70}}, {"id": "m", "root": "a"}, {"id": "m", "root": "b"}]
    cards += [OLLAMA | {"created": 1}, OLLAMA | {"created": 2}]
    identities = set()
    for server.models in ([card] for card in cards):
        identities.add(str(backend(server).identity))
    assert len(identities) == len(cards)


@pytest.mark.parametrize(("answerer", "warnings"), [("m-2026-01-01", 0), ("tiny", 1)])
def test_the_model_that_answered_is_recorded(server, answerer, warnings):
    server.default, run = signed(model=answerer), Run("test", ModelOptions())
    Model(backend(server), Session(), run).generate([Request("p")])
    assert run.inputs["models"]["openai:m"]["answered_by"] == [answerer] and len(run.warnings) == warnings


def test_neutral_values_go_only_where_they_are_needed(server):
    for server.models in ([TGI], [], [LLAMA]):
        answers(server, SAMPLED)
    tgi, unknown, llama = (call.body for call in server.calls)
    assert set(tgi) == {"model", "messages", "max_tokens", "temperature", "seed"}
    assert "presence_penalty" not in unknown and unknown["top_k"] == -1
    assert llama["presence_penalty"] == 0 and llama["samplers"].index("temperature") < llama["samplers"].index("top_p")


@pytest.mark.parametrize(("card", "fingerprint"), [(OLLAMA, "fp_ollama"), (TGI, "3.3.6-sha-efb94e0")])
def test_top_k_is_refused_where_it_is_ignored_also_behind_a_proxy(server, card, fingerprint):
    server.default = signed(system_fingerprint=fingerprint)
    with pytest.raises(InputError, match="does not apply top-k"):
        answers(server, TOP_K)
    server.models = [card]
    with pytest.raises(InputError, match="does not apply top-k"):
        backend(server).check_request(TOP_K)


def test_ollama_continues_no_text_and_its_own_cut_is_recorded(server):
    server.models = [OLLAMA]
    with pytest.raises(InputError, match="cannot follow --no-chat"):
        backend(server, chat=False)
    assert answers(server, SAMPLED)[0].refused_fields == ["min_p", "repeat_penalty", "top_k"]


def test_llama_cpp_gets_the_effort_through_a_template_that_reads_it(server):
    server.models, server.properties = [LLAMA], {"chat_template": "Reasoning: {{ reasoning_effort }}"}
    answers(server, "p", thinking="high")
    sent = server.calls[0].body
    assert sent["chat_template_kwargs"] == {"reasoning_effort": "high"} and "reasoning_effort" not in sent
    with pytest.raises(InputError, match="no way to apply --thinking on"):
        backend(server, thinking="on")


def test_a_sample_that_is_not_text_is_drawn_again_with_another_seed(server):
    broken = fails(500, "Failed to parse input at pos 0: the model 'm' was not found \ufffd")
    server.script["p"] = [broken, broken]
    (answer,) = answers(server, SAMPLED, retries=0)
    assert (answer.status, answer.redraws, len({call.body["seed"] for call in server.calls})) == ("ok", 2, 3)
    server.default = lambda call: broken
    assert {answer.status for answer in answers(server, *map(str, range(30)))} == {"failed"}


def test_fewer_requests_go_at_once_when_they_outgrow_a_shared_context(server):
    room = threading.Lock()

    def one_at_a_time(call):
        if not room.acquire(blocking=False):
            return fails(500, "Context size has been exceeded.")
        time.sleep(0.05)
        room.release()
        return says("yes")

    server.default = one_at_a_time
    assert {answer.status for answer in answers(server, *"abcdefgh", retries=1)} == {"ok"}


@pytest.mark.parametrize(
    "reply",
    [
        says(None, "content_filter: RECITATION"),
        Reply({"choices": [{"finish_reason": "content_filter: RECITATION", "index": 0}]}),
        fails(400, "Output blocked by content filtering policy", "invalid_request_error"),
    ],
)
def test_what_a_filter_stops_is_blocked(server, reply):
    server.default = lambda call: reply
    assert [(answer.status, answer.text) for answer in answers(server, "p")] == [("blocked", None)]


@pytest.mark.parametrize(
    ("field", "body"),
    [
        ("top_p", {"code": "Client specified an invalid argument", "error": "Argument not supported: topP"}),
        ("min_p", [{"error": {"code": 400, "message": "Invalid payload. " * 30 + 'Unknown name "min_p".'}}]),
        ("top_p", {"error": {"message": "`temperature` and `top_p` cannot both be specified for this model."}}),
    ],
)
def test_a_refused_field_is_dropped_however_the_server_words_that(server, field, body):
    server.default = lambda call: Reply(body, 400) if field in call.body else says("yes")
    assert answers(server, SAMPLED)[0].refused_fields == [field] and server.calls[-1].body["temperature"] == 0.7


def test_claude_gets_either_a_temperature_or_top_p(server, hosted):
    hosted("Anthropic")
    answers(server, SAMPLED, Request("p", Decoding(top_p=0.9)), concurrency=1)
    assert [call.body.keys() & {"temperature", "top_p"} for call in server.calls] == [{"temperature"}, {"top_p"}]
    with pytest.raises(InputError, match="no --temperature above 1"):
        backend(server).check_request(Request("p", Decoding(temperature=1.5)))


def test_a_chat_always_has_a_limit(server, hosted):
    hosted("OpenAI")
    answers(server, Request("p", Decoding(max_new_tokens=None)))
    assert server.calls[0].body["max_completion_tokens"] == 4096


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_server_that_must_write_a_token_can_score(server, tiny, is_listed):
    name, echo = tiny("llama"), echoes(tiny("llama"))

    def sglang(call):
        if not call.body["max_tokens"]:
            return fails(400, "max_tokens must be positive")
        reply = echo(call)
        reply.body["choices"][0]["logprobs"]["token_logprobs"].append(-1.0)
        return reply

    server.default, server.models = sglang, [{"id": name[3:], "owned_by": "sglang"}] * is_listed
    items = [Continuation("a", " raven answers")]
    assert logprobs(f"openai:{name[3:]}", items) == list(map(close, logprobs(name, items)))
    assert [call.body["max_tokens"] for call in server.calls].count(0) == (not is_listed)
