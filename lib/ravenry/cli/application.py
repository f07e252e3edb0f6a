"""The tree of commands, built from the registry."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ravenry import audit, explorer, registry
from ravenry.cli.commands import add_command
from ravenry.contract.command import START_SECTION, Command
from ravenry.runtime.config import Settings
from ravenry.version import __version__

_WARM = Command(
    "warm",
    Settings,
    "ravenry.cli.warm:warm_up",
    "Prepare this installation, once, so that local runs start sooner.",
    START_SECTION,
)


class _ListingGroup(TyperGroup):
    """Lists its commands under their sections, each with the whole of its first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, command in self.commands.items():
            panel = getattr(command, "rich_help_panel", None)
            summary = (command.help or "").partition(". ")[0].removesuffix(".") + "."
            sections[panel if isinstance(panel, str) else "Commands"].append((name, summary))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def build_application(asked: str | None = None) -> typer.Typer:
    """`asked` is the first argument. Flags take time to make, so only those that it can lead to are made."""
    application = typer.Typer(
        name="ravenry",
        cls=_ListingGroup,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    application.callback()(_root)
    groups: dict[str, typer.Typer] = {}
    commands = [*audit.COMMANDS, *registry.commands(), explorer.COMMAND, _WARM]
    if asked in ("-h", "--help", "--version"):
        commands = [replace(command, settings=Settings) for command in commands]
    for command in [own for own in commands if own.name.split()[0] == asked] or commands:
        first_word, _, second_word = command.name.partition(" ")
        if not second_word:
            add_command(application, first_word, command, command.section)
            continue
        if first_word not in groups:
            help = registry.audits()[first_word].help
            groups[first_word] = typer.Typer(cls=_ListingGroup, no_args_is_help=True, rich_markup_mode=None, help=help)
            application.add_typer(groups[first_word], name=first_word, rich_help_panel=command.section)
        add_command(groups[first_word], second_word, command)
    return application


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ravenry {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Audit a language model against its training data."""
