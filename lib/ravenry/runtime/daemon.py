"""The local Spark's Python daemon: Spark's own, with less to do per worker and per task.

Spark puts its zip files and a large jar first on the workers' path. Modules in a zip are compiled anew by every
worker, and every task reads each archive's directory again. The installed pyspark is the same code, already compiled.
"""

import gc
import importlib
import os
import runpy
import sys
from contextlib import suppress

PRELOAD = "RAVENRY_PRELOAD"
"""Lists modules to import before the workers are forked, so that they share the time and the memory."""

GC_THRESHOLD = 500_000
"""New objects between collections. Python's default spends much of the time of large imports on collecting."""


def main() -> None:
    archives = [entry for entry in sys.path if entry.endswith(".jar") or "python/lib/py" in entry.replace(os.sep, "/")]
    for entry in archives:
        sys.path.remove(entry)
        sys.path_importer_cache.pop(entry, None)
    gc.set_threshold(GC_THRESHOLD)
    for module in filter(None, os.environ.get(PRELOAD, "").split(",")):
        with suppress(ImportError):  # the task that needs it will report it
            importlib.import_module(module)
    gc.freeze()  # Spark collects garbage after every task
    runpy.run_module("pyspark.daemon", run_name="__main__")


if __name__ == "__main__":
    main()
