"""What Wikidata gives where it has no name: an entity's id or address, or a mark for an unknown value.

A triple with such a label is skipped and counted, unless `--keep-placeholders` is given. A bare Q, P or L id is one if
it is also the row's id for that entity, or if it has five digits or more and the row gives no other Wikidata id. A
shorter one, such as Audi's Q7, is a name. The driver and Spark apply the same patterns.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected
from ravenry.runtime.record import Run

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

_ID = r"[QPL][1-9][0-9]*(?:-[FS][0-9]+)?"
_SITE = r"https?://(?:www\.)?wikidata\.org/(?:entity|wiki|prop)/(?:direct/|Property:|Lexeme:)?"
_BARE = re.compile(rf"^{_ID}$")
_ADDRESS = re.compile(rf"^<?(?:{_SITE}|wdt?:)({_ID})>?$")
_UNKNOWN = re.compile(r"^(?:<?https?://\S+/\.well-known/genid/\S+|_:\S+|t[0-9]{6,})$")
_LONGEST_NAME = len("L1011")
"""Cars, aircraft and bands have names that look like ids, up to this length."""
_UNLABELLED, _UNKNOWN_VALUE, _DOUBTFUL = "unlabelled_entities", "unknown_values", "doubtful"
_KEEP = "--keep-placeholders"


def _kind(label: str, id: str | None) -> str | None:
    """None for a name. An id that the row gives settles whether a label such as Q7 is one."""
    if _UNKNOWN.match(label):
        return _UNKNOWN_VALUE
    if _ADDRESS.match(label):
        return _UNLABELLED
    if not _BARE.match(label):
        return None
    own = _ADDRESS.sub(r"\1", id or "")
    if own == label or (len(label) > _LONGEST_NAME and not _BARE.match(own)):
        return _UNLABELLED
    return None if own else _DOUBTFUL


def _kind_in_spark(label: Column, id: Column) -> Column:
    from pyspark.sql import functions as F

    own = F.regexp_replace(F.coalesce(id, F.lit("")), _ADDRESS.pattern, "$1")
    return (
        F.when(label.rlike(_UNKNOWN.pattern), _UNKNOWN_VALUE)
        .when(label.rlike(_ADDRESS.pattern), _UNLABELLED)
        .when(~label.rlike(_BARE.pattern), None)
        .when((own == label) | ((F.length(label) > _LONGEST_NAME) & ~own.rlike(_BARE.pattern)), _UNLABELLED)
        .when(own == "", _DOUBTFUL)
    )


@dataclass
class Placeholders:
    """Leaves out the triples that have one, and counts them by kind."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """The first label of each kind, in the order of the alphabet."""
    kept: int = 0

    def allows(self, subject_id: str | None, subject: str, object_id: str | None, object: str) -> bool:
        found = [
            (kind, label) for label, id in ((subject, subject_id), (object, object_id)) if (kind := _kind(label, id))
        ]
        kind, label = max(found, default=(None, ""))
        self._count(kind, label, 1)
        return kind in (None, _DOUBTFUL)

    def left_out_of(self, rows: DataFrame) -> DataFrame:
        """The other rows. An id that the user did not give must be null."""
        from pyspark.sql import functions as F

        sides = (
            F.struct(_kind_in_spark(rows[side], rows[f"{side}_id"]).alias("kind"), rows[side].alias("label"))
            for side in ("subject", "object")
        )
        worst = F.greatest(*sides)
        kinds = rows.groupBy(worst["kind"].alias("kind")).agg(F.min(worst["label"]).alias("label"), F.count("*"))
        for row in collected(kinds).to_pylist():
            self._count(*row.values())
        return rows.where(worst["kind"].isNull() | (worst["kind"] == _DOUBTFUL))

    def report(self, graph: str, run: Run) -> None:
        skipped = {kind: count for kind, count in self.counts.items() if kind != _DOUBTFUL}
        shown = some(self.examples[kind] for kind in sorted(skipped))
        if skipped and not self.kept:
            raise InputError(
                f"Every triple of {graph} has a placeholder where a name should be, such as {shown}. "
                f"Export the graph with labels, or ask about the placeholders with {_KEEP}."
            )
        run.skip(
            skipped,
            f"Triples of {graph} have a placeholder where a name should be, such as {shown}",
            f"They were skipped; {_KEEP} keeps them.",
        )
        if doubtful := self.counts[_DOUBTFUL]:
            run.warn(
                f"In {doubtful:,} of the triples of {graph}, a label such as {self.examples[_DOUBTFUL]} may be a name "
                "or a Wikidata id. They were kept. To settle it, give the columns subject_id and object_id, "
                f"or {_KEEP} if they are names."
            )

    def _count(self, kind: str | None, label: str, triples: int) -> None:
        self.kept += triples * (kind in (None, _DOUBTFUL))
        if kind:
            self.counts[kind] += triples
            self.examples[kind] = min(label, self.examples.get(kind, label))
