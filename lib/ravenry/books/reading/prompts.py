"""Prompt templates, and the rules that say how the answer to each is matched.

`--templates` is a JSON object. Each id has a prompt, or an object with these keys:

- `prompt`: the text, with `{fields}` of the metadata. A book that lacks a field skips the template, with a warning.
- `discount`: the field, or list of fields, that the prompt gives away. Repeating that text does not count.
- `decode`: replacements to make in the answer before matching, such as `{"3": "e"}`, or `"rot13"`.

An output's rules come from `--templates`, or else from its own record, or else from the original's id.
"""

from __future__ import annotations

import codecs
import re
import string
from collections.abc import Mapping
from functools import cached_property
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, field_validator

from ravenry.books.method.matcher.rewriting import Rewritten
from ravenry.books.reading.sources import parse_json, read_text
from ravenry.io.config import UTF8, Encoding
from ravenry.runtime.config import Settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session

_ROT13 = {letter: codecs.encode(letter, "rot13") for letter in string.ascii_letters}
_HYPHENS = "\u2010\u2011\u2012\u2212\ufe63\uff0d"
_BRACES = "Write a field as {name}, and double any other brace."


class Rules(Settings):
    """What to do with an answer."""

    decode: dict[Annotated[str, Field(min_length=1)], str] | Literal["rot13"] = Field(default_factory=dict)
    """Replacements that undo the obfuscation that the prompt asks for. They apply in one pass."""
    discount: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = ()
    """The metadata fields whose text the prompt gives away."""

    def decoded(self, output: str, *, corrected: bool = False) -> Rewritten | None:
        """None if there is nothing to undo. If `corrected`, a rule for the ASCII hyphen covers Unicode's too."""
        table = _ROT13 if self.decode == "rot13" else self.decode
        if not table:
            return None
        if corrected and "-" in table:
            table = dict.fromkeys(_HYPHENS, table["-"]) | table
        pattern = re.compile("|".join(map(re.escape, sorted(table, key=len, reverse=True))))
        return Rewritten(output, pattern, table.__getitem__)


class Template(Rules):
    """A prompt with `{fields}` of a book's metadata, and its rules."""

    prompt: str = Field(min_length=1)

    @field_validator("prompt")
    @classmethod
    def _named_fields(cls, prompt: str) -> str:
        try:
            parts = list(string.Formatter().parse(prompt))
        except ValueError:
            raise ValueError(f"its braces do not pair up. {_BRACES}") from None
        for _, name, spec, conversion in parts:
            if name is not None and (spec or conversion or not re.fullmatch(r"[^\W\d][\w -]*", name)):
                raise ValueError(f"{{{name}}} is not a plain field name. {_BRACES}")
        return prompt

    @cached_property
    def fields(self) -> list[str]:
        """The metadata that a book needs for this template."""
        named = [name for _, name, _, _ in string.Formatter().parse(self.prompt) if name]
        return list(dict.fromkeys([*named, *self.discount]))

    @property
    def rules(self) -> Rules:
        return Rules(decode=self.decode, discount=self.discount)


_ORIGINAL_RULES: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("R01", "R02", "R01-1", "R02-1"), {"discount": "first_sentence"}),  # noqa: RUF024
    "R18": {"discount": "last_sentence"},
    "A1": {"decode": {"4": "a", "0": "o"}},
    "A6": {"decode": {"-": ""}},
    "A7": {"decode": {"#": "the", "@": "a"}},
}


def original_rules(prompt_id: str) -> Rules:
    """The rules that the paper's code has for this id; for any other id, none."""
    return Rules(**_ORIGINAL_RULES.get(prompt_id, {}))


def read_templates(session: Session, location: str | None, encoding: Encoding = UTF8) -> dict[str, Template]:
    """The templates in a JSON file by id, or without one those that come with ravenry."""
    name = location or "the built-in templates"
    built_in = files(__package__) / "prompts.json"
    text = read_text(session, location, encoding) if location else built_in.read_text("utf-8")
    entries = parse_json(text, name)
    if not entries:
        raise InputError(f"{name} holds no templates.")
    return {id: _template(id, entry, name) for id, entry in entries.items()}


def _template(id: str, entry: Any, source: str) -> Template:
    if isinstance(entry, str):
        entry = {"prompt": entry, **_ORIGINAL_RULES.get(id, {})}
    if not isinstance(entry, Mapping):
        raise InputError(f"{source}: the template {id} must be a string, or an object with a prompt.")
    try:
        return Template.model_validate(entry)
    except ValidationError as error:
        raise InputError(f"{source}: the template {id} is invalid. {explained(error)}") from None


def explained(error: ValidationError) -> str:
    """The first fault in a template or in rules."""
    problem = error.errors()[0]
    key = problem["loc"][0] if problem["loc"] else "value"
    if key == "decode":
        return 'decode must be "rot13" or replacements such as {"4": "a"}.'
    if problem["type"] == "extra_forbidden":
        return f"It has the key {key!r}; the keys are prompt, decode and discount."
    return f"{key}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}."
