"""Checking a command line without running its job."""

import os
from unittest import mock

import typer.main

from ravenry.cli import commands
from ravenry.cli.application import build_application
from ravenry.runtime.config import load_settings


class _Loaded(Exception):
    pass


def _stop_at_the_settings(model, values, file=None, typed=()):
    """A config file that is not here may hold any setting, so then only the flags' names can be checked."""
    raise _Loaded(None if file and not os.path.exists(file) else load_settings(model, values, file, typed))


def parse(arguments):
    """Raise what the CLI would for an unknown command, an unknown flag or a bad value. Returns the job's settings."""
    command, arguments = typer.main.get_command(build_application()), list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    context = command.make_context(command.name, arguments)
    if command.callback.__module__ == commands.__name__:
        try:
            with mock.patch.object(commands, "load_settings", _stop_at_the_settings):
                command.invoke(context)
        except _Loaded as loaded:
            return loaded.args[0]
    return None
