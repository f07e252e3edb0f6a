"""Answers that ravenry 0.1 stored. They have the same keys as today's, and their reasoning is still in the text."""

from collections.abc import Mapping
from typing import Any

from ravenry.models.interface import Answer, Request
from ravenry.runtime.record import Run

_SERVERS_OWN_LIMIT = 16


def read(**stored: Any) -> Answer:
    answer = Answer(**stored)
    if "reasoning" in stored or answer.status == "refused":
        return answer
    return Answer.of(answer.text, answer.finish_reason, answer.tokens, answer.truncated)


def is_usable(run: Run, served: bool, request: Request, stored: Mapping[str, Any]) -> bool:
    """One that reasoning may have used up, or that a server cut off for want of a limit, is asked for again."""
    if "reasoning" in stored:
        return True
    answer, unlimited = read(**stored), request.decoding.max_new_tokens is None
    suspect = answer.status == "empty" or (unlimited and answer.tokens == _SERVERS_OWN_LIMIT)
    if answer.status == "failed" or (served and answer.finish_reason == "length" and suspect):
        return False
    if served and request.decoding.samples:
        run.warn(
            "Some sampled answers were stored by ravenry 0.1, which left top-k, top-p and penalties to the server. "
            "If that was vLLM or llama.cpp, delete .ravenry-answers in the result folder and run again."
        )
    return True
