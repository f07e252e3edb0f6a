"""Write `docs/reference/` from the code: a page for each folder of the package, and one of format versions.

A page lists the folder's commands and their tables, and as its rules every module docstring that says more than its
summary line. The docstring of an audit's own `__init__.py` tells how it differs from the original tool.
"""

import ast
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from ravenry import registry
from ravenry.cli.application import all_commands
from ravenry.cli.flags import SHARED_HEADINGS, Flag, common_flags, flags_of, other_flags
from ravenry.contract.command import Command
from ravenry.contract.tables import Column, Table
from ravenry.explorer.application import build_application

PACKAGE = Path(__file__).parents[1] / "lib" / "ravenry"
FOLDER = Path(__file__).parents[1] / "docs" / "reference"
_NOTICE = "<!-- `make docs` writes this page from the code. Change the code, not the page. -->"
_FLAG_HEADINGS = ("Flag", "Meaning")
_SOURCE_COLUMNS = dict.fromkeys(("file", "document", "line"), "Part of a [source](corpus.md#rules).")
_FEWEST_SHARERS = 3
"""A flag that so many commands have alike is described once, on the page of the command line."""


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    parts = {part: blocks for part in _parts() if len(blocks := list(_part_page(part))) > 2}
    written = {**parts, "formats": _formats_page(), "python": _python_page(), "README": _contents(parts)}
    return {f"{name}.md": "\n\n".join([_NOTICE, *blocks]) + "\n" for name, blocks in written.items()}


def _parts() -> list[str]:
    """The audits come first."""
    return list(
        dict.fromkeys([*registry.audits(), *sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))])
    )


def _contents(parts: Iterable[str]) -> list[str]:
    rows = []
    for part in parts:
        names = dict.fromkeys(f"`{command.name.split()[0]}`" for command in _commands_of(part))
        rows.append((f"[{part}]({part}.md)", _escaped(_docstring(PACKAGE / part / "__init__.py")[0]), ", ".join(names)))
    return [
        "# Reference",
        "Each page has the flags, the tables and the exact rules of one part of ravenry. See also the "
        "[format versions](formats.md) and the [Python API](python.md).",
        _table(("Page", "About", "Commands"), rows),
    ]


def _python_page() -> list[str]:
    return ["# Python API", _docstring(PACKAGE / "__init__.py")[1]]


def _part_page(part: str) -> Iterator[str]:
    summary, rest = _docstring(PACKAGE / part / "__init__.py")
    is_audit = part in registry.audits()
    commands = _commands_of(part)
    tables = dict.fromkeys(table for command in commands for table in command.declared_tables())
    yield f"# {part}"
    yield summary if is_audit or not rest else f"{summary}\n\n{rest}"
    sections = {
        "Commands": [block for command in commands for block in _command(command)],
        "Shared flags": list(_shared_flags_section()) if part == "cli" else [],
        "Tables": [block for table in tables for block in _stored_table(table, commands)],
        "Routes": list(_routes()) if part == "explorer" else [],
        "Rules": list(_rules(part)),
        "The original tool": [rest] if is_audit and rest else [],
    }
    for title, blocks in sections.items():
        if blocks:
            yield from (f"## {title}", *blocks)


def _commands_of(part: str) -> list[Command]:
    return [command for command in all_commands() if command.job.split(".")[1] == part]


def _command(command: Command) -> Iterator[str]:
    yield from (f"### ravenry {command.name}", command.help, f"```bash\n{command.example}\n```")
    shared = _shared_flags()
    others = [flag for flags in other_flags(command).values() for flag in flags]
    own = [flag for flags in common_flags(command).values() for flag in flags]
    own += [flag for flag in others if _shared_row(flag) not in shared]
    own += [flag for flag in flags_of(command) if flag.original_only]
    if own:
        yield _table(_FLAG_HEADINGS, map(_flag_row, own))
    lines = []
    for heading in SHARED_HEADINGS:
        names = [f"`{flag.spelling}`" for flag in others if flag.heading == heading and _shared_row(flag) in shared]
        if names:
            lines.append(f"- [{heading}](cli.md#{heading.lower().replace(' ', '-')}): {', '.join(names)}")
    if lines:
        yield from ("It also takes these shared flags.", "\n".join(lines))


@cache
def _shared_flags() -> list[tuple[str, ...]]:
    """Each one's heading and row. Where commands describe a flag in several ways, the usual one is taken."""
    counts = Counter(_shared_row(flag) for command in all_commands() for flag in flags_of(command))
    usual = {row[1]: row for row, count in reversed(counts.most_common()) if count >= _FEWEST_SHARERS}
    return [row for row in counts if row[0] in SHARED_HEADINGS and usual.get(row[1]) == row]


def _shared_row(flag: Flag) -> tuple[str, ...]:
    return flag.heading, *_flag_row(flag)


def _shared_flags_section() -> Iterator[str]:
    for heading in SHARED_HEADINGS:
        yield from (f"### {heading}", _table(_FLAG_HEADINGS, (row[1:] for row in _shared_flags() if row[0] == heading)))


