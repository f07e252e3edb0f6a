"""`ravenry facts grade`: a verdict for each answer, and the scores."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract.released_results import DictResult
from ravenry.facts.config import FactsGradeConfig
from ravenry.facts.doubts import tell_doubts
from ravenry.facts.method.scores import SCORES, VerdictScorer
from ravenry.facts.originals.writing import write_verdicts
from ravenry.facts.pipeline.failures import Failures, failed_requests, to_grade
from ravenry.facts.pipeline.grading import grade_on_executors
from ravenry.facts.pipeline.judge import with_judgements
from ravenry.facts.reading.answers import read_answers
from ravenry.facts.report import render
from ravenry.facts.tables import write_summary
from ravenry.io.passages import split_name
from ravenry.models.failures import stop_for_failures
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.report import charts
from ravenry.report.numbers import decimal, number
from ravenry.report.page import write_report
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.frames import Pieces
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.runtime.spill import Spool

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

GRADE_JOB = "facts grade"


def run_facts_grade(config: FactsGradeConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry facts grade`. The result is also a dict of the summary by model.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.FactsGradeConfig(answers=["out/answer"], out="out/grade")
        ravenry.run_facts_grade(config, spark).summary
    """
    run = Run(GRADE_JOB, config, ("rapidfuzz", *(PACKAGES if config.judge else ())))
    session = Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, [split_name(one)[1] for one in config.answers])
    answers = read_answers(session, run, config)
    failures = sum(map(Failures.of, answers), Failures())
    failures.tell(run)
    backend = open_backend(config.judge, "generate", config) if config.judge else None
    session.start(("ravenry.facts.pipeline.grading", *(backend.preload if backend else ())))
    charts.load()
    spark = run.spark(session)
    with run.step("Grading", spark):
        verdicts = Spool((grade_on_executors(spark, own, config.typos) for own in to_grade(answers)), per_chunk=1)
    if backend:
        with locked_store(session, folder.location) as store:
            verdicts = Spool(with_judgements(Model(backend, session, run, store), verdicts, config, run), per_chunk=1)
    with run.step("Scoring"):
        scorer = VerdictScorer(verdicts, config)
        scorer.warn_of_gaps(run)
        tell_doubts(to_grade(answers), verdicts, run)
        models = dict.fromkeys(model for piece in verdicts for model in pc.unique(piece["model"]).to_pylist())
        summary: dict[str, dict[str, Any]] = {
            model: scorer.summary(model) | {"failed": failures.by_model[model]} for model in models
        }
    with folder.writing(run) as draft, run.step("Writing the result"):
        draft.write_table("verdicts", Pieces(partial(iter, verdicts)))
        draft.write_table("scores", pa.Table.from_pylist(scorer.scores, SCORES))
        draft.write_table("failed", Pieces(partial(failed_requests, answers)))
        if config.original_files:
            write_verdicts(draft, (row for piece in verdicts for row in piece.to_pylist()), scorer.scores)
        write_summary(draft, summary)
        write_report(draft, render(verdicts, scorer.scores, summary, config, run))
    unjudged = sum(own["judge"]["failed"] for own in summary.values() if own["judge"])
    stop_for_failures(unjudged, config.allow_failures, config.out)
    return DictResult(session, folder.location, summary)


def print_summary(result: DictResult, config: FactsGradeConfig) -> None:
    rates = ("precision", "recall", "f1")
    rows = [
        [model, context, number(own["size"]), number(own["abstain"]), *(decimal(own[rate], 1) for rate in rates)]
        for model, summary in result.items()
        for context, own in summary["by_context"].items()
    ]
    print_table(("Model", "Context", "Questions", "Abstained", "Precision", "Recall", "F1"), rows, 2)
    if unsettled := sum(summary["unsettled"] for summary in result.values()):
        print_line(f"Unsettled answers, whose verdicts are only presumed: {unsettled:,}")
    print_report(config.out)
