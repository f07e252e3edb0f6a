"""Write `lib/ravenry/keywords.pyi`: the keyword arguments of the public functions, for editors and type checkers.

A function declares `**settings: Unpack[NameKeywords]` for the settings class `NameOptions`. Run `make format` after
changing such a class.
"""

import inspect
import re
import subprocess
import sys
import types
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator

import ravenry
from ravenry.runtime.config import Location, Settings, as_list

STUB = Path(__file__).parents[1] / "lib" / "ravenry" / "keywords.pyi"
_HEAD = '''"""The keyword arguments of the public functions. `scripts/make_keywords.py` writes this file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

_Path: TypeAlias = str | PathLike[str]
_Paths: TypeAlias = _Path | Sequence[_Path] | Mapping[str, _Path]
'''
_TO_PATH = get_args(Location)[1]


def stub_text() -> str:
    classes: dict[str, str] = {}
    for name in ravenry.__all__:
        function = getattr(ravenry, name)
        if inspect.isfunction(function) and (options := _options_of(function)):
            _declare(options, set(inspect.signature(function).parameters), classes)
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(STUB)]
    text = "\n".join([_HEAD, *classes.values()])
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def _options_of(function: Any) -> type[Settings] | None:
    declared = re.fullmatch(r"Unpack\[(\w+)Keywords\]", str(function.__annotations__.get("settings")))
    return function.__globals__[f"{declared[1]}Options"] if declared else None


def _declare(settings: type[Settings], arguments: set[str], classes: dict[str, str]) -> str:
    """Add the class after its bases, and return its name. What the function has `arguments` for is left out."""
    name = re.sub("(Options|Settings|Config)?$", "Keywords", settings.__name__, count=1)
    bases = [base for base in settings.__bases__ if issubclass(base, Settings) and base is not Settings]
    parents = [_declare(base, arguments, classes) for base in bases] or ["TypedDict"]
    inherited = {field for base in bases for field in base.model_fields}
    lines = [
        f"    {field}: {_type_text(info.annotation, info.metadata)}"
        for field, info in settings.model_fields.items()
        if field not in inherited | arguments and not info.is_required()
    ]
    text = "\n".join([f"class {name}({', '.join(parents)}, total=False):", *(lines or ["    ..."]), ""])
    assert classes.setdefault(name, text) == text, f"Two different classes would be called {name}"
    return name


def _type_text(kind: Any, marks: list[Any]) -> str:
    """What a user may pass, which is more than the setting then holds: a path object, or one item for a list."""
    origin, inner = get_origin(kind), get_args(kind)
    converters = [mark.func for mark in marks if isinstance(mark, BeforeValidator)]
    if origin is Annotated:
        return _type_text(inner[0], [*marks, *inner[1:]])
    if origin in (Union, types.UnionType):
        parts = (part for one in inner for part in _type_text(one, marks).split(" | "))
        return " | ".join(dict.fromkeys(parts))
    if origin is list:
        item = _type_text(inner[0], [])
        one = "str" if item == "str" or item.startswith("Literal") else f"str | {item}"
        return "_Paths" if as_list in converters else f"{one} | Sequence[Any]"
    if origin is Literal:
        return "str" if converters else f"Literal[{', '.join(map(repr, inner))}]"
    if _TO_PATH in marks:
        return "_Path"
    return "None" if kind is type(None) else kind.__name__


if __name__ == "__main__":
    STUB.write_text(stub_text())
