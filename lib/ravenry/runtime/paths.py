"""Local paths and remote URIs, as users write them and as Spark takes them."""

import os
import re
from collections.abc import Iterable
from itertools import takewhile
from urllib.parse import unquote, urlsplit

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_VOLUMES = "/Volumes/"
"""Databricks mounts its volumes here for Python, and its Spark knows them by another scheme."""


def is_remote(location: str) -> bool:
    """Whether this is a URI, such as s3a://bucket/key or dbfs:/folder, and not a local path."""
    return bool(_SCHEME.match(location)) and not location.startswith("file:")


def local_path(location: str) -> str:
    """The absolute path of a local location, which may be a `file:` URI or start with `~`."""
    if location.startswith(("file:/", f"dbfs:{_VOLUMES}")):
        location = unquote(urlsplit(location).path)
    return os.path.abspath(os.path.expanduser(location))


def folder_path(location: str) -> str:
    """The location with no slash at its end, and absolute if it is local."""
    return location.rstrip("/") if is_remote(location) else local_path(location)


def spark_path(location: str) -> str:
    """The location as Spark's writers take it: a local path stays local whatever the default file system is."""
    if is_remote(location):
        return location
    path = local_path(location)
    on_volume = "DATABRICKS_RUNTIME_VERSION" in os.environ and path.startswith(_VOLUMES)
    return f"dbfs:{path}" if on_volume else f"file://{path}"


def literal_path(location: str) -> str:
    """The location as Spark's file readers take it, with nothing in it read as a glob."""
    return re.sub(r"([\[\]{}*?\\])", r"\\\1", spark_path(location))


def common_folder(paths: Iterable[str]) -> str:
    """The deepest folder that holds all the paths or URIs, with no slash at its end."""
    levels = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def store_of(location: str) -> str:
    """What the locations on one file system share: a URI up to its bucket or host, or `/` for local paths."""
    store = re.match(r"[^:]+:(//[^/]*)?", location) if is_remote(location) else None
    return f"{store[0] if store else ''}/"


def real_path(location: str) -> str:
    """A local path with its links resolved, or a URI as it is."""
    return location if is_remote(location) else os.path.realpath(location)
