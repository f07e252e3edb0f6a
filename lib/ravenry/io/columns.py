"""Choosing the columns that hold a row's main text and its id."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ravenry.io.blocks import BadInput
from ravenry.io.chat import Turn, are_fields_of_turn
from ravenry.io.config import ASSISTANT, SYSTEM, USER
from ravenry.io.field_kinds import is_label, is_text_name, is_title, least_words, texts_in
from ravenry.io.fields import leaves, listed_columns, plain, value_at

ID_NAMES = ("id", "doc_id", "document_id", "docid", "_id", "uuid")
TEXT_NAMES = ("text", "content", "contents", "document", "body", "raw_content")
PROMPT_NAMES = ("prompt", "prompts")
CONVERSATION = "conversation"
"""The role of a column that holds turns, each with a role of its own."""
CONVERSATION_NAMES = ("messages", "conversations", "conversation", "chat_messages")
SYSTEM_NAMES = ("system", "system_prompt")
MATERIAL_NAMES = ("input", "context")
SAMPLED_ROWS = 50
"""Where rows need not all have the same fields, the columns are chosen among those of the first few."""

_CONVERSATION_ID_NAMES = ("conversation_id", "chat_id")
_REQUEST_NAMES = ("instruction", "prompt", "question")
_REPLY_NAMES = ("output", "response", "completion")
_ROLES = {
    **dict.fromkeys((*CONVERSATION_NAMES, "history"), CONVERSATION),
    **dict.fromkeys(SYSTEM_NAMES, SYSTEM),
    **dict.fromkeys((*_REQUEST_NAMES, *MATERIAL_NAMES, "problem", "query"), USER),
    **dict.fromkeys((*_REPLY_NAMES, "reasoning", "chosen", "rejected", "answer", "solution"), ASSISTANT),
}


class Speaker(NamedTuple):
    """A column that adds to a row's text, and whose words a plain string in it is."""

    column: str
    role: str | None


class Columns(NamedTuple):
    text: str
    """The main text. It is blank for a corpus whose rows have several texts, none of which leads."""
    id: str | None
    speakers: tuple[Speaker, ...] = ()
    """Where the main text is more than the string in `text`: the columns to put together. A row may lack some."""

    @property
    def sources(self) -> tuple[Speaker, ...]:
        """The columns of the main text."""
        return self.speakers or ((Speaker(self.text, None),) if self.text else ())


