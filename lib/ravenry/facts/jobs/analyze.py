"""`ravenry facts analyze`: Self-BLEU of each generator's questions, and BERTScore of masking against template."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING, Any

from ravenry.contract.released_results import DictResult
from ravenry.facts.config import FactsAnalyzeConfig
from ravenry.facts.pipeline.analysis import averages, diversity, similarity
from ravenry.facts.pipeline.similarity import Similarity
from ravenry.facts.reading.questions import open_questions
from ravenry.facts.tables import QUESTIONS, write_and_reopen, write_summary
from ravenry.models.model import PACKAGES
from ravenry.report.numbers import decimal
from ravenry.report.page import render_page, write_report
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.errors import require
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

ANALYZE_JOB = "facts analyze"


def run_facts_analyze(config: FactsAnalyzeConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry facts analyze`. The result is also a dict of the summary by generator.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.FactsAnalyzeConfig(questions=["out/questions"], out="out/analyze")
        ravenry.run_facts_analyze(config, spark).summary
    """
    run, session = Run(ANALYZE_JOB, config, ("nltk", *PACKAGES)), Session(spark, config.spark_conf)
    require("nltk", "facts", "Self-BLEU")
    folder = ResultFolder(session, config.out, run.job, config.format, config.questions)
    sources = open_questions(session, config.questions, run)
    by_generator = {summary["generator"]: one for one in sources for summary in one.results.values()}
    scorer = Similarity(config) if config.similarity and {"template", "masking"} <= set(by_generator) else None
    if scorer and by_generator["template"].record["seeds"] != by_generator["masking"].record["seeds"]:
        run.warn("The template and masking questions have different seeds, so their false statements do not pair up.")
    spark = run.spark(session)
    questions = reduce(
        lambda one, other: one.unionByName(other), (one.frame("questions", QUESTIONS) for one in sources)
    )
    with locked_store(session, folder.location if scorer else None) as store:
        pairs = similarity(questions, scorer, run, store) if scorer else None
    with folder.writing(run) as draft:

        def averaged(name: str, table: pa.Table | DataFrame, column: str) -> dict[str, Any]:
            return averages(write_and_reopen(session, draft, name, table, config.format), column, config)

        with run.step("Computing Self-BLEU", spark):
            varied = averaged("diversity", diversity(questions), "self_bleu")
        alike = {} if pairs is None else averaged("similarity", pairs, "bert_score")
        summary = {name: {"self_bleu": varied.get(name, {}), "bert_score": alike.get(name)} for name in by_generator}
        write_summary(draft, summary)
        write_report(draft, render_page("ravenry.facts", "analyze.html", run, summary=summary))
    return DictResult(session, folder.location, summary)


def print_summary(result: DictResult, config: FactsAnalyzeConfig) -> None:
    rows = [
        [name, kind, decimal(own["mean"], 3), decimal((summary["bert_score"] or {}).get(kind, {}).get("mean"), 3)]
        for name, summary in result.items()
        for kind, own in summary["self_bleu"].items()
    ]
    print_table(("Generator", "Kind", "Self-BLEU", "BERTScore"), rows, 2)
    print_report(config.out)
