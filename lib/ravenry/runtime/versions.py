"""The versions of Spark and Java that work. Others would fail part-way through a job, so they are refused at once."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ravenry.runtime.errors import InputError

OLDEST_SPARK = (4, 0)
OLDEST_JAVA = 17
_JAVA_REMEDY = (
    "Install it with `sudo apt-get install openjdk-17-jre-headless`, `brew install openjdk@17` "
    "or `conda install -c conda-forge openjdk=17`, and point JAVA_HOME at it. `make java` does that too."
)


def check_spark(version: str) -> None:
    if _series(version) < OLDEST_SPARK:
        raise InputError(
            f"ravenry needs Spark 4.0 or later, and this is Spark {version}. On one machine, run: "
            'pip install ".[spark]". On Databricks, choose Runtime 17 or later.'
        )


def newest_java(spark_version: str) -> int:
    return 21 if _series(spark_version) < (4, 2) else 25


def choose_java(spark_version: str) -> None:
    """See that Spark will start a Java that it runs on: the user's, or else the one that `make java` provided."""
    supported = range(OLDEST_JAVA, newest_java(spark_version) + 1)
    home, provided = os.environ.get("JAVA_HOME"), os.path.join(sys.prefix, "java")
    java = _java_in(home)
    version = _java_version(java) if java else None
    if version in supported:
        return
    if (other := _java_in(provided)) and _java_version(other) in supported:
        os.environ["JAVA_HOME"] = provided
        return
    if java is None:
        found = f"JAVA_HOME ({home}) holds none" if home else "none is on the PATH"
    else:
        found = f"{java} is Java {version}" if version else f"{java} does not run"
    raise InputError(f"Spark {spark_version} needs Java {supported[0]} to {supported[-1]}, and {found}. {_JAVA_REMEDY}")


def _series(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _java_in(home: str | None) -> str | None:
    return shutil.which("java", path=os.path.join(home, "bin") if home else None)


def _java_version(java: str) -> int | None:
    """Its `release` file saves starting it. A wrapper, such as macOS's or a version manager's, has none."""
    text = ""
    with suppress(OSError):
        release = Path(java).resolve().parents[1] / "release"
        if release.exists():
            text = release.read_text()
        else:
            text = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'(?:JAVA_VERSION=|version )"(?:1\.)?(\d+)', text)
    return int(version[1]) if version else None
