"""Asking a server for text, with every setting spelled out so that its own defaults do not apply.

Each server gets the neutral values that it understands: no repetition penalty, and when sampling no cut by `top_p`,
`top_k` or `min_p`. With no `--max-new-tokens`, 4,096 tokens are asked for, halved until the server accepts. Greedy
decoding is sent as temperature 0, so a model that accepts only its default temperature needs `--temperature 1`.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ravenry.models.api.calls import Caller, Failure
from ravenry.models.api.discovery import Deployment
from ravenry.models.api.replies import Complaint, answer_in, fingerprint_in
from ravenry.models.api.servers import UNKNOWN, server_signing
from ravenry.models.config import TEMPLATE_FIELD, Decoding, ModelOptions
from ravenry.models.interface import Answer, Request
from ravenry.runtime.errors import InputError
from ravenry.runtime.seeding import stable_hash

_LIMITS = (4096, 2048, 1024, 512, 256, 128)
"""Without a limit, one server gives 16 tokens and another never stops. The first of these that fits is sent."""
_MOST_REDRAWS = 20
_NOT_TEXT = "the model wrote bytes that are not text, and the server would not send them"


class Generator:
    """It learns which fields the server refuses, and leaves them out of later requests."""

    def __init__(self, caller: Caller, options: ModelOptions, deployment: Deployment) -> None:
        self._caller, self._options, self._chat = caller, options, options.chat is not False
        self._deployment = deployment
        self._limit_name = deployment.server.chat_limit if self._chat else "max_tokens"
        self._refused: set[str] = set()

    def answer(self, request: Request) -> Answer:
        decoding = request.decoding
        limits = [decoding.max_new_tokens] if decoding.max_new_tokens else [*_LIMITS]
        asked: dict[str, Any] = {"messages": request.as_messages()} if self._chat else {"prompt": request.as_text()}
        redraws = 0
        while True:
            chosen = asked | self._chosen(decoding, limits[0])
            unwanted = self._refused.union(self._deployment.server.lacks)
            implied = {name: value for name, value in self._implied(request, redraws).items() if name not in unwanted}
            sent = {name: value for name, value in (implied | chosen).items() if value is not None}
            outcome = self._caller.post(self._chat, sent, lambda body: self._read(body, decoding))
            if isinstance(outcome, Failure):
                return Answer("failed", detail=outcome.cause)
            if isinstance(outcome, Answer):
                # An empty prompt is no tokens at all to a model whose tokenizer adds no start token.
                start_token = self._deployment.properties.get("bos_token")
                if asked.get("prompt") == "" and outcome.tokens == 0 and start_token:
                    asked = {"prompt": start_token}
                    continue
                return outcome._replace(refused_fields=self._left_to_server(request, chosen), redraws=redraws)
            if outcome.broken_sample:
                if not decoding.samples or "seed" in chosen or redraws == _MOST_REDRAWS:
                    return Answer("failed", detail=_NOT_TEXT)
                redraws += 1
            elif (
                self._chat and "max_tokens" in sent and outcome.names("max_completion_tokens") and not outcome.too_long
            ):
                self._limit_name = "max_completion_tokens"
            elif refused := set(filter(outcome.names, sent.keys() - chosen.keys())):
                self._refused |= refused
            elif len(limits) > 1 and (outcome.too_long or outcome.names(self._limit_name)):
                del limits[0]
            else:
                return self._rejected(outcome, decoding)

    def _read(self, body: str, decoding: Decoding) -> Answer | None:
        """The answer in a reply, once it is known to come from the model and the settings that were asked for."""
        answer = answer_in(body, self._chat)
        if answer is None:
            return None
        self._deployment.check_answerer(self._caller.model, answer.answered_by, self._caller.url)
        if self._deployment.server == UNKNOWN:
            self._deployment = replace(self._deployment, server=server_signing(fingerprint_in(body)))
        self._deployment.check_options(self._options)
        self._deployment.check_decoding(decoding)
        return answer

    def _chosen(self, decoding: Decoding, limit: int) -> dict[str, Any]:
        """What the user asked for. None keeps a field out of the request."""
        sampling = decoding.model_dump(include={"temperature", "top_k", "top_p"}, exclude_none=True)
        return {
            self._limit_name: limit,
            **(sampling if decoding.samples else {"temperature": 0.0}),
            **self._options.fields,
            **self._thinking(),
        }

    def _implied(self, request: Request, redraws: int = 0) -> dict[str, Any]:
        """What the user did not choose, and the server may refuse."""
        server = self._deployment.server
        seed = stable_hash(request.stream, redraws) if redraws else request.stream
        in_sampling = server.neutral_in_sampling if request.decoding.samples else {}
        return {**server.neutral, **in_sampling, "seed": seed % (1 << 31)}

    def _left_to_server(self, request: Request, chosen: dict[str, Any]) -> list[str] | None:
        unwanted = self._refused.union(self._deployment.server.lacks)
        return sorted(unwanted & self._implied(request).keys() - chosen.keys()) or None

    def _thinking(self) -> dict[str, Any]:
        thinking, way = self._options.thinking, self._deployment.server.thinking
        if thinking is None or way == "none":
            return {}
        if way == "template" or (way == "both" and thinking in ("on", "off")):
            return {TEMPLATE_FIELD: self._options.template_values}
        return {"reasoning_effort": {"off": "none", "on": "medium"}.get(thinking, thinking)}

    def _rejected(self, complaint: Complaint, decoding: Decoding) -> Answer:
        """The answer if the fault lies with this prompt. One that every request would meet ends the run."""
        url = self._caller.url
        if complaint.filtered:
            return Answer("blocked", finish_reason="content_filter", detail=str(complaint))
        if self._chat and complaint.names("chat template"):
            raise InputError(f"{url} cannot chat with this model ({complaint}). A base model needs --no-chat.")
        if complaint.names("temperature") and not decoding.samples:
            raise InputError(
                f"{url} refused greedy decoding, which is temperature 0 ({complaint}). Set --temperature, such as to 1."
            )
        flags = {
            **{name: f"--request-field {name}" for name in self._options.fields},
            **dict.fromkeys(self._thinking(), "--thinking"),
            **{
                name: f"--{name.replace('_', '-')}"
                for name in ("top_k", "top_p", "temperature")
                if getattr(decoding, name) is not None
            },
        }
        for name in filter(complaint.names, flags):
            raise InputError(f"{url} refused the value of {flags[name]} ({complaint}).")
        return Answer("failed", detail=str(complaint), rejected=True)
