"""What a run should say about its answers as a whole."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ravenry.models.api.discovery import is_named
from ravenry.models.interface import Answer
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.spill import Spool

_ENOUGH_ANSWERS = 5
_LOOP_TOKENS, _LOOP_CHARACTERS, _LOOP_TURNS = 256, 80, 3


def with_unclosed_reasoning_failed(answers: Sequence[Answer]) -> Sequence[Answer]:
    """Where a server's template opens the reasoning, a reply that is cut off before the closing tag has no tag at all.

    Such replies are known by the others: most of those that ended by themselves began with reasoning.
    """
    reasoned = [bool(answer.reasoning) for answer in answers if answer.finish_reason == "stop"]
    if 2 * sum(reasoned) <= len(reasoned):
        return answers
    return Spool(
        Answer.of("", "length", answer.tokens, answer.truncated, answer.text)
        if (answer.status, answer.finish_reason, answer.reasoning) == ("ok", "length", None)
        else answer
        for answer in answers
    )


def is_looping(answer: Answer) -> bool:
    """Whether a long reply ends in words that it keeps repeating, so that more room would not finish it."""
    text = answer.text or ""
    return (answer.tokens or 0) >= _LOOP_TOKENS and text.count(text[-_LOOP_CHARACTERS:]) >= _LOOP_TURNS


def describe_serving(name: str, answers: Sequence[Answer], record: dict[str, Any], run: Run) -> None:
    """Note in a model's record which model answered, and where the server's settings applied."""
    if refused := {field for answer in answers for field in answer.refused_fields or ()}:
        record["refused_fields"] = sorted(refused.union(record.get("refused_fields", ())))
        run.warn(f"The server of {name} refused {', '.join(sorted(refused))}, so its own defaults applied.")
    if redrawn := sum(answer.redraws > 0 for answer in answers):
        record["redrawn"] = record.get("redrawn", 0) + redrawn
    if answerers := {answer.answered_by for answer in answers if answer.answered_by}:
        record["answered_by"] = sorted(answerers.union(record.get("answered_by", ())))
        asked = name.removeprefix("openai:")
        is_expected = "served" in record or all(is_named(asked, own) or asked in own for own in answerers)
        if len(record["answered_by"]) > 1 or not is_expected:
            run.warn(
                f"The answers of {name} came from {some(record['answered_by'])}, as its server calls that. "
                "Check that this is the model that you mean."
            )


def tell_of_losses(answers: Sequence[Answer], run: Run) -> None:
    for status, count in Counter(answer.status for answer in answers).items():
        if status in ("refused", "blocked", "failed"):
            example = next(answer.detail for answer in answers if answer.status == status)
            run.skipped[f"{status}_answers"] += count
            run.warn(f"{count:,} of {len(answers):,} requests ended as {status}. The first: {example}")


def doubt_cut_off(name: str, answers: Sequence[Answer], run: Run) -> None:
    endings = Counter(answer.finish_reason for answer in answers if answer.status in ("ok", "empty"))
    cut, given = endings["length"], endings.total()
    if given >= _ENOUGH_ANSWERS and 2 * cut > given:
        run.warn(
            f"{cut:,} of the {given:,} answers of {name} were cut off at the token limit, so only their "
            "beginnings are measured. Raise --max-new-tokens, unless you mean that."
        )


def check_thinking_off(name: str, answers: Sequence[Answer], run: Run) -> None:
    """Refuse a model that reasons as a rule. One that does so now and then may only be writing the tags."""
    reasoned = sum(bool(answer.reasoning) for answer in answers)
    seen = f"--thinking is off, but {name} reasoned in {reasoned:,} of {len(answers):,} answers."
    if 2 * reasoned > len(answers):
        raise InputError(
            f"{seen} It may have no such switch, or its server may want another one, which --request-field can send. "
            "Leave out --thinking."
        )
    if reasoned:
        run.warn(f"{seen} The reasoning is no part of those answers.")
