"""Layouts: which columns of a benchmark hold its question, passage, choices and answer.

These are read from their authors' files or the hub's: GSM8K, MGSM, SVAMP, HumanEval, MBPP, SWE-bench, LiveCodeBench,
MMLU, ARC, OpenBookQA, HellaSwag, WinoGrande, PIQA, TruthfulQA, BIG-Bench, BIG-Bench Hard, SQuAD, GPQA, SciQ, MedMCQA,
MuSR, Belebele, PopQA, DROP and MT-Bench. In a chat record, the user's turns are the question and the last reply is the
answer. Plain text has an item per line.

Any other table needs usual names, such as `question`, `prompt`, `context`, `choices` and `answer`, or flags that name
its columns. There, `NAME=COLUMN` is for one benchmark only, `a.b` and `a.0` lead into objects and lists, and `1`, `2`
and so on are the columns of a file with no header. Beside usual names, a long column of unknown meaning is refused,
since it may be the passage.

`--layouts` adds layouts by name, such as `our-quiz: {question: stem, choices: options.text, answer: correct}`. An
answer may be a choice's text, its letter or its number from 0.

| Key | Holds |
|---|---|
| `question`, `passage`, `choices`, `answer`, `id` | Columns. All but `id` may be lists. |
| `answer_is_list` | `true` if the answer is a list written out as text. Its first entry counts. |
| `chat` | A column of turns, in place of `question` and `answer` |
| `keys`, `labels` | A column, or a fixed list, of the names by which the answer picks a choice |
| `marks` | A column with a number per choice, of which the largest is right |
| `choices_after` | Text in the question, after which each line is a choice |
| `passage_after` | Text that starts a question whose lines, but for the last, are a passage |
| `within` | The lists that lead to nested items, such as `[paragraphs, qas]` |
| `has`, `only` | Columns that a file must also have; the only ones that it may have |
| `cells` | For a file with no header, a regular expression for each cell |
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError, field_validator, model_validator

from ravenry.contamination.reading.fields import Record, text_at
from ravenry.io.blocks import BadInput
from ravenry.io.chat import holds_turns, is_chat
from ravenry.io.field_kinds import is_label
from ravenry.io.fields import column_names, listed_columns, plain, value_at
from ravenry.io.passages import ROW_ID_NAMES
from ravenry.runtime.config import Settings, one_or_many, unknown_name_message
from ravenry.runtime.errors import InputError
from ravenry.runtime.yaml_files import load_yaml

USUAL_PASSAGES = (
    *("text", "context", "passage", "article", "content", "document", "body", "narrative", "story", "paragraph"),
)
USUAL_QUESTIONS = (
    *("question", "prompt", "input", "instruction", "query", "problem", "goal", "ctx", "premise", "hypothesis"),
    *("sentence", "sentence1", "sentence2", "sentence_good"),
)
USUAL_COLUMNS = (*USUAL_QUESTIONS, *USUAL_PASSAGES)
_USUAL_CHOICES = ("choices", "options")
_USUAL_ANSWERS = ("solution", "answer", "answers", "target", "output", "response", "reference", "ideal")
_NO_PART_OF_QUESTION = re.compile(
    r"(\w+_)?(answer|solution|target|output|response|completion|reference|ideal|gold|choice|option|ending|distractor"
    r"|explanation|rationale|reasoning|analysis|cot|step|hint|note|comment|code|test|patch|equation|rubric|metadata"
    r"|meta|bad)s?(_\w+|\d+)?"
)
_LONG_WORDS = 10
USUAL, LONE = "usual names", "only text column"
"""The names of the two layouts that are made from a file's own columns."""

Paths = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]


