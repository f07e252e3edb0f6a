"""From a record to an item, by a layout."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any, TypeGuard

from ravenry.contamination.method.items import Item
from ravenry.contamination.reading.fields import Record, strings_in, text_at
from ravenry.contamination.reading.layouts import USUAL_PASSAGES, Layout, is_conversation
from ravenry.io import cells
from ravenry.io.blocks import BadInput
from ravenry.io.chat import NotChat, turns_of
from ravenry.io.config import ASSISTANT, USER
from ravenry.io.fields import plain, value_at

_CHOICE_LABEL = re.compile(r"^(\([A-Z]\)|-) ")


def item_of(record: Record, layout: Layout, text_columns: tuple[str, ...], id: Any, line: int | None) -> Item:
    """Its `text` is that of the `text_columns`. If there are none, it is the passage and the question."""
    question, passage, answer = _joined(record, layout.question, "\n"), text_at(record, layout.passage), ""
    if layout.chat and not layout.question:
        question, answer = _read_chat(value_at(record, layout.chat), layout.chat)
    text = _joined(record, text_columns, " ") or " ".join(filter(None, (passage, question)))
    question = question.replace("\r\n", "\n")
    if layout.passage_after and not passage and question.startswith(layout.passage_after):
        passage, _, question = question.removeprefix(layout.passage_after).strip().rpartition("\n")
    choices, marks = _choices(record, layout)
    if layout.choices_after and layout.choices_after in question:
        question, _, listed = question.rpartition(layout.choices_after)
        choices = [_CHOICE_LABEL.sub("", choice) for choice in listed.splitlines()]
    given = next((value for path in layout.answer if (value := value_at(record, path)) not in (None, [], "")), None)
    if isinstance(given, str) and layout.answer_is_list:
        given = cells.written_list(given) or given
    if given is not None and layout.answer[0] in layout.choices:  # the column holds the right choice itself
        answer = str(given).strip()
    elif given is not None:
        keys = value_at(record, layout.keys) if layout.keys else layout.labels
        answer = _answer_text(given[0] if isinstance(given, list) else given, choices, keys or ())
    elif marks and len(marks) == len(choices):
        answer = choices[marks.index(max(marks))]
    return Item(None if id is None else str(id), line, text, question, passage, tuple(choices), answer)


def _joined(record: Record, paths: tuple[str, ...], between: str) -> str:
    """A column that only repeats another inside a template, as `prompt` may repeat `question`, is left out."""
    texts = {path: text_at(record, (path,), between) for path in paths}
    asked = [text for path, text in texts.items() if plain(path) not in USUAL_PASSAGES and len(text.split()) > 3]
    repeats = {path for path, text in texts.items() if any(own != text and own in text for own in asked)}
    kept = (text for path, text in texts.items() if text and (path not in repeats or plain(path) in USUAL_PASSAGES))
    return between.join(dict.fromkeys(kept))


def _read_chat(value: Any, column: str) -> tuple[str, str]:
    """What the user says, and the assistant's last reply."""
    if not is_conversation(value):
        return "\n".join(strings_in(value)), ""
    try:
        turns = turns_of(value)
    except NotChat as problem:
        raise BadInput(f"the column {column!r} {problem}") from None
    asked = [turn.text.strip() for turn in turns if turn.role == USER] or [turn.text.strip() for turn in turns]
    return "\n".join(asked), turns[-1].text.strip() if len(turns) > 1 and turns[-1].role == ASSISTANT else ""


def _choices(record: Record, layout: Layout) -> tuple[list[str], list[float]]:
    """The choices, and a mark for each if the record has those."""
    values = [value_at(record, path) for path in layout.choices]
    marks = value_at(record, layout.marks) if layout.marks else None
    if len(values) == 1 and isinstance(values[0], Mapping) and "text" not in values[0]:
        marked = {choice: mark for choice, mark in values[0].items() if mark is not None}
        if _are_numbers(list(marked.values())):
            values, marks = list(marked), list(marked.values())
    elif len(values) == 1 and isinstance(values[0], str):
        values = cells.written_list(values[0]) or values
    return [text.strip() for text in strings_in(values, numbers=True)], marks if _are_numbers(marks) else []


def _are_numbers(values: Any) -> TypeGuard[list[float]]:
    return isinstance(values, list) and all(isinstance(value, int | float) for value in values)


def _answer_text(given: Any, choices: Sequence[str], keys: Sequence[Any]) -> str:
    """An answer may name its choice by a key, a letter or a number from 0."""
    text = next(strings_in(given, numbers=True), "").strip()
    if not choices or (isinstance(given, str) and text in choices and text not in (*keys, *ascii_uppercase)):
        return text
    for names in (keys, ascii_uppercase, range(len(choices))):
        by_name = dict(zip(map(str, names), choices, strict=False))
        if text.strip("()") in by_name:
            return by_name[text.strip("()")]
    return text
