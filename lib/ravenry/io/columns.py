"""Choosing the columns that hold a row's text and its id."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from ravenry.io.blocks import BadInput
from ravenry.io.config import ASSISTANT, SYSTEM, USER

ID_NAMES = ("id", "doc_id", "document_id", "docid", "_id", "uuid")
TEXT_NAMES = ("text", "content", "contents", "document", "body", "raw_content")
PROMPT_NAMES = ("prompt", "prompts")
CONVERSATION = "conversation"
"""The role of a column that holds turns, each with a role of its own."""

_CONVERSATION_NAMES = ("messages", "conversations", "conversation")
_CONVERSATION_ID_NAMES = ("conversation_id", "chat_id")
_SYSTEM_NAMES = ("system", "system_prompt")
_REQUEST_NAMES = ("instruction", "prompt", "question")
_MATERIAL_NAMES = ("input", "context")
_REPLY_NAMES = ("output", "response", "completion")
_LABEL = re.compile(
    r"(\w+_)?(id|idx|index|hash|source|dataset|subset|split|category|type|task|topic|subject|domain|tags?|label|"
    r"lang|language|license|model|name|url|date|time|timestamp|score|turns?)"
)
"""The names of columns that describe a chat record, and are no part of its text."""
_ROLES = {
    **dict.fromkeys((*_CONVERSATION_NAMES, "history"), CONVERSATION),
    **dict.fromkeys(_SYSTEM_NAMES, SYSTEM),
    **dict.fromkeys((*_REQUEST_NAMES, *_MATERIAL_NAMES), USER),
    **dict.fromkeys((*_REPLY_NAMES, "reasoning"), ASSISTANT),
}


class Speaker(NamedTuple):
    """A column that adds to a row's text, and whose words a plain string in it is."""

    column: str
    role: str | None


class Columns(NamedTuple):
    text: str
    id: str | None
    extras: tuple[str | None, ...] = ()
    speakers: tuple[Speaker, ...] = ()
    """Where the text is more than the string in `text`: the columns to put together. A row may lack some of them."""
    unread_chat: str | None = None
    """A column of turns that was passed over, because the row also has `text`."""
    unread_texts: tuple[str, ...] = ()
    """Columns of a chat record that may hold text, and that its layout has no place for."""

    @property
    def sources(self) -> tuple[Speaker, ...]:
        return self.speakers or (Speaker(self.text, None),)


