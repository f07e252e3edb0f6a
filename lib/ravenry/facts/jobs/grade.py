"""`ravenry facts grade`: a verdict for each answer, and the scores."""

from __future__ import annotations

from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.contract.released_results import DictResult
from ravenry.facts.config import FactsGradeConfig
from ravenry.facts.doubts import Doubts
from ravenry.facts.method.scores import SCORES, ScoredRows, VerdictScorer
from ravenry.facts.originals.writing import write_verdicts
from ravenry.facts.pipeline.failures import Failures, failed_requests, verdicts_of
from ravenry.facts.pipeline.grading import Change, Graded, grade_on_executors
from ravenry.facts.pipeline.judge import with_judgements
from ravenry.facts.pipeline.repeats import Repeats
from ravenry.facts.reading.sources import find_answers
from ravenry.facts.report import WrongAnswers, render
from ravenry.facts.tables import ANSWERS, VERDICTS, write_summary
from ravenry.io.passages import split_name
from ravenry.models.failures import stop_for_failures
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.report import charts
from ravenry.report.numbers import decimal, number
from ravenry.report.page import write_report
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime import spill
from ravenry.runtime.answers import locked_store
from ravenry.runtime.frames import Pieces
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, ResultFolder
from ravenry.runtime.rows import dicts_of
from ravenry.runtime.session import Session
from ravenry.runtime.sharing import is_shared

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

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
    backend = open_backend(config.judge, "generate", config) if config.judge else None
    with run.step("Reading the answers"):
        answers = find_answers(session, run, config)
    session.start(("ravenry.facts.pipeline.grading", *(backend.preload if backend else ())))
    charts.load()
    spark = run.spark(session)
    with run.step("Grading", spark):
        graded = grade_on_executors(spark, answers, config.typos)
    answers.tell(graded.tallies, run)
    failures, repeats = Failures(), Repeats(answers.origins, graded)
    scored, doubts, wrong = ScoredRows(), Doubts(), WrongAnswers(config.seed, config.examples)
    of_verdicts = (scored, doubts, wrong)
    with run.step("Counting", spark):
        graded.add_to(failures, repeats, *(() if backend else of_verdicts))
        repeats.tell(graded, run)
        failures.tell(run)
    if backend:
        with locked_store(session, folder.location) as store:
            model = Model(backend, session, run, store)
            graded = graded.replaced_by(with_judgements(model, graded.pieces(), config, run))
        graded.add_to(*of_verdicts)
    with run.step("Scoring"):
        scorer = VerdictScorer(scored, config)
        scorer.warn_of_gaps(run)
        doubts.tell(run)
        summary = {name: scorer.summary(name) | {"failed": failures.by_model[name]} for name in scorer.models}
    with folder.writing(run) as draft, run.step("Writing the result"):
        _write_answers(spark, draft, graded, failures)
        draft.write_table("scores", pa.Table.from_pylist(scorer.scores, SCORES))
        if config.original_files:
            write_verdicts(draft, chain.from_iterable(map(dicts_of, graded.pieces(verdicts_of))), scorer.scores)
        write_summary(draft, summary)
        write_report(draft, render(wrong, scorer.scores, summary, run))
    unjudged = sum(own["judge"]["failed"] for own in summary.values() if own["judge"])
    stop_for_failures(unjudged, config.allow_failures, config.out)
    return DictResult(session, folder.location, summary)


def _write_answers(spark: SparkSession, draft: Draft, graded: Graded, failures: Failures) -> None:
    """Executors write the tables, unless there is only one piece or they cannot see the folder."""
    on_executors = graded.size > spill.PIECE_ROWS and is_shared(spark, draft.claim("tables"))

    def rows(change: Change, schema: pa.Schema) -> DataFrame | Pieces:
        return graded.frame(change, schema) if on_executors else Pieces(partial(graded.pieces, change))

    draft.write_table("verdicts", rows(verdicts_of, VERDICTS))
    draft.write_table("failed", rows(failed_requests, ANSWERS) if failures.by_model else ANSWERS.empty_table())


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
