"""Settings that choose a model, say how it runs, and say how it decodes.

`--thinking on` and `off` reach the chat template as `enable_thinking` and `thinking`, and an effort is sent as
`reasoning_effort`. If a model reasons in spite of `off`, the run is refused. Of the request fields, a local model takes
only `chat_template_kwargs`. With `--no-chat`, a system message goes before the prompt.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from ravenry.runtime.config import ModelOrFolder, Repeated, Settings, load_settings, one_or_many, option

MODEL_PACKAGES = ("torch", "transformers", "openai")
"""A run that uses a model records their versions."""

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
MODEL = re.compile(r"(?:(?!hf:|openai:)(?P<name>.+?)=)?(?P<back_end>hf|openai):(?P<source>.+)")
TEMPLATE_FIELD = "chat_template_kwargs"
"""The request field whose values go to the chat template."""
_OWN_FIELDS = ("model", "messages", "prompt", "n", "stream", "echo", "max_tokens", "max_completion_tokens")
_LABELLED_FIELDS = ("temperature", "top_k", "top_p")


def is_openai_address(url: str) -> bool:
    """Whether OpenAI's variables in the environment are meant for this server."""
    return url in (OPENAI_URL, os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))


def _with_back_end(name: str) -> str:
    if not re.fullmatch(r"(hf|openai):.+", name):
        raise ValueError("must be hf:NAME_OR_FOLDER or openai:NAME")
    return name


def _named_models(models: list[str]) -> list[str]:
    if not all(map(MODEL.fullmatch, models)):
        raise ValueError("must be hf:NAME_OR_FOLDER, or openai:NAME on a server that can score")
    return models


def _as_switch(value: Any) -> Any:
    """YAML reads `on` and `off` as truth values."""
    return ("off", "on")[value] if isinstance(value, bool) else value


