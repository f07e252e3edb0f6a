"""Choosing the text and id columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ravenry.io.blocks import BadInput

ID_NAMES = ("id", "doc_id", "document_id", "docid", "_id", "uuid")
TEXT_NAMES = ("text", "content", "contents", "document", "body", "raw_content")


class Columns(NamedTuple):
    text: str
    id: str | None
    extras: tuple[str | None, ...] = ()


def plain(name: str) -> str:
    """A column's name without the differences that typing and spreadsheets bring."""
    return "_".join(name.replace("\ufeff", "").replace("-", " ").split()).casefold()


@dataclass(frozen=True)
class Wanted:
    """The columns to read: those that the user named, or else the usual names."""

    text: str | None = None
    id: str | None = None
    text_flag: str = "--text-column"
    usual: Sequence[Sequence[str]] = (TEXT_NAMES[:1], TEXT_NAMES[1:])
    """Usual names for the text, best group first. Two from the same group are ambiguous."""
    never: Collection[str] = ()
    """Names that are not taken for the text even when no other column holds strings."""
    extras: tuple[str, ...] = ()
    """More columns to read if they are there."""

    @property
    def names(self) -> set[str]:
        """Every name that would be recognised as the text column."""
        return {plain(self.text)} if self.text else {name for group in self.usual for name in group}

    def choose(self, columns: Sequence[str], strings: Sequence[str] = ()) -> Columns:
        """Pick among `columns`. If no name decides and just one of them holds `strings`, that is the text.

        `strings` includes lists and objects with strings inside, or else a label beside nested text would be taken.
        """
        found = f"The columns are: {', '.join(columns[:40]) or 'none'}."
        id_names = [self.id] if self.id else ID_NAMES
        id = next((column for name in id_names if (column := _named(columns, name))), None)
        if self.id and id is None:
            raise BadInput(f"there is no id column {self.id!r}", remedy=found)
        extras = tuple(_named(columns, name) for name in self.extras)
        if self.text:
            text = _named(columns, self.text)
            if text is None:
                raise BadInput(f"there is no column {self.text!r}", remedy=found)
            return Columns(text, id, extras)
        groups = [[column for name in group if (column := _named(columns, name))] for group in self.usual]
        groups.append([name for name in strings if name != id and name not in extras and plain(name) not in self.never])
        best = next(filter(None, groups), [])
        if len(best) != 1:
            raise BadInput("cannot tell which column holds the text", remedy=f"{found} Name it with {self.text_flag}.")
        return Columns(best[0], id, extras)


def _named(columns: Sequence[str], name: str) -> str | None:
    alike = [column for column in columns if column == name] or [
        column for column in columns if plain(column) == plain(name)
    ]
    if len(alike) > 1:
        raise BadInput(f"{len(alike)} columns are named {name!r}", remedy="Rename all but one.")
    return alike[0] if alike else None