class Layout(Settings):
    """One layout. The module's docstring explains each key."""

    name: str = ""
    question: Paths = ()
    passage: Paths = ()
    choices: Paths = ()
    answer: Paths = ()
    answer_is_list: bool = False
    id: str | None = None
    chat: str | None = None
    keys: str | None = None
    labels: Paths = ()
    marks: str | None = None
    choices_after: str | None = None
    passage_after: str | None = None
    within: Paths = ()
    has: Paths = ()
    only: Paths = ()
    cells: Paths = ()

    @field_validator("cells")
    @classmethod
    def _are_patterns(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        try:
            list(map(re.compile, patterns))
        except re.error as error:
            raise ValueError(f"must be regular expressions ({error})") from None
        return patterns

    @model_validator(mode="after")
    def _asks_something(self) -> Layout:
        if not self.question and not self.chat:
            raise ValueError("needs `question` or `chat`")
        return self

    def fits(self, records: Sequence[Record]) -> bool:
        """Whether these records have its columns. Answers may be withheld."""
        items = [item for record in records for item in self.items_of(record)]
        if self.cells or not items:
            return False
        if self.only and not {plain(name) for item in items for name in item} <= set(map(plain, self.only)):
            return False
        if self.chat and not any(is_conversation(value_at(item, self.chat)) for item in items):
            return False
        needed = (*self.has, *self.question, *self.choices)
        return all(any(value_at(item, path) is not None for item in items) for path in needed)

    def fits_cells(self, rows: Sequence[Sequence[str]]) -> bool:
        """Whether these are its rows in a file with no header. The first must fit, and nearly all others."""
        fitting = [
            len(row) == len(self.cells) and all(map(_is_like, self.cells, row))
            for row in (_without_padding(row, len(self.cells)) for row in rows)
        ]
        return bool(self.cells and rows) and fitting[0] and sum(fitting) >= 0.9 * len(rows)

    def items_of(self, record: Record, depth: int = 0) -> list[Record]:
        """The record, or those nested in it, each with the fields of the records around it."""
        if depth == len(self.within):
            return [record]
        inner = record.get(self.within[depth])
        around = {name: value for name, value in record.items() if name != self.within[depth]}
        nested = (own for own in inner if isinstance(own, dict)) if isinstance(inner, list) else ()
        return [item for own in nested for item in self.items_of(around | own, depth + 1)]


def is_conversation(value: Any) -> bool:
    return is_chat(value) or (isinstance(value, str) and holds_turns(value))


def _is_like(pattern: str, cell: str) -> bool:
    return bool(re.fullmatch(pattern, cell.strip(), re.DOTALL))


def _without_padding(row: Sequence[str], width: int) -> Sequence[str]:
    return row if any(cell.strip() for cell in row[width:]) else row[:width]


@cache
def published_layouts() -> list[Layout]:
    return parse_layouts("layouts.yaml", files(__package__).joinpath("layouts.yaml").read_text("utf-8"))


def parse_layouts(path: str, text: str) -> list[Layout]:
    described = load_yaml(path, text, all_text=True)
    if not isinstance(described, dict) or not all(isinstance(own, dict) for own in described.values()):
        raise InputError(f"{path} must hold each layout's name, and under it lines such as `question: COLUMN`.")
    layouts = []
    for name, keys in described.items():
        if unknown := [key for key in keys if key not in Layout.model_fields]:
            raise InputError(f"{path}, layout {name}: {unknown_name_message(unknown[0], Layout.model_fields, 'key')}")
        try:
            layouts.append(Layout.model_validate({**keys, "name": str(name)}))
        except ValidationError as error:
            problem = error.errors()[0]
            cause = " ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
            raise InputError(f"{path}, layout {name}: {cause}.") from None
    return layouts


def usual_layout(records: list[Record]) -> Layout | None:
    """A layout of the columns with usual names. Beside a question, a column such as `context` is its passage."""
    names = column_names(records)
    questions, passages = _among(names, USUAL_QUESTIONS), _among(names, USUAL_PASSAGES)
    if not questions and not passages:
        return None
    return Layout(
        name=USUAL, question=questions or passages, passage=passages if questions else (), **usual_extras(names)
    )


def with_usual_passages(layout: Layout, records: Sequence[Record]) -> Layout:
    """A layout that has no passage takes a column such as `context`, unless that only repeats the question."""
    if layout.passage or layout.within or not layout.question:
        return layout
    taken = set(map(plain, (*layout.question, *layout.choices, *layout.answer)))
    names = [name for name in _among(column_names(records), USUAL_PASSAGES) if plain(name) not in taken]
    return layout.model_copy(update={"passage": tuple(own for own in names if not _repeats(own, layout, records))})


def refuse_unknown_passages(layout: Layout, records: Sequence[Record]) -> None:
    """A long column of unknown meaning may be the passage. Without it, a stock question would be taken for the item."""
    taken = set(map(plain, (*layout.passage, *layout.question, *layout.choices, *layout.answer)))
    for name in dict.fromkeys(name for record in records for name in record):
        if plain(name) in taken or is_label(name) or _NO_PART_OF_QUESTION.fullmatch(plain(name)):
            continue
        values = [record.get(name) for record in records]
        long = sum(isinstance(value, str) and _is_long(value) for value in values)
        if 2 * long >= len(records) and not _repeats(name, layout, records):
            asked = " ".join(f"--column {shlex.quote(own)}" for own in layout.question)
            raise BadInput(
                f"the column {name!r} holds long texts, and its part in the items is not known",
                remedy=f"If it is part of them, give --passage-column {shlex.quote(name)}. If not, give {asked}.",
            )


def _is_long(text: str) -> bool:
    """Text without spaces, such as Chinese, is measured in characters."""
    return len(text.split()) >= _LONG_WORDS or (not text.isascii() and len(text.encode()) >= 12 * _LONG_WORDS)


def _repeats(name: str, layout: Layout, records: Sequence[Record]) -> bool:
    """Whether a column holds the question inside a template, or is a piece of the question."""
    pairs = [(text_at(record, layout.question[:1]), text_at(record, (name,))) for record in records]
    return all(question in text or text in question for question, text in pairs)


def usual_extras(names: Sequence[str]) -> dict[str, Any]:
    """The choices and the answer, where their columns have usual names."""
    answers = next(filter(None, (_among(names, [usual]) for usual in _USUAL_ANSWERS)), ())
    return {"choices": _among(names, _USUAL_CHOICES)[:1], "answer": answers}


def lone_layout(records: list[Record], is_delimited: bool) -> Layout:
    """The layout of records that hold text in one column only. Any others are refused.

    So is a delimited file, whose unknown header may be an item or a title.
    """
    names = column_names(records)
    texts = [name for name in names if any(_holds_text(value_at(record, name)) for record in records)]
    texts = [name for name in texts if plain(name) not in ROW_ID_NAMES]
    is_lone = len(texts) == 1 and any(isinstance(value_at(record, texts[0]), str) for record in records)
    if is_delimited or not is_lone or plain(texts[0]) == "answer":
        remedy = (
            f"{listed_columns(names)} Name them with --column, --passage-column, --choices-column and --answer-column, "
            "or describe the layout in a file for --layouts. For a file with no header, give numbers, as in "
            "--column 1, or for an item per line --benchmark-format text."
        )
        raise BadInput("its layout is not known, so its question cannot be told", remedy=remedy)
    return Layout(name=LONE, question=(texts[0],))


def _holds_text(value: Any) -> bool:
    """An object's fields are columns of their own."""
    return isinstance(value, str) or (isinstance(value, list) and any(isinstance(own, str | dict) for own in value))


def _among(names: Sequence[str], usual: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in names if plain(name) in usual)
