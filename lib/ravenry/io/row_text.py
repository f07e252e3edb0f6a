"""From a row to a document: its main text or its chat, and then every other field of text. All formats share this.

The main text comes first, so a source's offsets are offsets into that column. It is `text`; else a chat; else
`content`, `contents`, `document`, `body` or `raw_content`. Every other field of text follows, at any depth, after a
line `␞` that no match runs across. What the record has already said is not repeated. Several `--text-column` are joined
by line feeds.

The id is `id`, `doc_id`, `document_id`, `docid`, `_id`, `uuid`, `conversation_id` or `chat_id`. A nested field is named
with dots, as in `meta.url`, and in JSON a number picks from a list, as in `choices.0.text`.

`--roles` refuses a record that is no chat. Where it leaves turns out of the middle, the line `␞` stands in their place.
It also leaves out a `text` column beside the chat, and any other whose name does not say who speaks: `chosen`,
`rejected`, `answer` and `solution` are the assistant's. To narrow only a part of a corpus, index the rest and append
the chats with `--roles`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ravenry.io.blocks import Faults, Record, Records, Row, block_of, in_groups, invalid_utf8, report_utf8
from ravenry.io.cells import written_list
from ravenry.io.chat import NotChat, Turn, are_fields_of_turn, holds_turns, is_chat, turns_of
from ravenry.io.columns import CONVERSATION, Columns, Speaker, Wanted, role_in
from ravenry.io.config import ROLES
from ravenry.io.every_field import parts_of
from ravenry.io.field_kinds import (
    PHRASE_WORDS,
    SENTENCE_WORDS,
    count_words,
    is_label,
    is_plain_label,
    is_text,
    is_text_name,
    is_title,
    least_words,
    texts_in,
)
from ravenry.io.fields import by_plain_name, first_value, leaves, plain, value_at
from ravenry.io.metadata import Meta, describe, opened_wrappers
from ravenry.runtime.record import HALF_CHARACTERS

GAP = "\u241e"
"""Stands between the fields of a document, and where `--roles` left turns out, so that no match runs across."""
KINDS = {type(None): "null", bool: "true or false", int: "a number", float: "a number", list: "a list"}

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_REMEMBERED_KEYS = 50


class NoText(Exception):
    """A row lacks the text that it should have."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        self.cause, self.remedy = cause, remedy


