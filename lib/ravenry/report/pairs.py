"""A near copy beside its source, in pieces that are the same and pieces that differ."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

Row = Mapping[str, Any]
"""Of a table of alignments."""


class Piece(NamedTuple):
    text: str
    source_text: str
    differs: bool


@dataclass
class Pair:
    """Alignments of one text whose two sides read alike: a source that was duplicated, or a copy that was repeated."""

    row: Row
    """The first."""
    sources: dict[tuple[Any, ...], Row] = field(default_factory=dict)
    starts: set[int] = field(default_factory=set)

    @property
    def other_sources(self) -> list[Row]:
        return list(self.sources.values())[1:]

    @property
    def pieces(self) -> list[Piece]:
        text, source_text = self.row["text"], self.row["source_text"]
        pieces, at, source_at = [], 0, 0
        for own in self.row["differences"]:
            start, source_start = max(own["start"], at), max(own["source_start"], source_at)
            pieces.append(Piece(text[at:start], source_text[source_at:source_start], False))
            at, source_at = own["end"], own["source_end"]
            pieces.append(Piece(text[start:at], source_text[source_start:source_at], True))
        return [*pieces, Piece(text[at:], source_text[source_at:], False)]

    def shared_pieces(self, side: str = "") -> list[str]:
        """Of a rewording's text, or with `source_` its source. Every second piece has words that both sides have."""
        text, ranges = self.row[f"{side}text"], self.row[f"{side}shared"]
        cuts = [0, *(own[bound] for own in ranges for bound in ("start", "end")), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)]


def fold_pairs(alignments: Iterable[Row]) -> list[Pair]:
    """Of one text, in the order in which it has them."""
    pairs: dict[tuple[str, str, bool], Pair] = {}
    for row in sorted(alignments, key=lambda row: row["start"]):
        pair = pairs.setdefault((row["text"], row["source_text"], row["from_prompt"]), Pair(row))
        pair.sources.setdefault((row["file"], row["document"], row["line"], row["source_start"]), row)
        pair.starts.add(row["start"])
    return list(pairs.values())
