"""Settings that choose a model, say how it runs, and say how it decodes."""

from __future__ import annotations

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator, model_validator

from ravenry.runtime.config import ModelOrFolder, Settings, option

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"


def _with_back_end(name: str) -> str:
    if not re.fullmatch(r"(hf|openai):.+", name):
        raise ValueError("must be hf:NAME_OR_FOLDER or openai:NAME")
    return name


ModelName = Annotated[ModelOrFolder, AfterValidator(_with_back_end)]


class LocalOptions(Settings):
    """How a Hugging Face model runs."""

    revision: str | None = option(None, "The model's branch, tag or commit on the hub. Default: main.", metavar="NAME")
    precision: Literal["float32", "bfloat16", "float16"] = option("float32", "The number type of the weights.")
    device: str = option(
        "auto", "auto (the task's GPU if Spark assigns one, or else the CPU), cpu, cuda[:N] or mps.", metavar="NAME"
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


class ModelOptions(LocalOptions):
    """How a model of either back end runs."""

    chat: bool | None = option(
        None, "Send prompts as chat messages. Default: yes for an API, and for a model with a chat template."
    )
    base_url: str | None = option(None, "The address of an OpenAI-compatible server, with its /v1.", metavar="URL")
    api_key_env: str = option(DEFAULT_KEY_VARIABLE, "The environment variable that holds the API key.", metavar="NAME")
    concurrency: int = option(8, "The most API requests in flight, over all tasks.", ge=1, le=4096)
    requests_per_minute: float | None = option(
        None, "The most API requests per minute, over all tasks and with retries.", gt=0, allow_inf_nan=False
    )
    retries: int = option(5, "How often to repeat an API request that failed for a passing reason.", ge=0)
    timeout: float = option(300, "Seconds to wait for an API's answer.", gt=0, allow_inf_nan=False)


class Decoding(Settings):
    """How tokens are chosen: by sampling if `temperature`, `top_k` or `top_p` is set, or else greedily or by beams.

    The temperature applies first, then top-k, then top-p. A temperature of 0 is greedy.
    """

    max_new_tokens: int | None = Field(default=100, ge=1)
    """None sets no limit but the model's own: the server's, or a local model's window."""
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