@dataclass(frozen=True)
class Wanted:
    """The columns to read: those that the user named, or else the usual names."""

    text: str | Sequence[str] | None = None
    """Several columns are joined."""
    id: str | None = None
    text_flag: str = "--text-column"
    usual: Sequence[Sequence[str]] = (TEXT_NAMES[:1], TEXT_NAMES[1:])
    """Usual names for the text, best group first. Two from the same group are ambiguous."""
    never: Collection[str] = ()
    """Names that are not taken for the text even when no other column holds strings."""
    doubtful: Sequence[str] = ()
    """Names that may be those of a model's answers or of the true ones, so that only the user can choose them."""
    extras: tuple[str, ...] = ()
    """More columns to read if they are there."""
    usual_ids: Sequence[str] = ID_NAMES
    chat: Literal["document"] | None = None
    """Whether a chat record is read, as one document of its turns."""
    roles: Sequence[str] = ()
    """For a document: the only roles to keep."""
    all_text: bool = False
    """Whether every other field of text follows the main text, unless the user named columns."""
    besides_named: bool = False
    """Whether they follow it even then."""
    every_field: bool = False
    """Whether blocks also have their records `in_full`, unless the user named columns or roles."""
    keep: Sequence[str] = ()
    """Fields to carry as metadata, besides the short ones."""
    chat_template: Callable[[Sequence[Turn]], str] | None = None
    """For a document: what writes out a conversation's turns, in place of a line for each."""

    @property
    def named(self) -> Sequence[str]:
        """The text columns that the user named."""
        return [self.text] if isinstance(self.text, str) else self.text or ()

    @property
    def reads_other_fields(self) -> bool:
        return self.all_text and (self.besides_named or not self.named)

    @property
    def reads_every_field(self) -> bool:
        return self.every_field and not self.named and not self.roles

    @property
    def names(self) -> set[str]:
        """Every name that would be recognised as the text column."""
        chat = (*CONVERSATION_NAMES, *_REPLY_NAMES) if self.chat else ()
        others = (*_REQUEST_NAMES, "problem", "chosen") if self.all_text else ()
        return set(map(plain, self.named)) or {*chat, *others, *(name for group in self.usual for name in group)}

    def choose(self, columns: Sequence[str], strings: Sequence[str] | None = None) -> Columns:
        """Pick among `columns`. If no name decides and just one of them holds `strings`, that is the text.

        `strings` includes lists and objects with strings inside, or else a label beside nested text would be taken.
        It is None for the header of a delimited file, which might as well be a row of text.
        """
        found = listed_columns(columns)
        id_names = [self.id] if self.id else (*self.usual_ids, *_CONVERSATION_ID_NAMES)
        id = next(iter(present(columns, id_names)), None)
        if self.id and id is None:
            raise BadInput(f"there is no id column {self.id!r}", remedy=found)
        if missing := [name for name in self.named if not present(columns, [name])]:
            raise BadInput(f"there is no column {missing[0]!r}", remedy=found)
        chat = _chat_columns(columns) if self.chat else []
        has_names = strings is not None or _is_header(columns)
        if strings is None:
            strings = columns if self.all_text and has_names else ()
        unwanted = {*self.never, *map(plain, self.extras)}
        lone = [name for name in strings if name != id and plain(name) not in unwanted]
        texts = present(columns, self.named) or self._usual_text(columns, chat, lone)
        if not texts and self.reads_every_field and has_names:
            texts = [""]
        if not self.named and len(texts) != 1:
            raise BadInput("cannot tell which column holds the text", remedy=f"{found} {self._how_to_name(columns)}")
        main = texts[-1]
        if self.chat and not self.named and main in chat:
            return Columns(main, id, _every_speaker(columns, main))
        if len(texts) > 1 or (main and self.chat and (self.roles or role_in(main) == CONVERSATION)):
            return Columns(main, id, tuple(Speaker(name, role_in(name)) for name in texts))
        return Columns(main, id)

    def choose_among(self, rows: Iterable[Any]) -> Columns | None:
        """Choose among the fields of several rows, so that a first row that lacks its text misleads nobody.

        None if none of them has fields.
        """
        objects = [row for row in rows if isinstance(row, dict)]
        names: dict[str, str] = {}
        strings: dict[str, None] = {}
        for row in objects:
            paths = {name: value_at(row, name) for name in (*self.named, self.id) if name and "." in name}
            for name, value in (row | {path: value for path, value in paths.items() if value is not None}).items():
                first = names.setdefault(plain(name), name)
                is_nested = self.all_text and isinstance(value, dict) and not are_fields_of_turn(value)
                for path, inner in leaves(value, f"{first}.") if is_nested else [(first, value)]:
                    if _may_hold_text(inner):
                        strings[path] = None
        return self.choose(list(names.values()), list(strings)) if objects else None

    def needs(self, columns: Columns, name: str, *, holds_text: bool, is_scalar: bool) -> bool:
        """Whether a column of a table must be read, for the text or for the metadata."""
        asked = [columns.id or "", *self.extras, *self.keep, *(speaker.column for speaker in columns.sources)]
        if any(plain(path) == plain(name) or plain(path).startswith(f"{plain(name)}.") for path in asked):
            return True
        if self.reads_every_field or (holds_text and self.reads_other_fields):
            return True
        if is_text_name(name) and not is_title(name):
            return self.reads_other_fields and is_scalar
        return is_scalar or (holds_text and is_label(name))

    def _how_to_name(self, columns: Sequence[str]) -> str:
        doubtful = present(columns, self.doubtful)
        if not doubtful:
            return f"Name it with {self.text_flag}."
        name = doubtful[0]
        return f"{name!r} may be the true answer or a model's. If it is a model's, give {self.text_flag} {name}."

    def _usual_text(self, columns: Sequence[str], chat: list[str], lone: list[str]) -> list[str]:
        """A chat layout ranks below `text`, which usually repeats its turns, and above the vaguer names."""
        groups = [present(columns, group) for group in self.usual]
        groups.insert(0 if self.roles else len(groups) - 1, chat)
        usual = next(filter(None, groups), [])
        if not self.all_text:
            return usual or lone
        if usual:
            return usual[:1]
        others = [name for name in lone if not is_label(name)] or lone[: len(lone) == 1]
        return [""] if len(others) > 1 else others


def _may_hold_text(value: Any) -> bool:
    return isinstance(value, str | bytes) or next(texts_in("", value), None) is not None


def role_in(column: str) -> str | None:
    """Whose words a column of this name holds, if the name says."""
    return _ROLES.get(plain(column))


def speakers_among(columns: Sequence[str], names: Iterable[str]) -> list[Speaker]:
    """Absent columns are listed too, since a later record of a JSON file may have them."""
    return [Speaker(next(iter(present(columns, [name])), name), _ROLES.get(name, USER)) for name in names]


def present(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    """The columns that have these names, in the order of the names."""
    found = []
    for name in names:
        alike = [column for column in columns if column == name]
        alike = alike or [column for column in columns if plain(column) == plain(name)]
        if len(alike) > 1:
            raise BadInput(f"{len(alike)} columns are named {name!r}", remedy="Rename all but one.")
        found += alike
    return found


def _is_header(cells: Sequence[str]) -> bool:
    """Whether the first row of a delimited file is surely names, and not text that would be lost as a header."""
    if any(len(cell.split()) > 3 for cell in cells) or len(cells) < 2:
        return len(cells) == 1 and is_text_name(cells[0]) and " " not in cells[0]
    return any(least_words(cell) for cell in cells) or all(cell.isidentifier() for cell in cells)


def _chat_columns(columns: Sequence[str]) -> list[str]:
    """The column of turns; or else, in a row with a request and a reply, the reply's."""
    if conversations := present(columns, CONVERSATION_NAMES):
        return conversations[:1]
    return present(columns, _REPLY_NAMES)[:1] if present(columns, _REQUEST_NAMES) else []


def _every_speaker(columns: Sequence[str], chat: str) -> tuple[Speaker, ...]:
    """The columns that make up a chat record's conversation, in its order."""
    if plain(chat) in CONVERSATION_NAMES:
        asked: tuple[str, ...] = (*TEXT_NAMES[1:], "context", plain(chat))
    else:
        request = plain(present(columns, _REQUEST_NAMES)[0])
        asked = ("history", *TEXT_NAMES[1:], request, *MATERIAL_NAMES, "reasoning")
    return tuple(speakers_among(columns, (*SYSTEM_NAMES, *asked, *_REPLY_NAMES)))
