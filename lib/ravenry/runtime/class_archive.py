"""An archive of the classes that the local JVM loads. With it, Spark starts several seconds sooner.

`ravenry warm` makes it. The JVM checks it against its own build and jars, and ignores one that does not fit.

It takes 140 MB, under the environment's `share/` folder.
"""

import os
import sys
from pathlib import Path


def location() -> Path:
    """In the Python environment if that is writable, so that it goes when the environment goes."""
    from pyspark import __version__

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    base = Path(sys.prefix, "share") if os.access(sys.prefix, os.W_OK) else cache
    return base / "ravenry" / f"spark-{__version__}.jsa"


def use_option() -> str:
    """The JVM option that uses the archive, if there is one."""
    return f'"-XX:SharedArchiveFile={location().as_posix()}"' if location().exists() else ""


def dump_option(path: Path) -> str:
    """The JVM option that writes an archive when the JVM exits."""
    return f'"-XX:ArchiveClassesAtExit={path.as_posix()}"'
