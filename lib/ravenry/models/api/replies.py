"""Reading a server's replies. One that cannot be read is never taken for an empty answer."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ravenry.io.chat import NotChat, turns_of
from ravenry.models.api.servers import BROKEN_SAMPLE, FILTER_ERROR, FILTER_REASON, FULL_CONTEXT, NO_CREDIT
from ravenry.models.interface import Answer
from ravenry.runtime.redaction import HIDDEN

_LONGEST_MESSAGE = 300
_SHORTEST_SECRET = 8
_ABOUT_REQUEST = re.compile(r"token|length|context|temperature|top_[kp]", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"too (long|large|many tokens)|context.(length|window|size)|maximum.{0,20}length|max_model_len"
    r"|tokens.{0,40}must be <|exceed.{0,40}(tokens|length)|(tokens|length).{0,40}exceed",
    re.IGNORECASE,
)
_ABOUT_KEY = re.compile(r"\bkey\b|api.?key|auth|credential|(invalid|expired|access) token\b", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model\b.{0,200}\b(not found|not exist)", re.IGNORECASE
)


def answer_in(body: str, chat: bool) -> Answer | None:
    """The answer in a successful reply, or None if it holds none."""
    try:
        reply = json.loads(body)
        choice = reply["choices"][0]
        reason, usage = choice.get("finish_reason"), reply.get("usage") or {}
        is_blocked = bool(FILTER_REASON.match(reason or ""))
        if is_blocked:  # then the text may be missing altogether
            choice = {"text": None, **choice, "message": choice.get("message") or {}}
        text, refusal, reasoning = _in_message(choice["message"]) if chat else (choice["text"], None, None)
        hidden = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or usage.get("reasoning_tokens")
    except (ValueError, LookupError, TypeError, AttributeError, NotChat):
        return None
    if not all(isinstance(value, str | None) for value in (text, refusal, reason)) or reason in ("error", "abort"):
        return None
    tokens = usage["completion_tokens"] if isinstance(usage.get("completion_tokens"), int) else None
    text, reasoning = text and _encodable(text), _encodable(reasoning) if reasoning else "" if hidden else None
    answer = Answer.of(text, "stop" if reason == "eos" else reason, tokens, reasoning=reasoning)
    if refusal:
        answer = Answer("refused", None, reason, tokens, _encodable(refusal))
    elif is_blocked:
        answer = answer._replace(status="blocked", text=answer.text or None, detail=f"a filter stopped it ({reason})")
    elif answer.status == "empty" and reason == "length" and (chat or not text):
        answer = answer.cut_short()
    return answer._replace(answered_by=reply["model"] if isinstance(reply.get("model"), str) else None)


def fingerprint_in(body: str) -> str:
    """How the server signs a reply that holds an answer."""
    return str(json.loads(body).get("system_fingerprint") or "")


def _in_message(message: dict[str, Any]) -> tuple[Any, Any, str]:
    """Its text, its refusal and its reasoning. A message has the form of a turn in a chat log."""
    content = message.get("content")
    (turn,) = turns_of({**message, "role": "assistant", "content": content})
    return turn.text if isinstance(content, list) else content, message.get("refusal"), turn.aside.strip()


class Echo(NamedTuple):
    logprobs: list[float | None]
    highest: list[float | None]
    """That of the most likely token in each place."""


def logprobs_in(body: str) -> Echo | None:
    """The log-probability of each token that a completion echoes, if it has any. None if it is no completion."""
    try:
        given = json.loads(body)["choices"][0].get("logprobs") or {}
        values = [own if own is not None and math.isfinite(own) else None for own in given.get("token_logprobs") or []]
        tops = given.get("top_logprobs") or []
        return Echo(values, [max(top.values()) if top and isinstance(top, dict) else None for top in tops])
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


class Complaint(NamedTuple):
    """What a server said with an error status."""

    status: int
    message: str
    labels: str
    """Its code, type and parameter."""

    @classmethod
    def of(cls, status: int, body: Any, secrets: Iterable[str]) -> "Complaint":
        """Some servers quote the key or the request, so the secrets in those are taken out."""
        error = body[0] if isinstance(body, list) and body else body
        if isinstance(error, dict) and isinstance(error.get("error"), dict):
            error = error["error"]
        if not isinstance(error, dict):
            error = {"message": error}
        message = str(error.get("message") or error.get("detail") or error.get("error") or "no message")
        for secret in secrets:
            message = _without(message, secret)
        labels = " ".join(str(error.get(name) or "") for name in ("code", "type", "param"))
        return cls(status, _encodable(" ".join(message.split())), labels)

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.message[:_LONGEST_MESSAGE].rstrip('.')}"

    @property
    def out_of_quota(self) -> bool:
        return self.status == 402 or bool(NO_CREDIT.search(f"{self.labels} {self.message}"))

    @property
    def passing(self) -> bool:
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def broken_sample(self) -> bool:
        return self.status == 500 and bool(BROKEN_SAMPLE.search(self.message))

    @property
    def crowded(self) -> bool:
        return bool(FULL_CONTEXT.search(self.message))

    @property
    def filtered(self) -> bool:
        return bool(FILTER_ERROR.search(f"{self.labels} {self.message}"))

    @property
    def too_long(self) -> bool:
        return bool(_TOO_LONG.search(f"{self.labels} {self.message}"))

    @property
    def about_key(self) -> bool:
        return bool(_ABOUT_KEY.search(f"{self.labels} {self.message}"))

    def lacks(self, model: str, fields: Iterable[str]) -> bool:
        """Whether the server has no such model. Servers word this freely, but they quote the name."""
        about_request = _ABOUT_REQUEST.search(self.message) or any(map(self.names, fields))
        quoted = re.search(rf"['\"`]{re.escape(model)}['\"`]", self.message) and not about_request
        return self.status in (404, 405) or bool(quoted or _NO_MODEL.search(f"{self.labels} {self.message}"))

    def names(self, parameter: str) -> bool:
        """Whether it mentions a field, as `top_k` or as `topK`."""
        in_camel_case = re.sub(r"_(\w)", lambda letter: letter[1].upper(), parameter)
        spellings = "|".join(map(re.escape, (parameter, in_camel_case)))
        return bool(re.search(rf"\b({spellings})\b", f"{self.labels} {self.message}"))


def _without(message: str, secret: str) -> str:
    """A placeholder such as `x`, which users give to servers that check no key, is taken out only as a whole word."""
    if len(secret) >= _SHORTEST_SECRET:
        return message.replace(secret, HIDDEN)
    return re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, message) if secret else message


def _encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no table can store."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
