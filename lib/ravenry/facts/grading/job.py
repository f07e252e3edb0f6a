"""`ravenry facts grade`: a verdict for each answer, and the scores."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.facts.config import GradeConfig
from ravenry.facts.doubts import doubt_replies, doubt_verdicts
from ravenry.facts.grading.frames import graded
from ravenry.facts.grading.judge import judged
from ravenry.facts.grading.report import render
from ravenry.facts.grading.scores import SCORES, Scorer
from ravenry.facts.grading.sources import read_answers
from ravenry.facts.original.writing import write_verdicts
from ravenry.facts.tables import write_summary
from ravenry.io.passages import split_name
from ravenry.models.failures import stop_for_failures
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.report import charts
from ravenry.report.lists import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import for_spark
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.resume import locked_store
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

GRADE_JOB = "facts grade"


def run_facts_grade(config: GradeConfig, spark: SparkSession | None = None) -> dict[str, Any]:
    """Run the job, and return the summary by model."""
    run = Run(GRADE_JOB, config, ("rapidfuzz", *(PACKAGES if config.judge else ())))
    session = Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, [split_name(one)[1] for one in config.answers])
    answers, failed = apart(read_answers(session, run, config), run)
    backend = open_backend(config.judge, "generate", config) if config.judge else None
    session.start(("ravenry.facts.grading.frames", *(backend.preload if backend else ())))
    charts.load()
    spark = run.spark(session)
    with run.step("Grading", spark):
        verdicts = graded(spark, answers, config.typos)
    if backend:
        with locked_store(session, folder.location) as store:
            verdicts = judged(Model(backend, session, run, store), verdicts, run)
    with run.step("Scoring"):
        scorer, failures = Scorer(verdicts, config), Counter(failed["model"].to_pylist())
        scorer.warn_of_gaps(run)
        doubt_replies(answers, run)
        doubt_verdicts(verdicts, run)
        models = pc.unique(verdicts["model"]).to_pylist()
        summary = {model: scorer.summary(model) | {"failed": failures[model]} for model in models}
    with folder.writing(run) as draft, run.step("Writing the result"):
        draft.write_table("verdicts", verdicts)
        draft.write_table("scores", pa.Table.from_pylist(scorer.scores, SCORES))
        draft.write_table("failed", failed)
        if config.original_files:
            write_verdicts(draft, verdicts.to_pylist(), scorer.scores)
        write_summary(draft, summary)
        draft.write_text("report.html", render(verdicts, scorer.scores, summary, config, run))
    stop_for_failures(verdicts["judge"].to_pylist().count("failed"), config.allow_failures, config.out)
    return summary


def apart(answers: pa.Table, run: Run) -> tuple[pa.Table, pa.Table]:
    """The answers to grade, and the failed requests."""
    is_failed = pc.field("status") == "failed"
    given, failed = answers.filter(~is_failed), for_spark(answers.filter(is_failed))
    if not len(given):
        raise InputError(f"All {len(failed):,} requests failed, so there is no answer to grade. Ask the model again.")
    if len(failed):
        models = some(pc.unique(failed["model"]).to_pylist())
        run.skip({"failed_requests": len(failed)}, f"Requests to {models} had failed", "They are not graded.")
    return given, failed
