"""For the API reference: sets the `Example:` of a docstring as Python code, and describes the `run_*` functions."""

import inspect
import re
from typing import Any

import griffe

import ravenry

_EXAMPLE = re.compile(r"^Example:\n((?: {4}.*\n?|\n)+)", re.MULTILINE)


class FencedExamples(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = _EXAMPLE.sub(_fenced, obj.docstring.value)


class RunFunctions(griffe.Extension):
    """They are made when their module is imported, so its source shows only an assignment."""

    def on_module_members(self, *, mod: griffe.Module, **_: Any) -> None:
        for name, member in list(mod.members.items()):
            if name in ravenry.__all__ and isinstance(member, griffe.Attribute):
                function = getattr(ravenry, name)
                types, kind = function.__annotations__, griffe.ParameterKind.positional_or_keyword
                parameters = griffe.Parameters(
                    griffe.Parameter("config", annotation=types["config"].__name__, kind=kind),
                    griffe.Parameter("spark", annotation=types["spark"], kind=kind, default="None"),
                )
                text = _EXAMPLE.sub(_fenced, inspect.getdoc(function) or "")
                docstring, returns = griffe.Docstring(text, parser="google"), types["return"].__name__
                mod.set_member(name, griffe.Function(name, parameters=parameters, returns=returns, docstring=docstring))


def _fenced(example: re.Match[str]) -> str:
    return f"Example:\n    ```python\n{example[1].rstrip()}\n    ```\n\n"