class RowText:
    """Makes documents of one file's or table's rows."""

    def __init__(self, wanted: Wanted, columns: Columns | None, faults: Faults) -> None:
        """Without `columns`, the first row that has fields decides them."""
        self.wanted, self.faults = wanted, faults
        self.columns = columns
        self._sources_by_keys: dict[tuple[str, ...], list[Speaker]] = {}

    def blocks(self, rows: Iterable[Row]) -> Iterator[Records]:
        return map(self.block, in_groups(self.records(rows)))

    def records(self, rows: Iterable[Row]) -> Iterator[Record]:
        """A record for each row that has text. The others are reported as faults."""
        for row in rows:
            text = self.document(row.values, row.where)
            if text is not None:
                yield Record(text, self._id_of(row.values), row.number, row.line, row.values)

    def block(self, records: list[Record]) -> Records:
        block = block_of(records)
        self.attach_fields(block, lambda numbers: [records[number].fields for number in numbers])
        return block

    def attach_fields(self, block: Records, rows_of: Callable[[Sequence[int]], list[Any]]) -> None:
        """Give a block its metadata and its extra columns. `rows_of` gives the rows of some of its records."""
        block.meta = lambda numbers: [self._meta_of(row) for row in rows_of(numbers)]
        if self.wanted.reads_every_field:
            block.in_full = [mended(self._in_full(row), Faults()) for row in rows_of(range(len(block.rows)))]
        if self.wanted.extras:
            rows = rows_of(range(len(block.rows)))
            block.extras = {
                name: [mended_value(label(value_at(row, name)), Faults()) for row in rows]
                for name in self.wanted.extras
            }

    def document(self, row: Any, where: int | str) -> str | None:
        """A row's text, or None if it has none and is skipped."""
        try:
            return mended(self._document(row), self.faults)
        except NoText as fault:
            self.faults.report("records_without_text", fault.cause, where, fault.remedy)
        except UnicodeDecodeError as error:
            report_utf8(self.faults, error, where)
        except RecursionError:
            self.faults.report("records_without_text", "the record is nested too deeply", where)
        return None

    @property
    def has_plain_main_text(self) -> bool:
        """Whether the string in a row's main column starts its document as it is."""
        assert self.columns is not None
        is_plain = [tuple(source) for source in self.columns.sources] == [(self.columns.text, None)]
        return is_plain and self.wanted.reads_other_fields and not self.wanted.roles

    def after_main_text(self, main: bytes, name: str, value: str) -> str | None:
        """Give what follows a plain main text, if this is the row's only other field that may be text.

        None if the whole row must decide.
        """
        if not main or holds_turns(value):
            return None
        if is_plain_label(name, value) or not self._texts_of(name, value):
            return ""
        is_said = value.encode() in main if count_words(value) >= PHRASE_WORDS else value.encode() == main
        return "" if is_said else f"\n{GAP}\n{value}"

    def least_words(self, name: str) -> int:
        """How many words make a field of this name text. Where no column leads, one word is enough."""
        assert self.columns is not None
        unknown = 1 if self.columns.text in ("", name) else PHRASE_WORDS
        return least_words("id" if name == self.columns.id else name) or unknown

    def _id_of(self, row: Any) -> str | None:
        id = label(value_at(row, self.columns.id)) if self.columns and self.columns.id else None
        return id and mended(id, self.faults)

    def _meta_of(self, row: Any) -> Meta:
        if self.columns is None or not isinstance(row, dict):
            return {}
        read = [speaker.column for speaker in self._sources(row) if not is_title(speaker.column)]
        read += [self.columns.id or ""]
        return describe(row, read, self.wanted.keep, carry_unknown=bool(self.columns.text))

    def _document(self, row: Any) -> str:
        if isinstance(row, list) and is_chat(row) and self.wanted.chat:
            return self._joined(speaker_turns(Speaker("the record", CONVERSATION), row, self.wanted))
        if not isinstance(row, dict):
            if isinstance(row, str) and not self.wanted.roles:
                return row
            raise NoText(f"the record is {KINDS.get(type(row), 'a string')}, not an object")
        self.columns = self.columns or self.wanted.choose_among([row])
        sources = self._sources(row)
        turns = self._main_turns(row, sources)
        main = self._joined(turns)
        if not self.wanted.reads_other_fields:
            self._check_has_text(row, turns, {})
            return main
        others = self._other_fields(row, sources, turns, main)
        if not self.wanted.reads_every_field:
            self._check_has_text(row, turns, others)
        return f"\n{GAP}\n".join(filter(None, [main, *others.values()])) if others else main

    def _in_full(self, row: Any) -> str:
        """A short value that leads only for want of any text, such as a phone number, stays among the fields."""
        if not isinstance(row, dict):
            return self._document(row)
        assert self.columns is not None
        sources = self._sources(row)
        turns = self._main_turns(row, sources)
        main = self._joined(turns)
        if not (
            turns and (self.columns.speakers or is_text_name(self.columns.text) or count_words(main) >= SENTENCE_WORDS)
        ):
            main, sources, turns = "", [], []
        parts = parts_of(row, main, {speaker.column for speaker in sources}, [turn.text for turn in turns])
        return f"\n{GAP}\n".join(parts)

    def _sources(self, row: dict[str, Any]) -> list[Speaker]:
        """The columns of the main text that a row with these keys may have, as it spells them."""
        assert self.columns is not None
        keys = tuple(row)
        if keys not in self._sources_by_keys:
            if len(self._sources_by_keys) > _REMEMBERED_KEYS:
                self._sources_by_keys.clear()
            spelled = by_plain_name(keys)
            self._sources_by_keys[keys] = [
                Speaker(name if name in row else spelled.get(plain(name), name), role)
                for name, role in self.columns.sources
                if "." in name or plain(name) in spelled
            ]
        return self._sources_by_keys[keys]

    def _main_turns(self, row: dict[str, Any], sources: list[Speaker]) -> list[Turn]:
        """A main column that holds neither a string nor turns gives none, and is read as other fields are."""
        assert self.columns is not None
        values = [value_at(row, speaker.column) for speaker in sources]
        if len(self.columns.sources) == 1 and sources and sources[0].role != CONVERSATION:
            if isinstance(values[0], str | bytes):
                return [Turn(sources[0].role, _as_text(values[0]))]
            if not (self.wanted.chat and isinstance(values[0], list) and is_chat(values[0])):
                return []
        turns = [turn for own in zip(sources, values, strict=True) for turn in speaker_turns(*own, self.wanted)]
        if turns:
            return turns
        if any(map(holds_turns, values)):
            return [Turn(self.wanted.roles[0] if self.wanted.roles else None, "")]
        # Such as one word in a column called `conversation`.
        return [Turn(None, value) for value in values if isinstance(value, str)]

    def _check_has_text(self, row: dict[str, Any], turns: list[Turn], others: dict[str, str]) -> None:
        """A row may lack its main text only if it has other text than a title."""
        assert self.columns is not None
        name = self.columns.text
        if turns or not all(map(is_title, others)) or (not name and (others or not self.wanted.roles)):
            return
        if not name:
            raise NoText("the record is not a chat, so --roles cannot choose in it", "Leave out --roles.")
        value = value_at(row, name)
        if value is None and plain(name.partition(".")[0]) not in by_plain_name(tuple(row)) and name not in row:
            raise NoText(f"the record has no field {name!r}", f"Its fields are: {', '.join(list(row)[:40]) or 'none'}.")
        raise not_a_string(name, value, self.wanted.text_flag)

    def _joined(self, turns: list[Turn]) -> str:
        """The turns that `--roles` chose, each on lines of its own, unless a chat template writes them out."""
        if self.wanted.chat_template and turns and all(turn.role for turn in turns):
            return self.wanted.chat_template(turns)
        roles = self.wanted.roles
        if roles and (strange := [turn.role for turn in turns if turn.role not in ROLES]):
            cause = "the record is not a chat" if strange[0] is None else f"a turn has the role {strange[0]!r}"
            raise NoText(f"{cause}, so --roles cannot choose in it", "Leave out --roles to read all of its text.")
        pieces: list[str] = []
        for turn in (turn for turn in turns if turn.text or turn.aside):
            if not roles or turn.role in roles:
                pieces += filter(None, (turn.aside, turn.text))
            elif pieces and pieces[-1] is not GAP:
                pieces.append(GAP)
        return "\n".join(pieces[:-1] if pieces and pieces[-1] is GAP else pieces)

    def _other_fields(
        self, row: dict[str, Any], sources: list[Speaker], turns: list[Turn], main: str
    ) -> dict[str, str]:
        """The text of each other field, without what the row has already said, as `prompt` repeats a first turn."""
        read = {speaker.column for speaker in sources} if turns else set()
        rest = {name: value for name, value in row.items() if name not in read and not is_plain_label(name, value)}
        said = {turn.text for turn in turns}
        others = {}
        for name, value in self._fields_of(opened_wrappers(rest)):
            texts = self._chosen_turns(name, value) if self.wanted.roles else self._texts_of(name, value)
            if texts is None:
                continue
            is_phrase = len(texts) > 1 or (bool(texts) and count_words(texts[0]) >= PHRASE_WORDS)
            new = [text for text in texts if text is GAP or not (text in said or (is_phrase and text in main))]
            said.update(new)
            others[name] = "\n".join(new)
        return others

    def _fields_of(self, row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for name, value in row.items():
            if isinstance(value, dict) and not are_fields_of_turn(value):
                yield from leaves(value, f"{name}.")
            elif value is not None:
                yield name, value

    def _texts_of(self, name: str, value: Any) -> list[str] | None:
        """None for a field that is no text."""
        assert self.columns is not None
        least = self.least_words(name)
        name = "id" if name == self.columns.id else name
        if isinstance(value, bytes):
            if not is_text(name, value.decode(errors="replace"), least):
                return None
            value = value.decode()
        if isinstance(value, str):
            if not is_text(name, value, least):
                return None
            value = written_list(value) if holds_turns(value) and is_chat(written_list(value)) else value
        if isinstance(value, str):
            return [value]
        texts = list(texts_in(name, value))
        return texts if texts and (is_label(name) or sum(map(count_words, texts)) >= least) else None

    def _chosen_turns(self, name: str, value: Any) -> list[str] | None:
        """Under `--roles`, another field is read only if its name says whose words it holds, as `rejected` does."""
        role = role_in(name)
        if role is None:
            return None
        if isinstance(value, str) and holds_turns(value) and is_chat(written_list(value)):
            value = written_list(value)
        chosen = self._joined(speaker_turns(Speaker(name, role), value, self.wanted))
        return [chosen] if chosen else []


def speaker_turns(speaker: Speaker, value: Any, wanted: Wanted) -> list[Turn]:
    """A column's value as turns. One named like a conversation may hold only its number or name, and has none."""
    if value is None:
        return []
    if speaker.role == CONVERSATION and not holds_turns(value):
        is_transcript = isinstance(value, str | bytes) and len(value.split(maxsplit=1)) > 1
        return [Turn(None, _as_text(value))] if is_transcript or len(wanted.named) > 1 else []
    if speaker.role != CONVERSATION and not (is_chat(value) and (isinstance(value, list) or are_fields_of_turn(value))):
        return [Turn(speaker.role, _as_text(value))]
    try:
        return turns_of(value)
    except NotChat as problem:
        remedy = f"If the text is in another column, name that with {wanted.text_flag}."
        raise NoText(f"the column {speaker.column!r} {problem}", remedy) from None


def not_a_string(name: str, value: Any, flag: str) -> NoText:
    """The fault of a column that should hold a string."""
    remedy = ""
    if isinstance(value, dict) and value:
        remedy = f"Name a field inside it, such as {name}.{next(iter(value))}, with {flag}."
    kind = KINDS.get(type(value), "an object")
    return NoText(f"the text is {kind}, not a string, in the record's field {name!r}", remedy)


def label(value: Any) -> str | None:
    """A value that is not the text, such as an id, as a string."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.hex() if invalid_utf8(value) else value.decode()
    return json.dumps(value, ensure_ascii=False, default=str) if type(value) in (*KINDS, dict) else str(value)


def first_label(row: Any, paths: Iterable[str]) -> str | None:
    """The first of these fields that a row has, as a string without the space around it. None if it is blank."""
    return (label(first_value(row, paths)) or "").strip() or None


def mended(text: str, faults: Faults) -> str:
    """The text with U+FFFD for each half of a surrogate pair, as when an emoji was cut in two."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        text, count = _HALF_CHARACTER.subn("\ufffd", text)
        faults.counts[HALF_CHARACTERS] += count
    return text


def mended_value(value: Any, faults: Faults) -> Any:
    """The same for every string in a parsed value. NaN, which Python writes for a missing value, becomes None."""
    if isinstance(value, str):
        return mended(value, faults)
    if isinstance(value, list):
        return [mended_value(item, faults) for item in value]
    if isinstance(value, dict):
        return {mended(str(name), faults): mended_value(item, faults) for name, item in value.items()}
    return None if isinstance(value, float) and value != value else value


def _as_text(value: Any) -> str:
    """A column that is joined to others may hold a number, a list of paragraphs, or a system message in parts."""
    if isinstance(value, dict | list):
        return "\n".join(texts_in("answer", value))
    return value.decode() if isinstance(value, bytes) else label(value) or ""