@lru_cache(4096)
def plain(name: str) -> str:
    """A column's name without the differences that typing and spreadsheets bring."""
    return "_".join(name.replace("\ufeff", "").replace("-", " ").split()).casefold()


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
    extras: tuple[str, ...] = ()
    """More columns to read if they are there."""
    usual_ids: Sequence[str] = ID_NAMES
    chat: Literal["document", "answers"] | None = None
    """What a chat record becomes: one document of its turns, or a passage for each of the assistant's turns."""
    roles: Sequence[str] = ()
    """For a document: the only roles to keep."""
    prompt: str | None = None
    """For answers: the column that the user named as their prompts."""

    @property
    def named(self) -> Sequence[str]:
        """The text columns that the user named."""
        return [self.text] if isinstance(self.text, str) else self.text or ()

    @property
    def names(self) -> set[str]:
        """Every name that would be recognised as the text column."""
        chat = (*_CONVERSATION_NAMES, *_REPLY_NAMES) if self.chat else ()
        return set(map(plain, self.named)) or {*chat, *(name for group in self.usual for name in group)}

    def choose(self, columns: Sequence[str], strings: Sequence[str] = ()) -> Columns:
        """Pick among `columns`. If no name decides and just one of them holds `strings`, that is the text.

        `strings` includes lists and objects with strings inside, or else a label beside nested text would be taken.
        """
        found = f"The columns are: {', '.join(columns[:40]) or 'none'}."
        id_names = [self.id] if self.id else (*self.usual_ids, *_CONVERSATION_ID_NAMES)
        id = next(iter(_present(columns, id_names)), None)
        if self.id and id is None:
            raise BadInput(f"there is no id column {self.id!r}", remedy=found)
        extras = tuple(_named(columns, name) for name in self.extras)
        if missing := [name for name in self.named if _named(columns, name) is None]:
            raise BadInput(f"there is no column {missing[0]!r}", remedy=found)
        chat = _chat_columns(columns) if self.chat else []
        lone = [name for name in strings if name != id and name not in extras and plain(name) not in self.never]
        texts = _present(columns, self.named) or self._usual_text(columns, chat, lone)
        if not self.named and len(texts) != 1:
            raise BadInput("cannot tell which column holds the text", remedy=f"{found} Name it with {self.text_flag}.")
        chosen = Columns(texts[-1], id, extras)
        if self.chat == "answers":
            return chosen._replace(speakers=self._prompt_and_answer(columns, chosen.text))
        if self.chat and not self.named and chosen.text in chat:
            speakers = _every_speaker(columns, chosen.text)
            others = [name for name in strings or columns if name != id and name not in extras]
            return chosen._replace(speakers=speakers, unread_texts=_unread_texts(others, speakers))
        if len(texts) > 1 or (self.chat and (self.roles or _ROLES.get(plain(chosen.text)) == CONVERSATION)):
            return chosen._replace(speakers=tuple(Speaker(name, _ROLES.get(plain(name))) for name in texts))
        return chosen._replace(unread_chat=chat[0] if chat and not self.named else None)

    def _usual_text(self, columns: Sequence[str], chat: list[str], lone: list[str]) -> list[str]:
        """A chat layout ranks below `text`, which usually repeats its turns, and above the vaguer names."""
        groups = [_present(columns, group) for group in self.usual]
        groups.insert(0 if self.roles else len(groups) - 1, chat)
        return next(filter(None, [*groups, lone]), [])

    def _prompt_and_answer(self, columns: Sequence[str], text: str) -> tuple[Speaker, ...]:
        conversations = _present(columns, _CONVERSATION_NAMES)
        requests = [name for name in _present(columns, ("instruction", "question", "input")) if name != text]
        if self.prompt:
            before = [Speaker(_named(columns, self.prompt) or self.prompt, USER)]
        elif text in conversations or (conversations and not _present(columns, PROMPT_NAMES)):
            before = _speakers(columns, (*_SYSTEM_NAMES, plain(conversations[0])))
        elif requests and not _present(columns, PROMPT_NAMES):
            asked = dict.fromkeys((plain(requests[0]), *_MATERIAL_NAMES))
            before = _speakers(columns, (*_SYSTEM_NAMES, "history", *asked))
        else:
            before = [Speaker(next(iter(_present(columns, PROMPT_NAMES)), PROMPT_NAMES[0]), USER)]
        answer = Speaker(text, CONVERSATION if text in conversations else ASSISTANT)
        return (*(speaker for speaker in before if speaker.column != text), answer)


def _chat_columns(columns: Sequence[str]) -> list[str]:
    """The column of turns; or else, in a row with a request and a reply, the reply's."""
    if conversations := _present(columns, _CONVERSATION_NAMES):
        return conversations[:1]
    return _present(columns, _REPLY_NAMES)[:1] if _present(columns, _REQUEST_NAMES) else []


def _every_speaker(columns: Sequence[str], chat: str) -> tuple[Speaker, ...]:
    """All the columns of a chat record. Beside a list of turns, `prompt` only repeats the first of them."""
    if plain(chat) in _CONVERSATION_NAMES:
        asked: tuple[str, ...] = (*TEXT_NAMES[1:], "context", plain(chat))
    else:
        request = plain(_present(columns, _REQUEST_NAMES)[0])
        asked = ("history", *TEXT_NAMES[1:], request, *_MATERIAL_NAMES, "reasoning")
    return tuple(_speakers(columns, (*_SYSTEM_NAMES, *asked, *_REPLY_NAMES)))


def _unread_texts(columns: Sequence[str], speakers: Sequence[Speaker]) -> tuple[str, ...]:
    read = {plain(speaker.column) for speaker in speakers}
    if not read.isdisjoint(_CONVERSATION_NAMES):
        read |= set(PROMPT_NAMES)
    unread = (name for name in columns if "." not in name and plain(name) not in read)
    return tuple(name for name in unread if not _LABEL.fullmatch(plain(name)))


def _speakers(columns: Sequence[str], names: Sequence[str]) -> list[Speaker]:
    """Absent columns are listed too, since a later record of a JSON file may have them."""
    return [Speaker(_named(columns, name) or name, _ROLES.get(name, USER)) for name in names]


def _present(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    return [column for name in names if (column := _named(columns, name))]


def _named(columns: Sequence[str], name: str) -> str | None:
    alike = [column for column in columns if column == name] or [
        column for column in columns if plain(column) == plain(name)
    ]
    if len(alike) > 1:
        raise BadInput(f"{len(alike)} columns are named {name!r}", remedy="Rename all but one.")
    return alike[0] if alike else None
