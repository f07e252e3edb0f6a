"""What a step does about failed requests, once its result is written."""

from ravenry.report.numbers import counted
from ravenry.runtime.errors import RavenryError


def stop_for_failures(failed: int, out: str, allowed: bool) -> None:
    if failed and not allowed:
        raise RavenryError(
            f"{counted(failed, 'request')} failed. The rest of the result is in {out}. "
            "Run the command again to retry only these, or accept that with --allow-failures."
        )
