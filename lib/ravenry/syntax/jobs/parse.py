"""`ravenry parse`: split text into sentences, parse each distinct one once, and write the tables."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import from_executors, require
from ravenry.runtime.results import read_run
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

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def parse(job: Job, config: ParseConfig) -> Output:
    return parse_corpus(job, config.corpus, config)


def parse_corpus(job: Job, corpus: Sequence[str] | DataFrame, options: ParseOptions) -> Output:
    session = job.session
    plan = ParsePlan.check(session, corpus, options, job.run)
    session.start(_modules_to_preload(plan))
    folder = job.lock()
    assert folder is not None
    if session.provided:
        check_shared(session.get(), folder)
    store = ParseStore(session, folder, plan.pipeline.name)
    with store.open():
        sentences = plan.split(store)
        parsing = _parse_missing(plan, sentences.distinct, store)
        if not options.sample:
            parsing |= _write_parses(job, plan, sentences, store.parses(), parsing["parsed"])
    earlier = read_run(session, folder)
    holds_parses = earlier is not None and not earlier["settings"].get("sample")
    return Output(
        sentences.counts,
        page=job.page("parse.html", summary=sentences.counts, parsing=parsing),
        terminal=partial(_print_summary, sentences.counts, parsing, options.out),
        details={"parsing": parsing},
        attributes={"parsing": parsing},
        writes=not (options.sample and holds_parses),  # an estimate never replaces parses
    )


def add_spark_nlp(session: Session, options: ParseOptions) -> None:
    """A session started here gets Spark NLP's jar, unless the user's settings supply one."""
    if options.splitter != "spark-nlp":
        return
    session.brief = False
    if not session.provided and not any("spark-nlp" in item for item in options.spark_conf):
        require("sparknlp", "spark-nlp", "The Spark NLP splitter")
        packages = [session.conf.get("spark.jars.packages"), spark_nlp_package()]
        session.conf["spark.jars.packages"] = ",".join(filter(None, packages))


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
    with ship(plan.session, plan.pipeline) as shipped:
        parser = ChunkParser(shipped, plan.options.device)
        if sample:
            with run.step("Parsing a sample", spark):
                return {**counts, "estimate": estimate(pending, size, sample, parser)}
        if size:
            store.fill(pending, size, total, parser, run)
    return {**counts, "parsed": size}


def _write_parses(job: Job, plan: ParsePlan, sentences: Sentences, parses: DataFrame, attempted: int) -> dict[str, Any]:
    """Returns the counts of the sentences that were parsed and that failed."""
    tables = {
        name: with_parses(own, parses, plan.pipeline.name, plan.splitter.name) for name, own in sentences.tables.items()
    }
    failures = parses.where("error IS NOT NULL").select("sentence", "error")
    with job.run.step("Writing the parses", job.spark()), from_executors():
        failed = failures.count()
        if failed:
            job.run.skip({"failed_sentences": failed}, "Some sentences broke the parser", "tables/failures lists them.")
        for name, table in {**tables, "failures": failures.coalesce(1)}.items():
            job.draft.write_table(name, table)
        if plan.options.raven_files:
            write_raven_files(job.draft, tables, sentences.models)
        return {"parsed": attempted - failed, "failed": failed, "failures": listed_failures(failures) if failed else []}


def _print_summary(summary: dict[str, Any], counts: dict[str, Any], out: str) -> None:
    print_table(("Text", "Sentences"), [(name, number(own["sentences"])) for name, own in summary.items()])
    if estimate := counts.get("estimate"):
        print_line(
            f"Estimated time to parse {counted(estimate['to_parse'], 'distinct sentence')}: "
            f"{timedelta(seconds=round(estimate['seconds']))}, with {counted(estimate['slots'], 'task')} at a time, "
            f"from a sample of {number(estimate['sampled'])}."
        )
        return
    outcomes = ", ".join(f"{number(counts[outcome])} {outcome}" for outcome in ("parsed", "reused", "failed"))
    print_line(f"{counted(counts['distinct'], 'distinct sentence')}: {outcomes}.")
    print_line(f"Parses: {out}")
