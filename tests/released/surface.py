"""Everything that a program can name: public names, arguments, settings, result members, commands and flags.

Run as a script under a released ravenry, this prints the file that pins that release.
"""

import inspect
import json

import typer.main

import ravenry
import ravenry.cli


def python_surface():
    """By public name: a function's arguments, with the place of each positional one, or a class's members."""
    surface = {}
    for name in ravenry.__all__:
        value = getattr(ravenry, name)
        if inspect.isfunction(value):
            arguments = inspect.signature(value).parameters.values()
            surface[name] = [
                f"{place}:{one.name}" if one.kind is one.POSITIONAL_OR_KEYWORD else one.name
                for place, one in enumerate(arguments)
                if one.kind is not one.VAR_KEYWORD
            ]
        elif hasattr(value, "model_fields"):
            surface[name] = list(value.model_fields)
        else:
            inherited = dir(Exception) if issubclass(value, Exception) else ()
            surface[name] = [member for member in dir(value) if not member.startswith("_") and member not in inherited]
    return surface


def command_surface():
    """By command: every spelling of its flags."""
    surface, pending = {}, [("ravenry", typer.main.get_command(ravenry.cli.app))]
    while pending:
        path, command = pending.pop(0)
        spellings = (flag for option in command.params for flag in (*option.opts, *option.secondary_opts))
        surface[path] = [flag for flag in spellings if flag.startswith("-")]
        pending += [(f"{path} {name}", below) for name, below in getattr(command, "commands", {}).items()]
    return surface


if __name__ == "__main__":
    pinned = {name: " ".join(members) for name, members in (python_surface() | command_surface()).items()}
    print(json.dumps(pinned, indent=0))
