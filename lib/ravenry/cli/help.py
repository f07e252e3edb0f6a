"""What `--help` prints, which fits a screen, and `--help-all`, which has the rest."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ravenry.cli.flags import Flag, common_flags, flags_of, other_flags
from ravenry.contract.command import Command

_SHOWS_ALL = "ravenry.help_all"
_WIDEST_FLAG = 27
_SENTENCE_END = re.compile(r"(?<=\.) ")


def _show_all(context: typer.Context, asked: bool) -> None:
    if asked:
        context.meta[_SHOWS_ALL] = True
        print(context.get_help())
        raise typer.Exit


HelpAll = Annotated[bool, typer.Option("--help-all", callback=_show_all, is_eager=True)]


def write_command_help(command: Command, context: Any, formatter: Any) -> None:
    """The short help gives the common flags in brief. A command that names none has only the long help."""
    shows_all = context.meta.get(_SHOWS_ALL) or not command.common
    arguments = [f"[{flag.usage}]" for flag in flags_of(command) if flag.positional]
    formatter.write_usage(context.command_path, " ".join(["[FLAGS]", *arguments]))
    formatter.write_paragraph()
    formatter.write_text(command.help)
    _write_example(command.example, formatter)
    rest = other_flags(command)
    for heading, flags in [*common_flags(command).items(), *(rest.items() if shows_all else ())]:
        with formatter.section(heading):
            rows = [(flag.usage, flag.description if shows_all else _in_brief(flag)) for flag in flags]
            formatter.write_dl(rows, col_max=_WIDEST_FLAG)
    if not shows_all:
        formatter.write_paragraph()
        formatter.write_text(f"--help-all says more, and has {sum(map(len, rest.values()))} more flags.")


class ListingGroup(TyperGroup):
    """Lists its commands under their sections. `--help-all` also lists those of the groups below it."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["COMMAND", "[FLAGS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(self.help or "")
        _write_example(self.epilog or "", formatter)
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, command in self.commands.items():
            panel = getattr(command, "rich_help_panel", None)
            brief = [(name, _SENTENCE_END.split(command.help or "")[0])]
            rows = _every_command(name, command) if ctx.meta.get(_SHOWS_ALL) else brief
            sections[panel if isinstance(panel, str) else "Commands"] += rows
        for title, listed in sections.items():
            with formatter.section(title):
                formatter.write_dl(listed)
        formatter.write_paragraph()
        version = "" if ctx.parent else " See also --version."
        formatter.write_text(f"`{ctx.command_path} COMMAND --help` has an example and flags.{version}")


def _every_command(name: str, command: Any) -> Iterator[tuple[str, str]]:
    if not hasattr(command, "commands"):
        yield name, command.help
    for word, below in getattr(command, "commands", {}).items():
        yield f"{name} {word}", below.help


def _in_brief(flag: Flag) -> str:
    """The first sentence of its help, and its default."""
    first, *others = _SENTENCE_END.split(flag.description)
    return " ".join([first, *(sentence for sentence in others if sentence.startswith(("Default:", "Required.")))])


def _write_example(example: str, formatter: Any) -> None:
    """Lines break only before a flag, and as a shell needs, so that the example can be pasted."""
    if not example:
        return
    unbreakable = re.sub(r" (?!--)", "\0", example)
    lines = textwrap.wrap(
        unbreakable, formatter.width - 4, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    formatter.write_paragraph()
    formatter.write("Example:\n  " + " \\\n  ".join(lines).replace("\0", " ") + "\n")
