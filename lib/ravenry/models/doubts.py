"""What a run should say about its answers as a whole."""

from collections import Counter
from collections.abc import Sequence

from ravenry.models.interface import Answer
from ravenry.runtime.record import Run
from ravenry.runtime.spill import Spool

_ENOUGH_ANSWERS = 5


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


def tell_of_losses(answers: Sequence[Answer], run: Run) -> None:
    for status, count in Counter(answer.status for answer in answers).items():
        if status in ("refused", "failed"):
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


def doubt_thinking_off(name: str, answers: Sequence[Answer], run: Run) -> None:
    if reasoned := sum(bool(answer.reasoning) for answer in answers):
        run.warn(
            f"--thinking is off, but {name} reasoned in {reasoned:,} of {len(answers):,} answers. It may have no such "
            "switch, or its server may want another one, which --request-field can send."
        )
