"""Answers that ravenry 0.1 stored. They have the same keys as today's, and their reasoning is still in the text."""

from collections.abc import Mapping
from typing import Any

from ravenry.models.interface import Answer, Request

_SERVERS_OWN_LIMIT = 16


def read(**stored: Any) -> Answer:
    answer = Answer(**stored)
    if "reasoning" in stored or answer.status == "refused":
        return answer
    return Answer.of(answer.text, answer.finish_reason, answer.tokens, answer.truncated)


def is_usable(served: bool, request: Request, stored: Mapping[str, Any]) -> bool:
    """Whether it is what a request would get today. Version 0.1 left top-k, top-p and the token limit to a server."""
    answer = read(**stored)
    if served and "answered_by" not in stored and answer.status == "empty" and answer.finish_reason != "stop":
        return False  # a filter or the limit may have stopped it
    if "reasoning" in stored:
        return True
    was_capped = request.decoding.max_new_tokens is None and answer.tokens == _SERVERS_OWN_LIMIT
    return answer.status != "failed" and not (served and (was_capped or request.decoding.samples))
