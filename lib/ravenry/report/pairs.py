"""A near copy beside its source, in pieces that are the same and pieces that differ."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any, NamedTuple

Row = Mapping[str, Any]
"""Of a table of alignments."""
_OVERRUN = 80
"""A piece that is no more characters too long is shown whole."""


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

    def opening(self, characters: int) -> tuple[list[Piece], bool]:
        """The first pieces, with about so many characters on the longer side, and whether any text is left out."""
        shown: list[Piece] = []
        room = characters
        for piece in self.pieces:
            size = max(len(piece.text), len(piece.source_text))
            if size > room + _OVERRUN:
                words = max(len(piece.text[:room].split()), len(piece.source_text[:room].split()))
                text, source_text = (_first_words(side, words, room + _OVERRUN) for side in piece[:2])
                return [*shown, Piece(text, source_text, piece.differs)], True
            shown.append(piece)
            room = max(room - size, 0)
            if room == 0 and size:
                return shown, any(piece.text or piece.source_text for piece in self.pieces[len(shown) :])
        return shown, False

    def shared_pieces(self, side: str = "") -> list[str]:
        """Of a rewording's text, or with `source_` its source. Every second piece has words that both sides have."""
        text, ranges = self.row[f"{side}text"], self.row[f"{side}shared"]
        cuts = [0, *(own[bound] for own in ranges for bound in ("start", "end")), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)]


def _first_words(text: str, count: int, most_characters: int) -> str:
    ends = [word.end() for word in islice(re.finditer(r"\S+", text), count)]
    return text[: min(max(ends, default=0), most_characters)]


def fold_pairs(alignments: Iterable[Row]) -> list[Pair]:
    """Of one text, in the order in which it has them."""
    pairs: dict[tuple[str, str, bool], Pair] = {}
    for row in sorted(alignments, key=lambda row: row["start"]):
        pair = pairs.setdefault((row["text"], row["source_text"], row["from_prompt"]), Pair(row))
        pair.sources.setdefault((row["file"], row["document"], row["line"], row["source_start"]), row)
        pair.starts.add(row["start"])
    return list(pairs.values())