def _as_items(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [f"{name}={json.dumps(item)}" for name, item in value.items()]
    return one_or_many(value)


def _field_of(item: str) -> tuple[str, Any]:
    name, equals, text = item.partition("=")
    if not (name and equals):
        raise ValueError("each item must be NAME=VALUE")
    try:
        return name, json.loads(text)
    except ValueError:
        if text.lstrip().startswith(("{", "[")):
            raise ValueError(f"the value of {name} is not valid JSON") from None
        return name, text


ModelName = Annotated[ModelOrFolder, AfterValidator(_with_back_end)]
ScoringModels = Annotated[Repeated, AfterValidator(_named_models)]
"""Each is `[NAME=]MODEL`."""
Thinking = Annotated[Literal["off", "on", "minimal", "low", "medium", "high"], BeforeValidator(_as_switch)]


class LocalOptions(Settings):
    """How a Hugging Face model runs."""

    revision: str | None = option(None, "The model's branch, tag or commit on the hub. Default: main.", metavar="NAME")
    precision: Literal["auto", "float32", "bfloat16", "float16"] = option(
        "auto", "The number type of the weights. auto is float32, or half precision for a large model on a GPU."
    )
    device: str = option(
        "auto", "auto (a GPU if the task has one, or else the CPU), cpu, cuda[:N] or mps.", metavar="NAME"
    )
    batch_size: int = option(64, "The most texts per batch. It halves when memory runs out.", ge=1)
    partitions: int | None = option(
        None, "How many tasks share the work. Default: enough for all cores; 1 for an API.", ge=1
    )

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
            raise ValueError("must be auto, cpu, cuda, cuda:N or mps")
        return device


class ServerOptions(LocalOptions):
    """How a model of either back end is reached."""

    base_url: str | None = option(None, "The address of an OpenAI-compatible server, with its /v1.", metavar="URL")
    api_key_env: str | None = option(
        None, "The environment variable that holds the key. Default: OPENAI_API_KEY, for OpenAI alone.", metavar="NAME"
    )
    concurrency: int = option(8, "The most API requests in flight, over all tasks.", ge=1, le=4096)
    requests_per_minute: float | None = option(
        None, "The most API requests per minute, over all tasks and with retries.", gt=0, allow_inf_nan=False
    )
    retries: int = option(5, "How often to repeat an API request that failed for a passing reason.", ge=0)
    timeout: float = option(300, "Seconds to wait for an API's answer.", gt=0, allow_inf_nan=False)
    reuse_answers: bool = option(False, "Reuse what an API answered in the last run, even if that run was finished.")

    def key_variable(self, url: str) -> str | None:
        """The variable whose key may go to this server, if there is one."""
        if self.api_key_env is not None:
            return self.api_key_env
        return DEFAULT_KEY_VARIABLE if is_openai_address(url) else None


class ScoringOptions(ServerOptions):
    """How a model of either back end scores."""

    served_tokenizer: ModelOrFolder | None = option(
        None, "A served model's tokenizer, as hf:NAME_OR_FOLDER. Default: found by the model's name.", metavar="NAME"
    )


class ChatOptions(ServerOptions):
    """How a model of either back end is asked for text."""

    chat: bool | None = option(
        None, "Send prompts as chat messages. Default: yes for an API, and for a model with a chat template."
    )
    thinking: Thinking | None = option(None, "Switch reasoning off or on, or set its effort. Default: the model's own.")
    request_field: Annotated[list[str], BeforeValidator(_as_items)] = option(
        [],
        "One more field for each API request, as JSON or text. null leaves one out. May repeat.",
        metavar="NAME=VALUE",
    )

    @field_validator("request_field")
    @classmethod
    def _free_fields(cls, items: list[str]) -> list[str]:
        for name, value in map(_field_of, items):
            if name in _OWN_FIELDS or (name in _LABELLED_FIELDS and value is not None):
                raise ValueError(f"{name} is set by ravenry or by a flag of its own")
            if name == TEMPLATE_FIELD and not isinstance(value, dict):
                raise ValueError(f"{name} must be a JSON object")
        return items

    @property
    def fields(self) -> dict[str, Any]:
        return dict(map(_field_of, self.request_field))

    @property
    def thinking_values(self) -> dict[str, Any]:
        """What chat templates call `thinking`. A template reads the name that it knows."""
        if self.thinking is None:
            return {}
        if self.thinking in ("on", "off"):
            return dict.fromkeys(("enable_thinking", "thinking"), self.thinking == "on")
        return {"reasoning_effort": self.thinking}

    def thinking_is_read_by(self, template: str) -> bool:
        return any(re.search(rf"\b{name}\b", template) for name in self.thinking_values)

    @property
    def template_values(self) -> dict[str, Any]:
        return self.thinking_values | self.fields.get(TEMPLATE_FIELD, {})

    @property
    def extras(self) -> dict[str, Any]:
        """The settings that change a model's text, where they are set."""
        return {name: value for name, value in (("thinking", self.thinking), ("fields", self.fields)) if value}


class ModelOptions(ChatOptions, ScoringOptions):
    """All that a back end can be told."""


class DecodingOptions(ChatOptions):
    """The decoding flags of every command that has a model write. A command may give them other defaults."""

    max_new_tokens: int | None = option(None, "The longest answer, its reasoning included.", ge=1)
    temperature: float | None = option(None, "Sample at this temperature. Default: greedy.", ge=0, allow_inf_nan=False)
    top_k: int | None = option(None, "Sample among this many tokens. 0 is no limit.", ge=0)
    top_p: float | None = option(None, "Sample from the likeliest tokens that hold this share.", gt=0, le=1)

    def as_decoding(self) -> Decoding:
        values = self.model_dump(include={"max_new_tokens", "temperature", "top_p"})
        return load_settings(Decoding, values | {"top_k": self.top_k or None})


class Decoding(Settings):
    """How tokens are chosen: by sampling if `temperature`, `top_k` or `top_p` is set, or else greedily or by beams.

    The temperature applies first, then top-k, then top-p. A temperature of 0 is greedy.
    """

    max_new_tokens: int | None = Field(default=100, ge=1)
    """None is as many as fit the window: up to 4,096 from a server, and 8,192 from a local model."""
    min_new_tokens: int = Field(default=0, ge=0)
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    top_k: int | None = Field(default=None, ge=1)
    top_p: float | None = Field(default=None, gt=0, le=1)
    beams: int = Field(default=1, ge=1)

    @model_validator(mode="after")
    def _consistent(self) -> Decoding:
        if self.beams > 1 and self.samples:
            raise ValueError(
                "Beam search does not sample, so --beams cannot go with --top-k, --top-p or --temperature. "
                "To compare them, give each its own --decoding."
            )
        if self.max_new_tokens is not None and self.min_new_tokens > self.max_new_tokens:
            raise ValueError(f"--min-new-tokens is more than --max-new-tokens, which is {self.max_new_tokens}.")
        return self

    @property
    def samples(self) -> bool:
        return self.temperature != 0 and (self.temperature, self.top_k, self.top_p) != (None, None, None)

    @property
    def label(self) -> str:
        """A short name, such as `greedy` or `top-k=40,temperature=0.7`."""
        values = {"top-k": self.top_k, "top-p": self.top_p, "temperature": self.temperature}
        named = [f"{name}={value:.15g}" for name, value in values.items() if value is not None]
        return ",".join([f"beams={self.beams}"] * (self.beams > 1) + named) or "greedy"
