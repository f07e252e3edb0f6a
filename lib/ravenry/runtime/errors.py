"""Errors that users see, and their way back from an executor."""

import importlib.util
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


class RavenryError(Exception):
    """A failure whose message says all there is to say: no traceback is shown."""

    exit_status = 1


class InputError(RavenryError, ValueError):
    """The user's files or settings are at fault. The message gives the cause and the remedy."""

    exit_status = 2


_MARK = "ravenry-input-error:"
_MARKED = re.compile(re.escape(_MARK) + r"([0-9a-f]+);")
_UNREADABLE = re.compile(r"\[FAILED_READ_FILE[.\w]*\] Encountered error while reading file (\S+?)\.? ")
_NO_MEMORY = re.compile(r"^(\S*(Array|Arrow))?MemoryError\b", re.MULTILINE)
_CAUSE = re.compile(r"^Caused by: (.+)$", re.MULTILINE)


@contextmanager
def on_executor() -> Iterator[None]:
    """Wrap a task's body, so that its `InputError` survives being turned into a JVM trace."""
    try:
        yield
    except InputError as error:
        raise RuntimeError(f"{error} [{_MARK}{json.dumps(str(error)).encode().hex()};]") from None


@contextmanager
def from_executors() -> Iterator[None]:
    """Wrap a Spark action, so that what a task found wrong with the input is raised as an `InputError`."""
    try:
        yield
    except RavenryError:
        raise
    except Exception as error:
        trace = str(error)
        if marked := _MARKED.search(trace):
            raise InputError(json.loads(bytes.fromhex(marked[1]))) from None
        if exhausted := of_resources(trace):
            raise exhausted from None
        if unreadable := _UNREADABLE.search(trace):
            cause = "".join(f": {cause}" for cause in _CAUSE.findall(trace)[-1:])
            raise InputError(f"Spark could not read {unreadable[1]}{cause}. Restore or remove the file.") from None
        raise


def of_resources(trace: str) -> RavenryError | None:
    """The error to show if a trace tells of a full disk or of too little memory."""
    if "No space left on device" in trace or "Disk quota exceeded" in trace:
        return RavenryError(
            f"A disk is full: that of --out, or that of {tempfile.gettempdir()}, where Spark keeps its working files. "
            "Free some space, or name another folder with --out or TMPDIR. On a cluster, see spark.local.dir."
        )
    if "spark.driver.maxResultSize" in trace:
        return RavenryError(
            "The tasks' results are larger than the driver may collect. Raise spark.driver.maxResultSize, and "
            "spark.driver.memory with it, with --spark-conf or where Spark is started."
        )
    if "java.lang.OutOfMemoryError" in trace:
        return RavenryError(
            "Spark ran out of memory. Give it more, as with --spark-conf spark.driver.memory=8g on one machine, or "
            "spark.executor.memory on a cluster."
        )
    if "Python worker exited unexpectedly" in trace:
        return RavenryError(
            "A Python worker died each time that its task was tried, most likely killed for want of memory. Run fewer "
            "tasks at once, with --spark-conf spark.master=local[N]. On a cluster, raise spark.executor.memoryOverhead."
        )
    if _NO_MEMORY.search(trace):
        return RavenryError(
            "Python ran out of memory. Free some, or run fewer tasks at once with --spark-conf spark.master=local[N]."
        )
    return None


def first_line(error: BaseException) -> str:
    """The part of another library's error that is worth quoting."""
    text = str(getattr(error, "java_exception", None) or error).strip()
    return text.splitlines()[0].rstrip(".") if text else type(error).__name__


def check_format(stored: str, found: object, known: int) -> None:
    """Refuse what a later ravenry stored."""
    if str(found) != str(known):
        raise InputError(f"{stored} has format version {found}, and this ravenry reads {known}. Upgrade ravenry.")


def require(module: str, extra: str, purpose: str) -> None:
    """Refuse early, with the install command, when an optional package is missing."""
    if importlib.util.find_spec(module) is None:
        raise InputError(
            f"{purpose} needs the package {module}, which is not installed. "
            f'In ravenry\'s folder, run: pip install ".[{extra}]"'
        )
