"""`ravenry warm`: the first run's one-off work ahead of time, which is compiling kernels and archiving JVM classes."""

import compileall
import os
import tempfile
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from ravenry import registry
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.report.terminal import print_line
from ravenry.runtime import class_archive, local_spark
from ravenry.runtime.config import Settings
from ravenry.runtime.errors import require
from ravenry.runtime.session import Session
from ravenry.search.methods import SEARCH_KERNELS


def warm_up(job: Job, config: Settings) -> Output:
    archive = _run_samples(own_spark=not job.session.provided)
    start = f", and Spark will start from {archive}" if archive else ""
    return Output(terminal=partial(print_line, f"The kernels are compiled{start}."))


def _run_samples(own_spark: bool) -> Path | None:
    """Run each command's sample in a JVM that records its classes. Returns the archive, if this Java can make one."""
    require("pyspark", "spark", "This job")
    compileall.compile_dir(Path(registry.__file__).parent, quiet=2)  # an editable install comes with no bytecode
    archive = class_archive.location()
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        draft = Path(folder, archive.name)
        if own_spark:
            options = f"spark.driver.extraJavaOptions={local_spark.BRIEF_JVM} {class_archive.dump_option(draft)}"
            recording = Session(None, [options], brief=True)
            recording.start(SEARCH_KERNELS)
            recording.get()
        for number, command in enumerate(registry.commands()):
            if command.warm_up:
                resolve_name(command.warm_up)(f"{folder}/{number}")
        if own_spark:
            local_spark.stop()
        if not draft.exists():
            return None
        os.replace(draft, archive)
    return archive
