"""A command, declared so that listing it imports none of its work."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ravenry.contract.headlines import Headline
from ravenry.contract.items import ItemTable
from ravenry.runtime.config import Settings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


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
    """`module:function`, which takes the settings and a Spark session or None, and returns a `Result`.

    The module's `print_summary(result, config)` shows that result in the terminal.
    """
    help: str
    """Its first sentence stands in the list of commands."""
    section: str = AUDITS_SECTION
    """Where `ravenry --help` lists it."""
    positional: str | None = None
    """The field that takes the command's arguments: a list, or one value."""
    warm_up: str | None = None
    """`module:function` for `ravenry warm`, which does the first run's one-off work. It takes a scratch folder."""
    tables: Sequence[ItemTable] = field(default=(), compare=False)
    """How its result's tables are shown, the main one first. Any other table is shown with all its plain columns."""
    headlines: Mapping[str, Headline] = field(default_factory=dict, compare=False)
    """The figures that its own summary holds. Those that are `traced` exist only in a joint audit."""
    units: str | None = None
    """`module:function` for `ravenry compare`, which takes a `StoredResult` and yields `ModelUnits`."""

    def run(self, config: Settings, spark: SparkSession) -> None:
        resolve_name(self.job)(config, spark)

    def run_in_terminal(self, config: Settings) -> None:
        result = resolve_name(self.job)(config)
        import_module(self.job.partition(":")[0]).print_summary(result, config)
