"""What an audit declares. `docs/adding-an-audit.md` walks through it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ravenry.contract.command import Command
from ravenry.contract.headlines import Headline


@dataclass(frozen=True)
class Audit:
    """Heavy parts are named as `module:name`, and imported when they are first needed."""

    name: str
    commands: Sequence[Command]
    steps: Sequence[Command]
    """The commands that its plan may run. The plan and the user's config know each by its last word."""
    plan: str
    """A function that takes a `Section`, and adds the audit's steps to a joint audit."""
    headlines: Mapping[str, Headline]
    """A threshold names one as `AUDIT.KEY`."""
    tracer: str | None = None
    """A subclass of `Tracer`, which puts the audit's items into the evidence table."""
    help: str = ""
    """Describes its commands together, if they have two words."""
    provides: Sequence[str] = ()
    """What its plan makes for other audits, such as `generations`."""
    uses: Sequence[str] = ()
    note: str = ""
    """Stands at the top of its part of the joint report."""
    qualifier: Callable[[Any], str] | None = None
    """From a model's entry in its summary: what the headline figures measure, where that can vary."""
