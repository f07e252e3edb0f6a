"""Turning a settings class into a command, so that each flag is declared once."""

import inspect
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ravenry.cli.flags import Flag, flags_of
from ravenry.cli.help import HelpAll, write_command_help
from ravenry.contract.command import Command
from ravenry.runtime.config import load_settings


def add_command(app: typer.Typer, name: str, command: Command, section: str | None = None) -> None:
    """Add a command with its flags. Values reach the settings as text, so flags and YAML are checked alike."""

    class DeclaredCommand(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            """Note how each flag was spelled, which parsing forgets."""
            ctx.meta["typed"] = [argument.partition("=")[0] for argument in args]
            return super().parse_args(ctx, args)

        def format_help(self, ctx: Any, formatter: Any) -> None:
            write_command_help(command, ctx, formatter)

    def run(typer_context: typer.Context, help_all: bool, config: str | None = None, **flags: Any) -> None:
        given = {key: value for key, value in flags.items() if value is not None and value != []}
        settings = load_settings(command.settings, given, config, typer_context.meta["typed"])
        from ravenry.contract.runner import run_in_terminal  # `--help` and a mistaken flag need none of it

        run_in_terminal(command, settings)

    parameters = [
        inspect.Parameter("typer_context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context),
        inspect.Parameter("help_all", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=HelpAll),
        *map(_parameter, flags_of(command)),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name, cls=DeclaredCommand, help=command.help, options_metavar="[FLAGS]", rich_help_panel=section)(run)


def _parameter(flag: Flag) -> inspect.Parameter:
    kind: Any = list[str] if flag.repeats else str
    if flag.positional:
        declared = typer.Argument(metavar=flag.metavar)
    elif flag.kind is bool:
        kind, declared = bool, typer.Option(f"{flag.spelling}/--no-{flag.spelling[2:]}", *flag.original_spellings)
    else:
        declared = typer.Option(flag.spelling, *flag.original_spellings, metavar=flag.metavar)
    annotation = Annotated[kind | None, declared]
    return inspect.Parameter(flag.field, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
