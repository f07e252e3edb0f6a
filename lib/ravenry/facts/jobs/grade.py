"""`ravenry facts grade`: a verdict for each answer, and the scores."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import Row, Table
from ravenry.facts.config import FactsGradeConfig, GradeOptions
from ravenry.facts.doubts import Doubts
from ravenry.facts.method.scores import ScoredRows, VerdictScorer
from ravenry.facts.originals import write_verdicts
from ravenry.facts.pipeline.failures import Failures, failed_requests, verdicts_of
from ravenry.facts.pipeline.grading import Change, Graded, GradedHere, GradedOnExecutors, Sum, grade_on_executors
from ravenry.facts.pipeline.judge import with_judgements
from ravenry.facts.pipeline.repeats import Repeats
from ravenry.facts.reading.sources import Answers, find_answers
from ravenry.facts.report import WrongAnswers, render
from ravenry.facts.tables import FAILED, SCORES, VERDICTS, VERSION
from ravenry.models.interface import Backend
from ravenry.models.model import open_backend
from ravenry.report import charts
from ravenry.report.numbers import decimal, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime import spill
from ravenry.runtime.frames import Pieces
from ravenry.runtime.results import Draft
from ravenry.runtime.rows import dicts_of
from ravenry.runtime.sharing import is_shared

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def grade(job: Job, config: FactsGradeConfig) -> Output:
    session, run = job.session, job.run
    backend = open_backend(config.judge, "generate", config) if config.judge else None
    preload = ("ravenry.facts.pipeline.grading", *(backend.preload if backend else ()))
    with run.step("Reading the answers"):
        answers = find_answers(session, run, config, preload)
    spark = None
    if backend or session.needs_spark(answers.weight):
        session.start(preload)
        charts.load()
        spark = run.spark(session)
    scored, wrong = ScoredRows(), WrongAnswers(config.seed, config.examples)
    graded, failures = give_verdicts(job, spark, answers, config, backend, scored, wrong)
    with run.step("Scoring"):
        scorer = VerdictScorer(scored, config)
        scorer.warn_of_gaps(run)
        summary = {name: scorer.summary(name) | {"failed": failures.by_model[name]} for name in scorer.models}

    def write_original_files(draft: Draft) -> None:
        write_verdicts(draft, (row for piece in graded.pieces() for row in dicts_of(verdicts_of(piece))), scorer.scores)

    return Output(
        summary,
        {**_answer_tables(job, graded, failures), SCORES: scorer.scores},
        partial(render, wrong, scorer.scores, summary, run),
        partial(_print_summary, summary),
        details=VERSION,
        files=write_original_files if config.original_files else None,
    )


def give_verdicts(
    job: Job, spark: SparkSession | None, answers: Answers, options: GradeOptions, judge: Backend | None, *sums: Sum
) -> tuple[Graded, Failures]:
    """Grade and judge the answers, fill `sums` with the final verdicts, and warn of whatever looks like a mistake.

    Without `spark`, this process grades them, and there can be no `judge`.
    """
    run = job.run
    with run.step("Grading", spark):
        graded = (
            grade_on_executors(job.session, answers, options.typos) if spark else GradedHere(answers, options.typos)
        )
    answers.tell(graded.tallies, run)
    failures, repeats, doubts = Failures(), Repeats(answers.origins, graded), Doubts()
    of_verdicts = (doubts, *sums)
    with run.step("Counting", spark):
        graded.add_to(failures, repeats, *(() if judge else of_verdicts))
        repeats.tell(graded, run)
        failures.tell(run)
    if judge:
        assert isinstance(graded, GradedOnExecutors)
        graded = graded.replaced_by(with_judgements(job.model(judge), graded.pieces(), options, run))
        graded.add_to(*of_verdicts)
    doubts.tell(run)
    return graded, failures


def _answer_tables(job: Job, graded: Graded, failures: Failures) -> dict[Table, DataFrame | Pieces | list[Row]]:
    """Executors write the tables, unless there is only one piece or they cannot see the folder."""

    def rows(change: Change, schema: pa.Schema) -> DataFrame | Pieces:
        is_large = graded.size > spill.PIECE_ROWS
        if is_large and isinstance(graded, GradedOnExecutors) and is_shared(graded.spark, job.draft.claim("tables")):
            return graded.frame(change, schema)
        return Pieces(lambda: map(change, graded.pieces()))

    failed: DataFrame | Pieces | list[Row] = rows(failed_requests, FAILED.schema) if failures.by_model else []
    return {VERDICTS: rows(verdicts_of, VERDICTS.schema), FAILED: failed}


def _print_summary(by_model: dict[str, Any]) -> None:
    rates = ("precision", "recall", "f1")
    rows = [
        [model, context, number(own["size"]), number(own["abstain"]), *(decimal(own[rate], 1) for rate in rates)]
        for model, summary in by_model.items()
        for context, own in summary["by_context"].items()
    ]
    print_table(("Model", "Context", "Questions", "Abstained", "Precision", "Recall", "F1"), rows, 2)
    if unsettled := sum(summary["unsettled"] for summary in by_model.values()):
        print_line(f"Unsettled answers, whose verdicts are only presumed: {unsettled:,}")
