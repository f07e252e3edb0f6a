"""Plain lists of words: the built-in ones, and the user's."""

from functools import cache
from importlib.resources import files

import yaml

from ravenry.grammar.reading.records import one_file, read_lines
from ravenry.io.config import Encoding
from ravenry.runtime.session import Session


@cache
def built_in(name: str) -> frozenset[str]:
    """One of the lists in data/lists.yaml."""
    return frozenset(yaml.safe_load((files(__package__) / "data/lists.yaml").read_bytes())[name].split())


def read_list(session: Session, location: str | None, name: str, encoding: Encoding) -> frozenset[str]:
    """The words of a file in lower case, or the built-in list if there is no file."""
    if location is None:
        return built_in(name)
    lines = read_lines(session, one_file(session, location, f"{name.replace('_', ' ')} list"), encoding)
    return frozenset(word for line in lines for word in line.text.lower().split())