def _flag_row(flag: Flag) -> tuple[str, str]:
    sentences = [_escaped(flag.description)]
    if flag.original_spellings:
        sentences.append(f"The original tool's spelling: `{'`, `'.join(flag.original_spellings)}`.")
    if flag.positional or flag.spelling != f"--{flag.field.replace('_', '-')}":
        sentences.append(f"In Python and YAML: `{flag.field}`.")
    return f"`{flag.usage}`", " ".join(sentences)


def _stored_table(table: Table, commands: Sequence[Command]) -> Iterator[str]:
    writers = [f"`{command.name}`" for command in commands if table in command.declared_tables()]
    yield f"### tables/{table.name}"
    yield f"{_escaped(table.about or table.title + '.')} Written by {', '.join(writers)}."
    usual = _SOURCE_COLUMNS if _SOURCE_COLUMNS.keys() <= table.columns.keys() else {}
    rows = [(f"`{name}`", _type(own), _meaning(own) or usual.get(name, "")) for name, own in table.columns.items()]
    yield _table(("Column", "Type", "Meaning"), rows)


def _type(column: Column) -> str:
    return "`" + re.sub(r"\bitem: | not null", "", str(column.type)) + "`"


def _meaning(column: Column) -> str:
    has_own_title = column.title.lower() != column.name.replace("_", " ")
    sentences = [f"{column.title}." if has_own_title else "", column.help]
    if column.labels:
        sentences.append(f"Values: {', '.join(f'`{value}`' for value in column.labels)}.")
    if column.added:
        sentences.append(f"Null in results from before {column.added}.")
    return _escaped(" ".join(filter(None, sentences)))


def _routes() -> Iterator[str]:
    application: Any = build_application(MagicMock(), None, MagicMock())
    while not isinstance(application, FastAPI):
        application = application.app
    schema = get_openapi(title="ravenry", version="1", routes=application.routes)
    for path, methods in schema["paths"].items():
        for method, route in methods.items():
            yield from filter(None, (f"### {method.upper()} {path}", route.get("description")))
            rows = [
                _parameter_row(one["name"], one["in"], one["schema"], one["required"])
                for one in route.get("parameters", ())
            ]
            for content in route.get("requestBody", {}).get("content", {}).values():
                body = schema["components"]["schemas"][content["schema"]["$ref"].rpartition("/")[2]]
                required = body.get("required", ())
                rows += [
                    _parameter_row(name, "JSON body", own, name in required) for name, own in body["properties"].items()
                ]
            if rows:
                yield _table(("Parameter", "In", "Takes"), rows)


def _parameter_row(name: str, place: str, schema: dict[str, Any], required: bool) -> tuple[str, str, str]:
    schema = schema | schema.get("anyOf", [{}])[0]
    bounds = {"minimum": "at least", "maximum": "at most", "maxLength": "length at most", "default": "default"}
    facts = [schema.get("type", "object"), *(["required"] if required else [])]
    facts += [f"{words} {schema[key]}".removesuffix(".0") for key, words in bounds.items() if schema.get(key, "") != ""]
    return f"`{name}`", place, ", ".join(facts)


def _rules(part: str) -> Iterator[str]:
    for path in sorted((PACKAGE / part).rglob("*.py")):
        summary, rest = _docstring(path)
        if rest and path != PACKAGE / part / "__init__.py":
            name = path.relative_to(PACKAGE).with_suffix("").as_posix().removesuffix("/__init__")
            yield from (f"### {name}", summary, rest)


def _formats_page() -> list[str]:
    """A version is a whole number named `FORMAT` or `*_FORMAT`. Its docstring, or else its module's, says of what."""
    rows = []
    for path in sorted(PACKAGE.rglob("*.py")):
        for statement, following in pairwise(_module(path).body):
            found = isinstance(statement, ast.Assign) and re.fullmatch(r"(\w+_)?FORMAT = (\d+)", ast.unparse(statement))
            if found:
                is_described = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
                about = ast.literal_eval(ast.unparse(following)) if is_described else _docstring(path)[0]
                rows.append((path.relative_to(PACKAGE).parts[0], _escaped(about), found[2]))
    return [
        "# Format versions",
        "All that ravenry stores has a version. It reads earlier ones, and refuses one that is newer than it knows.",
        _table(("Part", "What is stored", "Version"), rows),
    ]


@cache
def _module(path: Path) -> ast.Module:
    return ast.parse(path.read_text(encoding="utf-8"))


def _docstring(path: Path) -> tuple[str, str]:
    """A module's summary, and what follows it."""
    text = _outside_code(ast.get_docstring(_module(path)) or "", lambda prose: prose.replace("<", "&lt;"))
    summary, _, rest = text.partition("\n\n")
    return summary, rest


def _escaped(text: str) -> str:
    """Text that was written for a terminal, as one line of Markdown."""
    line = " ".join(text.split())
    return _outside_code(line, lambda prose: re.sub(r"([*\[\]])", r"\\\1", prose).replace("<", "&lt;"))


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    pieces = text.split("`")
    pieces[::2] = map(change, pieces[::2])
    return "`".join(pieces)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    texts = pages()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    for file_name, page in texts.items():
        (FOLDER / file_name).write_text(page, encoding="utf-8")
