"""`ravenry parse`: split text into sentences, parse each distinct one once, and write the tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ravenry.io.passages import split_name
from ravenry.report.notebook import NotebookResult
from ravenry.report.page import render_page
from ravenry.runtime.errors import InputError, from_executors, require
from ravenry.runtime.frames import collected
from ravenry.runtime.lock import run_lock
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, ResultFolder, read_run
from ravenry.runtime.session import Session
from ravenry.runtime.sharing import check_shared
from ravenry.runtime.shipping import ship
from ravenry.runtime.tables import read_table
from ravenry.syntax.formats.table import GENERATIONS, TRAINING
from ravenry.syntax.parsing.config import ParseConfig, ParseOptions
from ravenry.syntax.parsing.estimate import estimate
from ravenry.syntax.parsing.outputs import listed_failures, with_parses, write_raven_files
from ravenry.syntax.parsing.plan import Plan, Sentences
from ravenry.syntax.parsing.splitters import spark_nlp_package
from ravenry.syntax.parsing.store import ParseStore
from ravenry.syntax.parsing.udf import ChunkParser

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

_PACKAGES = ("spacy", "supar", "torch", "nltk", "spark-nlp", "sacremoses")


@dataclass(repr=False)
class ParseResult(NotebookResult):
    """Use `summary`, `parsing`, `warnings`, `training`, `generations`, `to_pandas` and `html`."""

    plan: Plan
    summary: dict[str, dict[str, Any]]
    """The counts of the training text and of each model, as under `results` in `summary.json`."""
    parsing: dict[str, Any]
    """The parser, how many distinct sentences were parsed, reused and failed, and any `estimate`."""

    @property
    def warnings(self) -> list[str]:
        return self.plan.run.warnings

    @property
    def training(self) -> DataFrame:
        """A row per distinct sentence of the corpus."""
        return self._table(TRAINING)

    @property
    def generations(self) -> DataFrame:
        """A row per sentence of each model's prompts and generations."""
        return self._table(GENERATIONS)

    def to_arrow(self) -> dict[str, pa.Table]:
        """The tables that this run wrote, collected on the driver. A large corpus's parses will not fit there."""
        return {name: self._arrow(name) for name in self._written}

    def html(self) -> str:
        """The report, as one self-contained page."""
        return render_page("ravenry.syntax", "parse.html", self.plan.run, summary=self.summary, parsing=self.parsing)

    def write_overview(self, draft: Draft) -> None:
        draft.write_summary(self.summary, parsing=self.parsing)
        draft.write_text("report.html", self.html())

    @property
    def _written(self) -> list[str]:
        plan = self.plan
        return [name for name in (TRAINING, GENERATIONS) if name in plan.run.inputs and not plan.options.sample]

    def _arrow(self, name: str) -> pa.Table:
        return collected(self._table(name))

    def _table(self, name: str) -> DataFrame:
        options = self.plan.options
        if name not in self._written:
            raise InputError(f"This run wrote no table of {name} parses.")
        return read_table(self.plan.session.get(), f"{options.out}/tables/{name}", options.format)


def run_parse(config: ParseConfig, spark: SparkSession | None = None) -> ParseResult:
    """Run the job on `spark`; without one, on the active session or on a new local one."""
    return write_parses(spark, config.corpus, config)


def write_parses(spark: SparkSession | None, corpus: Sequence[str] | DataFrame, options: ParseOptions) -> ParseResult:
    run, session = Run("parse", options, _PACKAGES), _session(spark, options)
    inputs = [split_name(item)[1] for item in (*options.generations, *options.prompts)]
    folder = ResultFolder(session, options.out, run.job, options.format, inputs + _locations(corpus))
    plan = Plan.check(session, corpus, options, run)
    session.start(_preloaded(plan))
    with run_lock(session, folder.location):
        if session.provided:
            check_shared(session.get(), folder.location)
        store = ParseStore(session, folder.location, plan.pipeline.name)
        with store.open():
            sentences = plan.split(store)
            result = ParseResult(plan, sentences.counts, _parse_missing(plan, sentences.distinct, store))
            if not options.sample:
                _write(result, sentences, store.parses(), folder)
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


def _preloaded(plan: Plan) -> list[str]:
    """What local workers import before they fork. Parsers look for GPUs on import, and a fork breaks CUDA."""
    options = plan.options
    if options.device == "cuda" or any("gpu" in item for item in options.spark_conf):
        return ["nltk", __name__]
    return ["nltk", __name__, "spacy", *(["supar"] if plan.pipeline.supar else [])]


def _parse_missing(plan: Plan, distinct: DataFrame, store: ParseStore) -> dict[str, Any]:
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


def _write(result: ParseResult, sentences: Sentences, parses: DataFrame, folder: ResultFolder) -> None:
    plan, run = result.plan, result.plan.run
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
