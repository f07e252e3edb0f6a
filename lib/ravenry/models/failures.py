"""What a job does about failed requests, once the other answers are kept."""

from ravenry.report.numbers import counted
from ravenry.runtime.errors import RavenryError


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
