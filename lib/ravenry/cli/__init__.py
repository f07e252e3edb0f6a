"""The `ravenry` command: its flags become typed settings, which go to a job."""

import gc
import logging
import os
import signal
import sys
import traceback
from collections.abc import Sequence

from ravenry.cli.stopping import explained, on_signals
from ravenry.report.terminal import WarningPrinter, errors, print_error
from ravenry.runtime import local_spark, progress
from ravenry.runtime.daemon import GC_THRESHOLD
from ravenry.runtime.errors import from_executors

_SIGNALLED = 128


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command. Returns on success and raises `SystemExit` on failure, as a scheduler's entry point must."""
    own_process = argv is None and "pyspark" not in sys.modules
    if own_process:
        gc.set_threshold(GC_THRESHOLD)
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # or else its idle threads spin while Python imports
    status = run(argv)
    if own_process and status > _SIGNALLED:
        local_spark.halt()
    # Freezing spares Python a search of every library for garbage on its way out. Triton would report that as leaks.
    if own_process and "triton" not in sys.modules:
        gc.freeze()
    if status:
        raise SystemExit(status)


def run(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status.

    It is 0 for success, 2 for the user's input or settings, 3 for a crossed threshold, 128 plus the number of a
    signal, and 1 for anything else.
    """
    from ravenry.cli.application import build_application  # only now, since `main` has made imports quicker

    log, printer = logging.getLogger("ravenry"), WarningPrinter()
    log.addHandler(printer)
    try:
        with on_signals() as stop, progress.shown_on(errors), from_executors():
            arguments = list(sys.argv[1:] if argv is None else argv)
            build_application(next(iter(arguments), None))(args=arguments, prog_name="ravenry")
    except SystemExit as end:  # Typer makes one of a KeyboardInterrupt too
        return _stopped(stop.signal) if end.code and stop.signal else int(end.code or 0)
    except KeyboardInterrupt:
        return _stopped(stop.signal or signal.SIGINT)
    except Exception as error:
        return _stopped(stop.signal) if stop.signal else _failed(error)
    finally:
        log.removeHandler(printer)
    return 0


def _stopped(number: int) -> int:
    print("Stopped.", file=sys.stderr)
    return _SIGNALLED + number


def _failed(error: Exception) -> int:
    if known := explained(error):
        print_error(str(known))
        return known.exit_status
    traceback.print_exception(error)
    if tail := local_spark.log_tail():
        print(f"\nThe end of Spark's log:\n{tail}", file=sys.stderr)
    return 1
