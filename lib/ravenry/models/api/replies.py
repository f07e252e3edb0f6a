"""Reading a server's replies. One that cannot be read is never taken for an empty answer."""

import json
import re
from typing import Any, NamedTuple

from ravenry.models.interface import Answer

_LONGEST_MESSAGE = 300
_SHORTEST_SECRET = 8
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
_ABOUT_REQUEST = re.compile(r"token|length|context|temperature|top_[kp]", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model\b.{0,200}\b(not found|not exist)", re.IGNORECASE
)


def answer_in(body: str, chat: bool) -> Answer | None:
    """The answer in a successful reply, or None if it holds none."""
    try:
        reply = json.loads(body)
        choice = reply["choices"][0]
        text, refusal = (
            (choice["message"].get(name) for name in ("content", "refusal")) if chat else (choice["text"], None)
        )
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        reason, tokens = choice.get("finish_reason"), (reply.get("usage") or {}).get("completion_tokens")
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    if not all(isinstance(value, str | None) for value in (text, refusal, reason)) or reason in ("error", "abort"):
        return None
    tokens = tokens if isinstance(tokens, int) else None
    if refusal or reason == "content_filter":
        return Answer("refused", None, reason, tokens, _encodable(refusal or "the content filter stopped the answer"))
    return Answer.of(text and _encodable(text), "stop" if reason == "eos" else reason, tokens)


class Complaint(NamedTuple):
    """What a server said with an error status."""

    status: int
    message: str
    labels: str
    """Its code, type and parameter."""

    @classmethod
    def of(cls, status: int, body: Any, key: str) -> "Complaint":
        """Some servers quote the key, so it is taken out."""
        error = body if isinstance(body, dict) else {"message": body}
        message = str(error.get("message") or error.get("detail") or error.get("error") or "no message")
        message = " ".join(_without_key(message, key).split())
        labels = " ".join(str(error.get(name) or "") for name in ("code", "type", "param"))
        return cls(status, _encodable(message[:_LONGEST_MESSAGE].rstrip(".")), labels)

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.message}"

    @property
    def out_of_quota(self) -> bool:
        return self.status == 402 or "insufficient_quota" in self.labels

    @property
    def passing(self) -> bool:
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def filtered(self) -> bool:
        return bool(_FILTERED.search(self.labels))

    def lacks(self, model: str) -> bool:
        """Whether the server has no such model. Servers word this freely, but they quote the name."""
        quoted = re.search(rf"['\"`]{re.escape(model)}['\"`]", self.message) and not _ABOUT_REQUEST.search(self.message)
        return self.status in (404, 405) or bool(quoted or _NO_MODEL.search(f"{self.labels} {self.message}"))

    def names(self, parameter: str) -> bool:
        return bool(re.search(rf"\b{parameter}\b", f"{self.labels} {self.message}"))


def _without_key(message: str, key: str) -> str:
    """A placeholder such as `x`, which users give to servers that check no key, is taken out only as a whole word."""
    if len(key) >= _SHORTEST_SECRET:
        return message.replace(key, "***")
    return re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "***", message) if key else message


def _encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no table can store."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
