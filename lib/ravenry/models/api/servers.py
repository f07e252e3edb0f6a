"""How OpenAI-compatible servers differ. All that ravenry knows about a particular one is here, as data.

A setting that a server would pass over or change is refused:

- OpenAI and xAI refuse `--top-k`, and Gemini `--no-chat` too. They are sent `--thinking` as an effort.
- Anthropic refuses `--top-k`, `--no-chat`, a temperature above 1, and `--thinking` other than `off`.
- llama.cpp refuses a model with no chat template unless `--no-chat` or `--chat` is given, and a `--thinking` that the
  template does not read. It is told to apply the temperature before top-p, as the others do.
- Ollama refuses `--top-k` and `--no-chat`. Its own top-k and repetition penalty apply, so set them in the Modelfile.
- TGI refuses `--top-k`, and `--thinking` other than `off`.

A hosted service is known by its address, and a program by its list of models. Behind a proxy that hides the list, only
Ollama and TGI are recognised. Aleph Alpha works through the `/chat/completions` of a PhariaInference host, and not
through its own `/complete`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

BROKEN_SAMPLE = re.compile(r"^Failed to parse input at pos|(invalid|incomplete) UTF-8")
"""llama.cpp's status 500 for a sample whose bytes are not text."""
FULL_CONTEXT = re.compile(r"^Context size has been exceeded|KV cache is full")
"""Its status 500 when the requests in flight together outgrow the context that they share."""
FILTER_ERROR = re.compile(r"content_filter|content_policy|invalid_prompt|blocked by content filter", re.IGNORECASE)
FILTER_REASON = re.compile(r"content_filter|recitation|safety|blocklist|prohibited_content|refusal", re.IGNORECASE)
"""Finish reasons that mean a filter. Gemini's is `content_filter: RECITATION`."""
NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
FALLBACK_TEMPLATE = re.compile(
    r"\{%- for message in messages -%\}\s*\{\{- '<\|im_start\|>' \+ message\.role \+[^%]*"
    r"\{%- endfor -%\}\s*\{%- if add_generation_prompt -%\}[^%]*\{%- endif -%\}\s*"
)
"""The ChatML in which llama.cpp wraps the prompts of a model that has no chat template."""


@dataclass(frozen=True)
class Server:
    name: str
    host: str | None = None
    """A hosted service is known by this."""
    owner: str | None = None
    """A program is known by this `owned_by` in its list of models. `{id}` stands for the model's own name."""
    fingerprint: str | None = None
    """Behind a proxy, it is known by this pattern in a reply's `system_fingerprint`."""
    neutral: Mapping[str, Any] = field(default_factory=dict)
    """Values that switch off what it would fill in from its own defaults, or from the model's files."""
    neutral_in_sampling: Mapping[str, Any] = field(default_factory=dict)
    lacks: tuple[str, ...] = ()
    """Fields that it refuses, passes over, or takes for something else."""
    thinking: Literal["effort", "template", "both", "none"] = "both"
    """Whether `--thinking` goes to `reasoning_effort` or to the chat template. With `both`, on and off go there."""
    chat_limit: str = "max_tokens"
    """The field that limits a chat's reply."""
    continues_text: bool = True
    """Whether it has a completions route that leaves the prompt as it is."""
    ignores_name: bool = False
    """Whether it answers with the model that it has loaded, whichever is asked for."""
    dates_weights: bool = False
    """Whether `created` in its list of models is when the weights last changed."""
    properties: str | None = None
    """The route, beside `/v1`, that gives the model's file, chat template and start token."""
    highest_temperature: float = float("inf")
    """It silently lowers any above this."""
    least_new_tokens: int = 0
    reserved_tokens: int = 1
    """How many places of the model's window a prompt may not fill."""


_NO_CUT = {"temperature": 1.0, "top_p": 1, "top_k": -1, "min_p": 0}
_LLAMA_SAMPLERS = ["penalties", "dry", "temperature", "top_n_sigma", "top_k", "typ_p", "top_p", "min_p", "xtc"]
"""By default llama.cpp applies the temperature last, so that top-p cuts another distribution than elsewhere."""

UNKNOWN = Server("the server", neutral={"repetition_penalty": 1, "repeat_penalty": 1}, neutral_in_sampling=_NO_CUT)
"""It may be vLLM or llama.cpp behind a proxy, so it gets those neutral values that no known server misreads."""
OPENAI = Server(
    "OpenAI", host="api.openai.com", lacks=("top_k",), thinking="effort", chat_limit="max_completion_tokens"
)
SERVERS = (
    OPENAI,
    Server(
        "Anthropic",
        host="api.anthropic.com",
        lacks=("top_k",),
        thinking="none",
        continues_text=False,
        highest_temperature=1,
    ),
    Server(
        "Gemini",
        host="generativelanguage.googleapis.com",
        neutral_in_sampling={"temperature": 1.0, "top_p": 1, "top_k": -1},
        lacks=("top_k",),
        thinking="effort",
        continues_text=False,
    ),
    Server(
        "xAI",
        host="api.x.ai",
        neutral_in_sampling={"temperature": 1.0, "top_p": 1},
        lacks=("top_k",),
        thinking="effort",
    ),
    Server("vLLM", owner="vllm", neutral={"repetition_penalty": 1}, neutral_in_sampling=_NO_CUT),
    Server(
        "SGLang",
        owner="sglang",
        neutral={"repetition_penalty": 1},
        neutral_in_sampling=_NO_CUT,
        ignores_name=True,
        least_new_tokens=1,
        reserved_tokens=8,
    ),
    Server(
        "llama.cpp",
        owner="llamacpp",
        neutral={"repeat_penalty": 1, "frequency_penalty": 0, "presence_penalty": 0, "dry_multiplier": 0},
        neutral_in_sampling=_NO_CUT
        | {"typical_p": 1, "top_n_sigma": -1, "xtc_probability": 0, "dynatemp_range": 0, "mirostat": 0}
        | {"samplers": _LLAMA_SAMPLERS},
        lacks=("reasoning_effort", "repetition_penalty"),
        thinking="template",
        ignores_name=True,
        properties="props",
    ),
    Server(
        "Ollama",
        owner="library",
        fingerprint="fp_ollama",
        dates_weights=True,
        neutral={"repeat_penalty": 1},
        neutral_in_sampling=_NO_CUT,
        lacks=("top_k", "min_p", "repeat_penalty", "repetition_penalty"),
        thinking="effort",
        continues_text=False,
    ),
    # It adds 2 to a presence penalty and takes that for the repetition penalty, and it refuses a top-p of 1.
    Server(
        "TGI",
        owner="{id}",
        fingerprint=r"\d+\.\d+\.\d+\S*-(native|sha-\w+)",
        lacks=("top_k", "min_p", "presence_penalty"),
        thinking="none",
        ignores_name=True,
    ),
)


def server_at(host: str | None) -> Server | None:
    return next((server for server in SERVERS if server.host and server.host == host), None)


def server_listing(card: Mapping[str, Any]) -> Server:
    """The server that describes a model in this way."""
    owners = {server.owner.format(id=card["id"]): server for server in SERVERS if server.owner}
    return owners.get(str(card.get("owned_by")), UNKNOWN)


def server_signing(fingerprint: str) -> Server:
    signed = (server for server in SERVERS if server.fingerprint and re.fullmatch(server.fingerprint, fingerprint))
    return next(signed, UNKNOWN)
