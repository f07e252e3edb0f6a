"""Commands of the syntax audit."""

import typer


def register(app: typer.Typer) -> None:
    pass
