"""Asking a server for text, with every setting spelled out so that its own defaults do not apply."""

from __future__ import annotations

from typing import Any

from ravenry.models.api.calls import Caller, Failure
from ravenry.models.api.replies import Complaint, answer_in
from ravenry.models.config import OPENAI_URL, TEMPLATE_FIELD, Decoding, ModelOptions
from ravenry.models.interface import Answer, Request
from ravenry.runtime.errors import InputError

_NO_PENALTIES = {"frequency_penalty": 0, "presence_penalty": 0, "repetition_penalty": 1, "repeat_penalty": 1}
_NO_CUT = {"top_p": 1, "top_k": -1, "min_p": 0}
"""vLLM fills in what a request omits from the model's own files, and llama.cpp from its defaults."""
_LIMITS = (4096, 2048, 1024, 512, 256, 128)
"""Without a limit, the completions route gives 16 tokens. The first of these that fits the window is sent."""


class Generator:
    """It learns which fields the server refuses, and leaves them out of later requests."""

    def __init__(self, caller: Caller, options: ModelOptions) -> None:
        self._caller, self._options, self._chat = caller, options, options.chat is not False
        self._at_openai = caller.url == OPENAI_URL
        self._new_limit_name = self._chat and self._at_openai
        self._refused: set[str] = set()

    def answer(self, request: Request) -> Answer:
        decoding = request.decoding
        limits: list[int | None] = [decoding.max_new_tokens] if decoding.max_new_tokens or self._chat else [*_LIMITS]
        while True:
            chosen, implied = self._chosen(request, limits[0]), self._implied(request)
            refused = sorted(implied.keys() & self._refused)
            sent = {name: value for name, value in implied.items() if name not in refused} | chosen
            sent = {name: value for name, value in sent.items() if value is not None}
            outcome = self._caller.post(self._chat, sent, lambda body: answer_in(body, self._chat))
            if isinstance(outcome, Answer):
                return outcome._replace(refused_fields=refused or None)
            if isinstance(outcome, Failure):
                return Answer("failed", detail=outcome.cause)
            if self._chat and "max_tokens" in sent and outcome.names("max_completion_tokens") and not outcome.too_long:
                self._new_limit_name = True
            elif unwanted := set(filter(outcome.names, sent.keys() - chosen.keys())):
                self._refused |= unwanted
            elif len(limits) > 1 and (outcome.too_long or outcome.names("max_tokens")):
                del limits[0]
            else:
                return self._rejected(outcome, decoding)

    def _chosen(self, request: Request, limit: int | None) -> dict[str, Any]:
        """What the user asked for. None keeps a field out of the request."""
        decoding = request.decoding
        asked = {"messages": request.as_messages()} if self._chat else {"prompt": request.as_text()}
        return {
            **asked,
            "max_completion_tokens" if self._new_limit_name else "max_tokens": limit,
            "temperature": (decoding.temperature or 1.0) if decoding.samples else 0.0,
            **decoding.model_dump(include={"top_k", "top_p"}, exclude_none=True),
            **self._options.fields,
            **self._thinking(),
        }

    def _implied(self, request: Request) -> dict[str, Any]:
        """What the user did not choose, and the server may refuse. OpenAI's own defaults are neutral."""
        neutral = {} if self._at_openai else _NO_PENALTIES | (_NO_CUT if request.decoding.samples else {})
        return {**neutral, "seed": request.stream % (1 << 31)}

    def _thinking(self) -> dict[str, Any]:
        if (thinking := self._options.thinking) is None:
            return {}
        if self._at_openai:
            return {"reasoning_effort": {"off": "none", "on": "medium"}.get(thinking, thinking)}
        if thinking in ("on", "off"):
            return {TEMPLATE_FIELD: self._options.template_values}
        return {"reasoning_effort": thinking}

    def _rejected(self, complaint: Complaint, decoding: Decoding) -> Answer:
        """The answer if the fault lies with this prompt. One that every request would meet ends the run."""
        url = self._caller.url
        if complaint.filtered:
            return Answer("refused", finish_reason="content_filter", detail=complaint.message)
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
        return Answer("failed", detail=str(complaint))
