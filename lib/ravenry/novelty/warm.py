"""Doing the first run's one-off work ahead of time: compiling the kernels and archiving the JVM's classes."""

import os
import tempfile
from pathlib import Path

from ravenry.corpus.index.api import build_index
from ravenry.corpus.index.config import CountConfig
from ravenry.corpus.index.count import run_count
from ravenry.novelty.config import NoveltyConfig
from ravenry.novelty.job import run_novelty
from ravenry.runtime import class_archive, local_spark
from ravenry.runtime.errors import require
from ravenry.runtime.session import Session
from ravenry.sample import novelty_inputs


def prepare() -> Path | None:
    """Run the sample through a JVM that records its classes. Returns the archive, if this Java can make one."""
    require("pyspark", "spark", "This job")
    archive, own_spark = class_archive.location(), not Session().provided
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        draft = Path(folder, archive.name)
        options = f"spark.driver.extraJavaOptions={local_spark.BRIEF_JVM} {class_archive.dump_option(draft)}"
        settings = {"spark_conf": [options] if own_spark else [], "random_counts": True, "out": f"{folder}/result"}
        run_novelty(NoveltyConfig(**novelty_inputs(), **settings))  # type: ignore[arg-type]
        build_index(None, novelty_inputs()["corpus"], f"{folder}/index", ngrams=3)
        run_count(CountConfig(index=f"{folder}/index", phrases=["the"]))
        if own_spark:
            local_spark.stop()
        if not draft.exists():
            return None
        os.replace(draft, archive)
    return archive
