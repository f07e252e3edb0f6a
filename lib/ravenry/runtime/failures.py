"""Saying in one message why a job died, where the cause is the machine and not the input or a bug."""

import tempfile

from ravenry.runtime import local_spark
from ravenry.runtime.errors import RavenryError, of_resources


def explained(error: Exception) -> RavenryError | None:
    """None for an error that only its traceback can explain."""
    if local_spark.has_died():
        return of_resources(local_spark.log_tail()) or RavenryError(
            "Spark's Java process ended in mid-run, most likely killed for want of memory. Free some memory, or "
            "run fewer tasks at once with --spark-conf spark.master=local[N]. If it crashed, its report is "
            f"hs_err_pid*.log, here or in {tempfile.gettempdir()}."
        )
    if isinstance(error, RavenryError):
        return error
    if exhausted := of_resources(f"{type(error).__name__}: {error}"):
        return exhausted
    return RavenryError(str(error)) if isinstance(error, OSError) else None
