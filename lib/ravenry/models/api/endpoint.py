"""A model behind an OpenAI-compatible API: where it is, and which key opens it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ravenry.models.api.discovery import Deployment, discover
from ravenry.models.config import OPENAI_URL, ModelOptions
from ravenry.models.interface import Method, Request
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.devices import Share
from ravenry.runtime.errors import InputError, require
from ravenry.runtime.redaction import redacted
from ravenry.runtime.session import Session
from ravenry.runtime.waves import Finished, Spread

if TYPE_CHECKING:
    from ravenry.models.api.calls import Caller
    from ravenry.models.api.scoring import Served

_ROUNDS_PER_WAVE = 4


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    options: ModelOptions
    key: str | None = field(repr=False)
    """Empty if there is none. None on the way to another machine, which has to find it in its own environment."""
    deployment: Deployment = field(default_factory=Deployment, repr=False)
    served: Served | None = field(default=None, repr=False)
    """Its tokenizer, if it was opened for scoring."""
    admitted: bool = False
    """Whether the server has accepted the key. The driver makes a request before any task does."""
    probes = True
    preload = ("ravenry.models.api.generating",)

    @classmethod
    def open(cls, model: str, method: Method, options: ModelOptions) -> Endpoint:
        if method in ("score_masked", "classify"):
            raise InputError(
                f"openai:{model} is behind an API, so it can only generate text or score it from left to right. "
                "Choose an hf: model."
            )
        require("openai", "api", "A model behind an API")
        url = _checked_url(options.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
        if method != "generate" and url == OPENAI_URL:
            raise InputError(
                f"OpenAI's API can only generate text. To score with openai:{model}, give the --base-url of a server "
                "such as vLLM, or choose an hf: model."
            )
        if method == "generate" and options.thinking and options.chat is False:
            raise InputError("--thinking works through the chat template, so it cannot go with --no-chat.")
        variable = options.key_variable(url)
        if variable is not None and not re.fullmatch(r"[A-Za-z_]\w*", variable):
            raise InputError("--api-key-env takes the name of an environment variable, not the key itself.")
        key = _key_in(variable)
        if not key and (url == OPENAI_URL or options.api_key_env):
            shown = redacted(variable, "api_key_env")
            raise InputError(f"openai:{model} needs an API key. Put it in the environment variable {shown}.")
        endpoint = cls(model, url, options, key)
        with closing(endpoint._caller(1)) as caller:
            deployment = discover(caller)
            if method == "generate":
                deployment.check_options(options)
                return replace(endpoint, deployment=deployment)
            from ravenry.models.api.scoring import open_served

            served = open_served(caller, deployment, options.served_tokenizer, options.revision)
            return replace(endpoint, deployment=deployment, served=served)

    @property
    def chat(self) -> bool:
        return self.options.chat is not False and not self.served

    @property
    def identity(self) -> dict[str, Any]:
        known = {"name": f"openai:{self.model}", "url": self.url, "chat": self.chat, **self.deployment.identity}
        if self.served:
            return known | {"kind": "causal", "tokenizer": self.served.fingerprint, "window": self.served.tokens.window}
        return known | self.options.extras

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
        self.deployment.check_decoding(request.decoding)

    def answers_in(self, store: AnswerStore) -> AnswerStore:
        return store.of_api(self.options.reuse_answers)

    def placed(self, session: Session) -> Endpoint:
        return self

    def for_executors(self, local: bool) -> Endpoint:
        return replace(self, key=self.key if local or not self.key else None, admitted=True)

    def run(self, method: Method, items: list[Any], share: Share) -> Iterator[Finished]:
        with closing(self._caller(share.tasks)) as caller:
            if self.served:
                yield from self.served.run(caller, method, items)
                return
            from ravenry.models.api.generating import Generator

            for position, answer in caller.map(Generator(caller, self.options, self.deployment).answer, items):
                yield Finished(position, answer._asdict(), answer.status != "failed")

    def _caller(self, tasks: int) -> Caller:
        from ravenry.models.api.calls import Caller

        variable = self.options.key_variable(self.url)
        key = _key_in(variable) if self.key is None else self.key
        if self.key is None and not key:
            raise InputError(
                f"The executors have no {variable}, and keys are not sent across a cluster. "
                "Set it in their environment, from the cluster's secret store."
            )
        return Caller(self.model, self.url, self.options, key, tasks, self.admitted)


def _key_in(variable: str | None) -> str:
    key = os.environ.get(variable, "").strip() if variable else ""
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
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("--base-url is recorded, so it may hold no password and no query. Use --api-key-env.")
    return url.rstrip("/")
