"""A record with all of its fields, for a command that seeks values and not passages.

The main text comes first, and then each other field that holds a sentence. The short fields follow together, ids and
numbers included, in the record's order and each on a line `name: value`. So a column's name says what a bare number is,
and the fields before a value are the text that leads up to it. A text that the record has already said is not repeated.
In a list, numbers of under seven digits are passed over, since they are token ids, offsets or an embedding.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ravenry.io.cells import written_list
from ravenry.io.chat import holds_turns, is_chat
from ravenry.io.field_kinds import PHRASE_WORDS, SENTENCE_WORDS, count_words, is_text_name, number_text

_LEAST_IN_LIST = 10**6
_KEY_IS_DATA = re.compile(r"@|\d{3}")
_WHOLE_FLOAT = re.compile(r"\A(\d+)\.0\Z")
"""As pandas writes a column of integers that has a blank."""


def parts_of(row: Mapping[str, Any], main: str, read: Collection[str], turns: Collection[str]) -> list[str]:
    """The texts of a record, given the `main` one, the columns that were `read` for it, and its `turns`."""
    texts, lines, said = [main], [], set(turns)
    for column, cell in row.items():
        if column in read and not isinstance(cell, list | dict):
            continue
        for name, value in _values(str(column), cell):
            words = count_words(value)
            is_text = words >= SENTENCE_WORDS or is_text_name(name)
            if (is_text and value in said) or (
                (column in read or (is_text and words >= PHRASE_WORDS)) and value in main
            ):
                continue
            if is_text:
                said.add(value)
            if words >= SENTENCE_WORDS:
                texts.append(value)
            else:
                lines.append(f"{name}: {value}" if name else value)
    return list(filter(None, [*texts, "\n".join(lines)]))


def _values(column: str, cell: Any) -> Iterator[tuple[str, str]]:
    """Each string and number in a cell, with its dotted name. A key that is itself data comes once, with no name."""
    if isinstance(cell, str) and holds_turns(cell) and is_chat(written_list(cell)):
        cell = written_list(cell)
    pending = [("", column, cell)]
    while pending:
        outer, key, value = pending.pop()
        if _KEY_IS_DATA.search(key):
            yield "", key
            key = ""
        name = f"{outer}.{key}".strip(".")
        if isinstance(value, dict):
            pending += ((name, str(inner), item) for inner, item in reversed(value.items()))
        elif isinstance(value, list):
            pending += ((name, "", item) for item in reversed(value) if not _is_small_number(item))
        elif text := _text_of(value):
            yield name, text


def _is_small_number(value: Any) -> bool:
    return isinstance(value, int | float) and value < _LEAST_IN_LIST


def _text_of(value: Any) -> str:
    if value is None or isinstance(value, bool) or value != value:
        return ""
    if isinstance(value, int | float):
        return number_text(value)
    return _WHOLE_FLOAT.sub(r"\1", value.decode(errors="replace") if isinstance(value, bytes) else str(value))
