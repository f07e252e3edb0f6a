"""Commands of the books audit."""

import typer


def register(app: typer.Typer) -> None:
    pass
