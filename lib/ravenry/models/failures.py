"""What a job does about failed requests, once the other answers are kept."""

from collections.abc import Sequence

from ravenry.models.interface import Answer
from ravenry.report.numbers import counted
from ravenry.runtime.errors import RavenryError


def stop_if_all_failed(model: str, answers: Sequence[Answer]) -> None:
    """Then there is no result worth writing, whatever is allowed."""
    if answers and all(answer.status == "failed" for answer in answers):
        raise RavenryError(f"Every request to {model} failed. The first: {answers[0].detail}.")


def stop_for_failures(failed: int, allowed: bool, out: str | None = None) -> None:
    """`out` is the folder that a command wrote. A function has none, and resumes from its `resume` folder."""
    if not failed or allowed:
        return
    if out is None:
        remedy = "Call it again with the same `resume` folder to retry only these, or pass allow_failures=True."
    else:
        remedy = (
            f"The rest of the result is in {out}. "
            "Run the command again to retry only these, or accept that with --allow-failures."
        )
    raise RavenryError(f"{counted(failed, 'request')} failed. {remedy}")
