"""What an audit and its commands declare. Listing them imports none of their work; see `docs/development.md`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ravenry.contract.headlines import Headline
from ravenry.runtime.config import Settings

if TYPE_CHECKING:
    from ravenry.contract.tables import Table

AUDITS_SECTION = "Audits"
TEXT_SECTION = "Preparing text"
CORPUS_SECTION = "The corpus"
START_SECTION = "Getting started"


@dataclass(frozen=True)
class Command:
    name: str
    """One word; or the audit's name and a second word."""
    settings: type[Settings]
    """Each field becomes a flag."""
    job: str
    """`module:function`, which takes a `Job` and the settings, and returns an `Output`."""
    help: str
    """Its first sentence stands in the list of commands."""
    section: str = AUDITS_SECTION
    """Where `ravenry --help` lists it."""
    example: str = ""
    """A whole command line, which `--help` shows."""
    common: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The dozen settings that most runs need, between spaces, by heading. `--help-all` has the others."""
    positional: str | None = None
    """The field that takes the command's arguments: a list, or one value."""
    warm_up: str | None = None
    """`module:function` for `ravenry warm`, which does the first run's one-off work. It takes a scratch folder."""
    tables: str = ""
    """`module:NAME NAME` of its result's declared tables, the main one first."""
    headlines: Mapping[str, Headline] = field(default_factory=dict, compare=False)
    """The figures that its own summary holds. Those that are `traced` exist only in a joint audit."""
    units: str | None = None
    """`module:function` for `ravenry compare`, which takes a `Result` and yields `ModelUnits`."""
    findings: str | None = None
    """`module:function`, which takes a stored `Result` and yields the sentences that the explorer opens it with."""
    packages: Sequence[str] = ()
    """`run.json` records their versions, beside those of Spark and of any model's packages."""
    brief: bool = True
    """Whether a local Spark is tuned for a quick start, which suits a job whose work is all in Python tasks."""
    prepare_session: str | None = None
    """`module:function`, which takes the `Session` and the settings before Spark starts."""
    recorded_as: str | None = None
    """The job that `run.json` names, if that is not the command's own name."""
    in_place: bool = False
    """Whether the job commits its changes to the folder itself, as an index does, and so needs no draft."""

    def declared_tables(self) -> list[Table]:
        module, _, names = self.tables.partition(":")
        return [resolve_name(f"{module}:{name}") for name in names.split()]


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
    screen: str | None = None
    """A function that takes the joint job and this audit's steps, and gives the `Screen` of the joint report."""
