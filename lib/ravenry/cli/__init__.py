"""The `ravenry` command: flags become a typed config, which goes to a job."""

import gc
import logging
import sys
import traceback
from collections.abc import Sequence
from typing import Any

from ravenry.cli.application import build_application
from ravenry.report.terminal import WarningPrinter, errors, print_error
from ravenry.runtime import local_spark, progress
from ravenry.runtime.daemon import GC_THRESHOLD
from ravenry.runtime.errors import RavenryError


def __getattr__(name: str) -> Any:
    """`app` is the Typer application, for a program that mounts or inspects it."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return build_application()


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command. Returns on success and raises `SystemExit` on failure, as a scheduler's entry point must."""
    own_process = argv is None and "pyspark" not in sys.modules
    if own_process:
        gc.set_threshold(GC_THRESHOLD)
    status = run(argv)
    # Freezing spares Python a search of every library for garbage on its way out. Triton would report that as leaks.
    if own_process and "triton" not in sys.modules:
        gc.freeze()
    if status:
        raise SystemExit(status)


def run(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0 success, 2 the user's input or settings, 1 anything else."""
    log, printer = logging.getLogger("ravenry"), WarningPrinter()
    log.addHandler(printer)
    try:
        with progress.shown_on(errors):
            arguments = list(sys.argv[1:] if argv is None else argv)
            build_application(next(iter(arguments), None))(args=arguments, prog_name="ravenry")
    except SystemExit as stop:
        return int(stop.code or 0)
    except RavenryError as error:
        print_error(str(error))
        return error.exit_status
    except OSError as error:
        print_error(str(error))
        return 1
    except Exception:
        traceback.print_exc()
        if tail := local_spark.log_tail():
            print(f"\nThe end of Spark's log:\n{tail}", file=sys.stderr)
        return 1
    finally:
        log.removeHandler(printer)
    return 0
