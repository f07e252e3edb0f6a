"""`ravenry warm`."""

from importlib import import_module

import typer

from ravenry.cli.terminal import print_line


def register(app: typer.Typer) -> None:
    app.command("warm")(warm)


def warm() -> None:
    """Prepare this installation, once, so that local runs start sooner."""
    from ravenry.novelty.warm import prepare

    import_module("ravenry.books.matcher.warm")
    archive = prepare()
    print_line(f"The kernels are compiled{f', and Spark will start from {archive}' if archive else ''}.")
