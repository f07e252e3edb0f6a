"""From the values in a row's text columns to a document, or to answers with their prompts. All formats share this."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ravenry.io.blocks import Faults, Record
from ravenry.io.chat import NotChat, Turn, holds_turns, is_chat, turns_of
from ravenry.io.columns import CONVERSATION, Columns, Speaker, Wanted
from ravenry.io.config import ASSISTANT, ROLES
from ravenry.runtime.record import HALF_CHARACTERS

GAP = "\u241e"
"""Stands where `--roles` left turns out of a document, so that no match runs from one side to the other."""
UNANSWERED = "conversations_without_answer"
UNKNOWN_ROLES = "turns_of_unknown_roles"

KINDS = {type(None): "null", bool: "true or false", int: "a number", float: "a number", list: "a list"}
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class _NoText(Exception):
    def __init__(self, cause: str, remedy: str = "") -> None:
        self.cause, self.remedy = cause, remedy


class _Answer(NamedTuple):
    prompt: str | None
    text: str
    reasoning: str | None = None


class RowText:
    """Makes records of one file's or table's rows."""

    def __init__(self, wanted: Wanted, columns: Columns, faults: Faults) -> None:
        self._wanted, self._columns, self._faults = wanted, columns, faults

    def records(self, values: Sequence[Any], row: Record, where: int | str) -> list[Record]:
        """`row` with its text, given a value for each of `Columns.sources`. A chat log's row may give several."""
        try:
            if self._wanted.chat == "answers":
                return [self.mended(row._replace(**answer._asdict())) for answer in self._answers(values)]
            document = self.mended(row._replace(text=self._document(values)))
            self._faults.counts.update(
                f"records_whose_column_{name}_is_not_read" for name in self._columns.unread_texts
            )
            return [document]
        except _NoText as fault:
            self._faults.report("records_without_text", fault.cause, where, fault.remedy)
            return []

    def mended(self, record: Record) -> Record:
        """The record with U+FFFD for each half of a surrogate pair, as when an emoji was cut in two."""
        text, id, prompt, reasoning, *extras = (
            mended(value, self._faults) if value else value
            for value in (record.text, record.id, record.prompt, record.reasoning, *record.extras)
        )
        return Record(text or "", id, record.row, record.line, tuple(extras), prompt, reasoning)

    def _document(self, values: Sequence[Any]) -> str:
        speakers, roles = self._columns.sources, self._wanted.roles
        if len(values) == 1 and speakers[0].role != CONVERSATION:
            self._check_text(values[0])
        turns = self._all_turns(speakers, values)
        if not turns and not any(map(holds_turns, values)):  # such as one word in a column called `conversation`
            turns = [Turn(None, value) for value in values if isinstance(value, str)]
            self._check_text(turns[0].text if turns else None)
        if roles and (strange := [turn.role for turn in turns if turn.role not in ROLES]):
            cause = "the record is not a chat" if strange[0] is None else f"a turn has the role {strange[0]!r}"
            raise _NoText(f"{cause}, so --roles cannot choose in it", "Leave out --roles to read all of its text.")
        pieces: list[str] = []
        for turn in (turn for turn in turns if turn.text or turn.aside):
            if not roles or turn.role in roles:
                pieces += filter(None, (turn.aside, turn.text))
            elif pieces and pieces[-1] is not GAP:
                pieces.append(GAP)
        return "\n".join(pieces[:-1] if pieces and pieces[-1] is GAP else pieces)

    def _answers(self, values: Sequence[Any]) -> list[_Answer]:
        (*asking, answering), (*asked, answer) = self._columns.sources, values
        is_plain_pair = len(asked) == 1 and CONVERSATION not in (asking[0].role, answering.role)
        if is_plain_pair and isinstance(answer, str) and not is_chat(asked[0]):
            return [_Answer(label(asked[0]), answer)]
        if answering.role != CONVERSATION or not holds_turns(answer):
            self._check_text(answer)
        if answering.role == CONVERSATION and not holds_turns(answer):
            return [_Answer(None, answer)]
        before, turns = self._all_turns(asking, asked), self._turns(answering, answer)
        if isinstance(answer, str) and before and before[-1].role == ASSISTANT and before[-1].text in answer:
            if answer.strip() == before[-1].text.strip():  # the log has the answer in both columns
                before.pop()
            elif all(turn.text.strip() in answer for turn in before):  # the text is the whole chat, in its template
                before, turns = [], before
        if before and turns and turns[0].role != ASSISTANT:
            before = [turn for turn in before if turn not in turns]
        return self._assistants_turns(before, turns)

    def _assistants_turns(self, before: list[Turn], turns: list[Turn]) -> list[_Answer]:
        answers: list[_Answer] = []
        thoughts: list[str] = []
        prompt = "".join(_as_lines(turn) for turn in before)
        for turn in turns:
            thoughts += filter(None, [turn.reasoning])
            if turn.role == ASSISTANT and (turn.text or not turn.aside):
                answers.append(_Answer(prompt, turn.text, "\n".join(thoughts) or None))
                thoughts = []
            elif turn.role not in ROLES:
                self._faults.counts[UNKNOWN_ROLES] += 1
            prompt += _as_lines(turn)
        if not answers:
            self._faults.counts[UNANSWERED] += 1
        return answers

    def _check_text(self, value: Any) -> None:
        """The main column must hold a string or, where chats are read, turns."""
        if isinstance(value, str) or (self._wanted.chat and is_chat(value)):
            return
        name, remedy = self._columns.text, ""
        if isinstance(value, dict) and value:
            remedy = f"Name a field inside it, such as {name}.{next(iter(value))}, with {self._wanted.text_flag}."
        kind = KINDS.get(type(value), "an object")
        raise _NoText(f"the text is {kind}, not a string, in the record's field {name!r}", remedy)

    def _all_turns(self, speakers: Sequence[Speaker], values: Sequence[Any]) -> list[Turn]:
        return [turn for speaker, value in zip(speakers, values, strict=True) for turn in self._turns(speaker, value)]

    def _turns(self, speaker: Speaker, value: Any) -> list[Turn]:
        """A column that is named like a conversation may hold only its number or its name, which add no turn."""
        if value is None:
            return []
        if speaker.role == CONVERSATION and not holds_turns(value):
            is_transcript = isinstance(value, str) and len(value.split(maxsplit=1)) > 1
            return [Turn(None, _as_text(value))] if is_transcript or len(self._wanted.named) > 1 else []
        if speaker.role != CONVERSATION and not is_chat(value):
            return [Turn(speaker.role, _as_text(value))]
        try:
            return turns_of(value)
        except NotChat as problem:
            remedy = f"If the text is in another column, name that with {self._wanted.text_flag}."
            raise _NoText(f"the column {speaker.column!r} {problem}", remedy) from None


def label(value: Any) -> str | None:
    """A value that is not the text, such as an id, as a string."""
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def mended(text: str, faults: Faults) -> str:
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        text, count = _HALF_CHARACTER.subn("\ufffd", text)
        faults.counts[HALF_CHARACTERS] += count
    return text


def _as_lines(turn: Turn) -> str:
    return "".join(text if text.endswith("\n") else f"{text}\n" for text in (turn.aside, turn.text) if text)


def _as_text(value: Any) -> str:
    """A column that is joined to others may hold a number, a list of paragraphs, or a system message in parts."""
    if isinstance(value, dict):
        value = value["text"] if "text" in value else list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(_as_text, value)))
    return value.decode(errors="replace") if isinstance(value, bytes) else label(value) or ""
