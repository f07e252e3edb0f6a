"""The only list of audits."""

from collections.abc import Mapping

from ravenry import (
    bias,
    books,
    contamination,
    facts,
    generation,
    grammar,
    indexing,
    memorization,
    novelty,
    privacy,
    syntax,
    trace,
)
from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Headline
from ravenry.grammar.config import GrammarEvidenceSettings

_AUDIT_MODULES = (novelty, trace, syntax, books, facts, grammar, bias, contamination, memorization, privacy)
_audits = {module.AUDIT.name: module.AUDIT for module in _AUDIT_MODULES}


class TracerSettings(GrammarEvidenceSettings):
    """The settings that audits add to the top level of a joint audit's config."""


def audits() -> Mapping[str, Audit]:
    """By name, in the order in which they run and are reported."""
    return _audits


def register(audit: Audit) -> None:
    """Add an audit that is defined elsewhere, for the rest of this process."""
    taken = {command.name.split()[0] for command in commands()}
    for name in (audit.name, *(command.name.split()[0] for command in audit.commands)):
        if name in taken:
            raise ValueError(f"There is a command {name!r} already.")
    _audits[audit.name] = audit


def commands() -> list[Command]:
    """Those of every audit, and those that serve them all."""
    own = [command for audit in _audits.values() for command in audit.commands]
    return [*own, *generation.COMMANDS, *indexing.COMMANDS]


def headlines() -> dict[str, Headline]:
    """By `AUDIT.KEY`."""
    return {f"{name}.{key}": own for name, audit in _audits.items() for key, own in audit.headlines.items()}


def audit_of(figure: str) -> str:
    """The name of the audit that a headline's key belongs to."""
    return figure.partition(".")[0]
