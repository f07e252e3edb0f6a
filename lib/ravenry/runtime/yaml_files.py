"""The one reader of users' YAML. It loses no key and no spelling, and it always ends.

- `1.10`, `007`, `no` or `12:30` as a name or a text setting is that very text. Only `null`, `~` and an empty value
  leave a setting unset.
- `010`, `1_000`, `8.0e+6` and `off` as a number or a switch are 10, 1000, 8000000 and false.
- A key that is given twice at any depth, or one setting in two spellings, is refused with both lines.
- Anchors, aliases and `<<` merges work, unless an anchor holds itself or aliases stand for over a million characters.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ravenry.runtime.errors import InputError

if TYPE_CHECKING:
    from yaml import MarkedYAMLError, Node

_TAG = "tag:yaml.org,2002:"
_KINDS = {
    "MappingNode": ("map",),
    "SequenceNode": ("seq",),
    "ScalarNode": ("str", "null", "bool", "int", "float", "timestamp", "merge", "value"),
}
_MOST_COPIED = 1_000_000
"""How many characters a file's aliases may stand for, in all."""
_LEAST_SIZE = 10
_QUOTED_NAME = re.compile(r"(alias|anchor|tag handle) '[^']*'")
"""A value that starts with `*`, `&` or `!` is taken for one of these, and the parser's message repeats it."""
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Unquoted(str):
    """A value such as `no` or `1.10`. Only the setting that gets it can tell whether it is text."""

    @property
    def meaning(self) -> bool | int | float | str:
        """The switch or the number. As in a flag, `010` is ten, and `12:30` is no number."""
        if self.lower() in _SWITCHES:
            return _SWITCHES[self.lower()]
        digits = self.replace("_", "")
        with suppress(ValueError):
            return int(digits, 0 if re.match("[-+]?0[xb]", digits) else 10)
        with suppress(ValueError):
            return float(re.sub(r"\.(?=inf|nan)", "", digits.lower()))
        return str(self)


class Key(str):
    """A key with its place. One that `<<` brought in is a plain string, since it may be overridden."""

    file: str
    line: int


def load_yaml(file: str, content: str | bytes, *, all_text: bool = False, hint: str = "") -> Any:
    """Dicts, lists and values. Keys are text. So are values, except null and numbers that print as they were written.

    With `all_text`, those are text too. `hint` ends the message for a file that is not YAML.
    """
    import yaml

    try:
        root = yaml.compose(content, yaml.SafeLoader)
        return None if root is None else _Document(file, all_text).value(root)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{file} is not valid YAML: {_cause(error)}. {hint}".rstrip()) from None
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(re.sub(r'in "<(unicode|byte) string>", ', "at ", str(error)).split())
        remedy = "Save it as UTF-8 text." if isinstance(error, yaml.reader.ReaderError) else hint
        raise InputError(f"{file} is not valid YAML: {cause} {remedy}".rstrip()) from None


def _cause(error: MarkedYAMLError) -> str:
    """The parser's message with lines and columns, but with none of the file's text, which may hold a secret."""
    parts = []
    for message, mark in ((error.context, error.context_mark), (error.problem, error.problem_mark)):
        if message:
            place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            parts.append(_QUOTED_NAME.sub(r"\1", message) + place)
    return ", ".join(parts)


def refuse_repeats(keys: Iterable[Any], meaning: Callable[[str], str] = str) -> None:
    """Refuse two keys of one mapping that mean the same."""
    earlier: dict[str, Key] = {}
    for key in (key for key in keys if isinstance(key, Key)):
        if (first := earlier.setdefault(meaning(key), key)) is not key:
            spelled = "" if first == key else f", as {first!r}"
            raise InputError(
                f"{key.file}, line {key.line}: {key!r} is already given on line {first.line}{spelled}. "
                "Keep one of the two, or put what they hold together."
            )


class _Document:
    """Builds values from the parser's nodes, where an alias is the very node of its anchor."""

    def __init__(self, file: str, all_text: bool) -> None:
        self._file, self._all_text = file, all_text
        self._seen: set[Node] = set()
        self._unfinished: set[Node] = set()
        self._copied = 0

    def value(self, node: Node) -> Any:
        self._check(node)
        if isinstance(node.value, str):
            return self._scalar(node)
        self._unfinished.add(node)
        built = self._mapping(node) if node.tag == f"{_TAG}map" else [self.value(item) for item in node.value]
        self._unfinished.remove(node)
        return built

    def _check(self, node: Node) -> None:
        if node.tag.removeprefix(_TAG) not in _KINDS[type(node).__name__]:
            raise self._refusal(node, "a value that starts with ! is read as a YAML tag. Put it in quotes.")
        if node in self._unfinished:
            raise self._refusal(node, "this anchor holds an alias of itself, so it has no end. Write the value out.")
        if node in self._seen:
            self._copied += max(len(node.value), _LEAST_SIZE)
        if self._copied > _MOST_COPIED:
            raise InputError(
                f"{self._file}: its aliases stand for more than {_MOST_COPIED:,} characters. "
                "Do not nest aliases within aliases; write the values out."
            )
        self._seen.add(node)

    def _scalar(self, node: Node) -> Any:
        kind, text = node.tag.removeprefix(_TAG), node.value
        if self._all_text or kind not in ("null", "bool", "int", "float"):
            return text
        if kind == "null":
            return None
        meaning = Unquoted(text).meaning
        return meaning if kind != "bool" and str(meaning) == text else Unquoted(text)

    def _mapping(self, node: Node) -> dict[str, Any]:
        keys = [self._key(key) for key, _ in node.value]
        refuse_repeats(keys)
        merged, own = {}, {}
        for key, (key_node, value) in zip(keys, node.value, strict=True):
            if key_node.tag == f"{_TAG}merge":
                merged = self._merged(value)
            else:
                own[key] = self.value(value)
        return {name: value for name, value in merged.items() if name not in own} | own

    def _merged(self, node: Node) -> dict[str, Any]:
        """What `<<` brings. Of several mappings, the first wins."""
        sources = value if isinstance(value := self.value(node), list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise self._refusal(node, "`<<` takes a mapping or a list of mappings, such as *defaults.")
        return {str(key): value for source in reversed(sources) for key, value in source.items()}

    def _key(self, node: Node) -> Key:
        if not isinstance(node.value, str):
            raise self._refusal(node, "a key must be a name. Put quotes around text that starts with { or [.")
        self._check(node)
        key = Key(node.value)
        key.file, key.line = self._file, node.start_mark.line + 1
        return key

    def _refusal(self, node: Node, message: str) -> InputError:
        return InputError(f"{self._file}, line {node.start_mark.line + 1}: {message}")
