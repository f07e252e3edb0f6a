"""A model behind an OpenAI-compatible API: where it is, and which key opens it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from ravenry.models.config import DEFAULT_KEY_VARIABLE, OPENAI_URL, ModelOptions
from ravenry.models.interface import Method, Request
from ravenry.runtime.devices import Share
from ravenry.runtime.errors import InputError, require
from ravenry.runtime.waves import Finished, Spread

_ROUNDS_PER_WAVE = 4


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    options: ModelOptions
    key: str | None = field(repr=False)
    """Empty if there is none. None on the way to another machine, which has to find it in its own environment."""
    probes = True
    preload = ("ravenry.models.api.calls",)

    @classmethod
    def open(cls, model: str, method: Method, options: ModelOptions) -> Endpoint:
        if method != "generate":
            raise InputError(f"openai:{model} is behind an API, so it can only generate text. Choose an hf: model.")
        require("openai", "api", "A model behind an API")
        url = _checked_url(options.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
        variable = options.api_key_env
        if not re.fullmatch(r"[A-Za-z_]\w*", variable):
            raise InputError("--api-key-env takes the name of an environment variable, not the key itself.")
        key = _key_in(variable)
        if not key and (url == OPENAI_URL or variable != DEFAULT_KEY_VARIABLE):
            raise InputError(f"openai:{model} needs an API key. Put it in the environment variable {variable}.")
        return cls(model, url, options, key)

    @property
    def chat(self) -> bool:
        return self.options.chat is not False

    @property
    def identity(self) -> dict[str, Any]:
        return {"name": f"openai:{self.model}", "url": self.url, "chat": self.chat}

    @property
    def spread(self) -> Spread:
        """Waiting takes no CPU, so one task is enough, and then all requests heed the same pause."""
        tasks = min(self.options.partitions or 1, self.options.concurrency)
        return Spread(tasks, _ROUNDS_PER_WAVE * self.options.concurrency // tasks)

    def check_request(self, request: Request) -> None:
        for flag, used in (
            ("--beams", request.decoding.beams > 1),
            ("--min-new-tokens", request.decoding.min_new_tokens),
        ):
            if used:
                raise InputError(f"openai:{self.model} is behind an API, which has no {flag}. Choose an hf: model.")

    def for_executors(self, local: bool) -> Endpoint:
        return self if local or not self.key else replace(self, key=None)

    def run(self, method: Method, items: list[Any], share: Share) -> Iterator[Finished]:
        from ravenry.models.api.calls import Caller

        key = _key_in(self.options.api_key_env) if self.key is None else self.key
        if self.key is None and not key:
            raise InputError(
                f"The executors have no {self.options.api_key_env}, and keys are not sent across a cluster. "
                "Set it in their environment, from the cluster's secret store."
            )
        for position, answer in Caller(self.model, self.url, self.options, key, share.tasks).ask_all(items):
            yield Finished(position, answer._asdict(), answer.status != "failed")


def _key_in(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[ -~]*", key):
        raise InputError(f"The key in {variable} holds a line break or another character that no key has.")
    return key


def _checked_url(url: str) -> str:
    """The messages never quote it, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("--base-url must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError("--base-url is recorded, so it may hold no password and no query. Use --api-key-env.")
    return url.rstrip("/")
