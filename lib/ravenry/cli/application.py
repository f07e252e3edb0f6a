"""The tree of commands, built from the registry."""

from dataclasses import replace
from typing import Annotated

import typer

from ravenry import audit, explorer, registry
from ravenry.cli.commands import add_command
from ravenry.cli.help import HelpAll, ListingGroup
from ravenry.contract.command import START_SECTION, Command
from ravenry.runtime.config import Settings
from ravenry.version import __version__

_EXAMPLE = "ravenry trace --corpus train/ --generations answers.jsonl --out out/trace"
_WARM = Command(
    "warm",
    Settings,
    "ravenry.cli.warm:warm_up",
    "Prepare this installation, so that runs start sooner.",
    START_SECTION,
    example="ravenry warm",
)


def all_commands() -> list[Command]:
    """In the order in which `ravenry --help` lists them."""
    commands = [*audit.COMMANDS, *registry.commands(), explorer.COMMAND, _WARM]
    return sorted(commands, key=lambda command: command.section != START_SECTION)


def build_application(asked: str | None = None) -> typer.Typer:
    """`asked` is the first argument. Flags take time to make, so only those that it can lead to are made."""
    application = typer.Typer(
        name="ravenry",
        cls=ListingGroup,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    application.callback(epilog=_EXAMPLE)(_root)
    groups: dict[str, typer.Typer] = {}
    commands = all_commands()
    if asked in ("-h", "--help", "--help-all", "--version"):
        commands = [replace(command, settings=Settings) for command in commands]
    for command in [own for own in commands if own.name.split()[0] == asked] or commands:
        first_word, _, second_word = command.name.partition(" ")
        if not second_word:
            add_command(application, first_word, command, command.section)
            continue
        if first_word not in groups:
            help = registry.audits()[first_word].help
            groups[first_word] = typer.Typer(cls=ListingGroup, no_args_is_help=True, rich_markup_mode=None, help=help)
            groups[first_word].callback()(_group)
            application.add_typer(groups[first_word], name=first_word, rich_help_panel=command.section)
        add_command(groups[first_word], second_word, command)
    return application


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ravenry {__version__}")
        raise typer.Exit


def _group(help_all: HelpAll = False) -> None:
    pass


def _root(
    help_all: HelpAll = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Audit a language model against its training data."""
