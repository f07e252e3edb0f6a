"""`ravenry parse`: split text into sentences, parse each distinct one once, and write the tables."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from ravenry.io.passages import split_name
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import from_executors, require
from ravenry.runtime.lock import run_lock
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder, read_run
from ravenry.runtime.session import Session
from ravenry.runtime.sharing import check_shared
from ravenry.runtime.shipping import ship
from ravenry.syntax.config import ParseConfig, ParseOptions
from ravenry.syntax.pipeline.parsing.estimate import estimate
from ravenry.syntax.pipeline.parsing.outputs import listed_failures, with_parses, write_raven_files
from ravenry.syntax.pipeline.parsing.preparation import ParsePlan, Sentences
from ravenry.syntax.pipeline.parsing.splitters import spark_nlp_package
from ravenry.syntax.pipeline.parsing.store import ParseStore
from ravenry.syntax.pipeline.parsing.udf import ChunkParser
from ravenry.syntax.result import ParseResult

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_PACKAGES = ("spacy", "supar", "torch", "nltk", "spark-nlp", "sacremoses")


def run_parse(config: ParseConfig, spark: SparkSession | None = None) -> ParseResult:
    """Run `ravenry parse`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.ParseConfig(corpus=["train/"], generations=["answers.txt"], out="out/parse")
        ravenry.run_parse(config, spark).summary
    """
    return write_parses(spark, config.corpus, config)


def write_parses(spark: SparkSession | None, corpus: Sequence[str] | DataFrame, options: ParseOptions) -> ParseResult:
    run, session = Run("parse", options, _PACKAGES), _session(spark, options)
    inputs = [split_name(item)[1] for item in (*options.generations, *options.prompts)]
    folder = ResultFolder(session, options.out, run.job, options.format, inputs + _locations(corpus))
    plan = ParsePlan.check(session, corpus, options, run)
    session.start(_modules_to_preload(plan))
    with run_lock(session, folder.location):
        if session.provided:
            check_shared(session.get(), folder.location)
        store = ParseStore(session, folder.location, plan.pipeline.name)
        with store.open():
            sentences = plan.split(store)
            result = ParseResult(
                session, run, options, sentences.counts, _parse_missing(plan, sentences.distinct, store)
            )
            if not options.sample:
                _write(result, plan, sentences, store.parses(), folder)
            elif (earlier := read_run(session, folder.location)) is None or earlier["settings"].get("sample"):
                with folder.writing(run) as draft:  # an estimate never replaces parses
                    result.write_overview(draft)
    return result


def _locations(corpus: Sequence[str] | DataFrame) -> list[str]:
    return list(corpus) if isinstance(corpus, Sequence) else []


def _session(spark: SparkSession | None, options: ParseOptions) -> Session:
    """A session started here gets Spark NLP's jar, unless the user's settings supply one."""
    conf = list(options.spark_conf)
    if (
        options.splitter == "spark-nlp"
        and not Session(spark).provided
        and not any("spark-nlp" in item for item in conf)
    ):
        require("sparknlp", "spark-nlp", "The Spark NLP splitter")
        others = [item.partition("=")[2] for item in conf if item.startswith("spark.jars.packages=")]
        conf.append(f"spark.jars.packages={','.join([*others[-1:], spark_nlp_package()])}")
    return Session(spark, conf, brief=options.splitter != "spark-nlp")


def _modules_to_preload(plan: ParsePlan) -> list[str]:
    """What local workers import before they fork. Parsers look for GPUs on import, and a fork breaks CUDA."""
    options = plan.options
    if options.device == "cuda" or any("gpu" in item for item in options.spark_conf):
        return ["nltk", __name__]
    return ["nltk", __name__, "spacy", *(["supar"] if plan.pipeline.supar else [])]


def _parse_missing(plan: ParsePlan, distinct: DataFrame, store: ParseStore) -> dict[str, Any]:
    spark, run, sample = plan.session.get(), plan.run, plan.options.sample
    with run.step("Finding what is left to parse", spark), from_executors():
        pending, total = store.missing(distinct), distinct.count()
        size = total if pending is distinct else pending.count()
    counts: dict[str, Any] = {"parser": plan.pipeline.name, "distinct": total, "reused": total - size}
    with ship(spark, plan.pipeline) as shipped:
        parser = ChunkParser(shipped, plan.options.device)
        if sample:
            with run.step("Parsing a sample", spark):
                return {**counts, "estimate": estimate(pending, size, sample, parser)}
        if size:
            store.fill(pending, size, total, parser, run)
    return {**counts, "parsed": size}


def _write(result: ParseResult, plan: ParsePlan, sentences: Sentences, parses: DataFrame, folder: ResultFolder) -> None:
    run = result.run
    tables = {
        name: with_parses(own, parses, plan.pipeline.name, plan.splitter.name) for name, own in sentences.tables.items()
    }
    failures = parses.where("error IS NOT NULL").select("sentence", "error")
    with folder.writing(run) as draft, run.step("Writing the result", plan.session.get()), from_executors():
        failed = failures.count()
        result.parsing |= {"parsed": result.parsing["parsed"] - failed, "failed": failed, "failures": []}
        if failed:
            result.parsing["failures"] = listed_failures(failures)
            run.skip({"failed_sentences": failed}, "Some sentences broke the parser", "tables/failures lists them.")
        for name, table in {**tables, "failures": failures.coalesce(1)}.items():
            draft.write_table(name, table)
        if plan.options.raven_files:
            write_raven_files(draft, tables, sentences.models)
        result.write_overview(draft)


def print_summary(result: ParseResult, config: ParseConfig) -> None:
    counts = result.parsing
    print_table(("Text", "Sentences"), [(name, number(own["sentences"])) for name, own in result.summary.items()])
    if estimate := counts.get("estimate"):
        print_line(
            f"Estimated time to parse {counted(estimate['to_parse'], 'distinct sentence')}: "
            f"{timedelta(seconds=round(estimate['seconds']))}, with {counted(estimate['slots'], 'task')} at a time, "
            f"from a sample of {number(estimate['sampled'])}."
        )
        return
    outcomes = ", ".join(f"{number(counts[outcome])} {outcome}" for outcome in ("parsed", "reused", "failed"))
    print_line(f"{counted(counts['distinct'], 'distinct sentence')}: {outcomes}.")
    print_line(f"Parses: {config.out}")
