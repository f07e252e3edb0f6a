"""Turning a settings class into a command, so that each flag is declared once."""

import inspect
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from typer.core import TyperCommand

from ravenry.contract.command import Command
from ravenry.runtime.config import SessionSettings, bare_type, load_settings, spellings

_METAVARS = {int: "N", float: "X"}


class _SpellingCommand(TyperCommand):
    """Notes how each flag was spelled, which parsing forgets."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["typed"] = [argument.partition("=")[0] for argument in args]
        return super().parse_args(ctx, args)


def add_command(app: typer.Typer, name: str, command: Command, section: str | None = None) -> None:
    """Add a command with a flag per field of its settings, and `--config`.

    Values reach the settings as text, so flags and YAML are checked by the same rules. A field that holds a mapping
    can be set only in YAML.
    """
    model = command.settings

    def run(typer_context: typer.Context, config: str | None = None, **flags: Any) -> None:
        given = {key: value for key, value in flags.items() if value is not None and value != []}
        settings = load_settings(model, given, config, typer_context.meta["typed"])
        from ravenry.contract.runner import run_in_terminal  # `--help` and a mistaken flag need none of it

        run_in_terminal(command, settings)

    own = list(vars(model).get("__annotations__", ()))
    flagged = [name for name, field in model.model_fields.items() if get_origin(field.annotation) is not dict]
    order = sorted(flagged, key=lambda f: (f in SessionSettings.model_fields, f not in (*own, "out")))
    parameters = [inspect.Parameter("typer_context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    parameters += [_parameter(model, field, field == command.positional) for field in order]
    config = typer.Option("--config", metavar="FILE", help="A YAML file of settings, named like the flags. Flags win.")
    if model.model_fields:
        parameters.append(_keyword("config", str, config))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name, cls=_SpellingCommand, help=command.help, rich_help_panel=section)(run)


def _parameter(model: type[BaseModel], name: str, positional: bool) -> inspect.Parameter:
    field, flags = model.model_fields[name], spellings(model, name)
    kind, help = bare_type(field.annotation), field.description or ""
    extra: Any = field.json_schema_extra or {}
    choices = "|".join(map(str, get_args(kind))) if get_origin(kind) is Literal else None
    metavar = extra.get("metavar") or choices or _METAVARS.get(kind, "TEXT")
    if positional and get_origin(kind) is not list:
        return _keyword(name, str, typer.Argument(metavar=f"[{metavar}]", help=help, show_default=False))
    if positional:
        return _keyword(name, list[str], typer.Argument(metavar=f"{metavar}...", help=help, show_default=False))
    if kind is bool:
        switch = f"{flags[0]}/--no-{flags[0][2:]}"
        return _keyword(name, bool, typer.Option(switch, *flags[1:], help=help, show_default=False))
    if field.is_required():
        help += "  [required]"
    elif field.default not in (None, []):
        help += f"  [default: {field.default}]"
    flag = typer.Option(*flags, metavar=metavar, help=help, show_default=False)
    return _keyword(name, list[str] if get_origin(kind) is list else str, flag)


def _keyword(name: str, kind: Any, flag: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, flag]
    )
