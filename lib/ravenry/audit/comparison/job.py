"""`ravenry compare`: the paired differences between the models of some results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry import registry
from ravenry.audit.comparison.differences import Differences
from ravenry.audit.comparison.models import Models, NamedResult, final_steps, models_of_results
from ravenry.audit.comparison.report import report_values, verdict
from ravenry.audit.config import CompareConfig
from ravenry.contract.result import HeldResult
from ravenry.contract.stored_result import StoredResult
from ravenry.corpus.config import tokenization_of
from ravenry.io.passages import split_name
from ravenry.report.lists import some
from ravenry.report.page import render_page
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@dataclass(repr=False, eq=False)
class CompareResult(HeldResult):
    """Its tables are `differences` and `changes`. Its summary has each model's differences by figure."""

    summary: dict[str, dict[str, Any]]
    differences: Differences

    def html(self) -> str:
        return render_page("ravenry.audit", "compare.html", self.run, comparison=report_values(self.differences))

    def _make_tables(self) -> dict[str, pa.Table]:
        return self.differences.tables()

    def _write_files(self, draft: Draft) -> None:
        own = self.differences
        draft.write_summary(self.summary, baseline=own.baseline, comparisons=len(own.rows), confidence=own.confidence)


def run_compare(config: CompareConfig, spark: SparkSession | None = None) -> CompareResult:
    """Run `ravenry compare`. It needs Spark only for Delta tables and remote folders.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.CompareConfig(results=["out/before", "out/after"], out="out/compare")
        ravenry.run_compare(config, spark).to_pandas("differences")
    """
    run, session = Run("compare", config), Session(spark, config.spark_conf, brief=True)
    named = [split_name(item) for item in config.results]
    folder = ResultFolder(session, config.out, run.job, config.format, [location for _, location in named])
    results = [NamedResult(name, StoredResult(session, location)) for name, location in named]
    run.inputs["results"] = {own.folder: {key: own.record[key] for key in ("job", "started")} for _, own in results}
    _check_tokenizers([own for _, result in results for own in (result, *final_steps(result))])
    with run.step("Comparing"):
        models = models_of_results(results)
        differences = Differences(models, _checked_baseline(config.baseline, models))
    _check_overlap(differences, models, run)
    result = CompareResult(session, run, differences.by_model(), differences)
    result.write_to(folder)
    return result


def _checked_baseline(named: str | None, models: Models) -> str:
    if len(models) < 2:
        raise InputError(
            f"A comparison needs two models, and these results hold only {some(list(models)) or 'none'}. "
            "Give another result, or name each with NAME=DIR."
        )
    if named is not None and named not in {*models, *(model.partition(" (")[0] for model in models)}:
        raise InputError(f"There is no model {named!r} for --baseline. There are: {', '.join(models)}.")
    return named or next(iter(models))


def _check_overlap(differences: Differences, models: Models, run: Run) -> None:
    baseline = differences.baseline
    if not differences.rows and differences.unpaired:
        others = some(list(dict.fromkeys(one.model for one in differences.unpaired)))
        raise InputError(
            f"The results do not share items: {baseline} and {others} were given different prompts, questions, "
            "texts or samples, or different classifiers labelled them, or only one result records them. Run the "
            "audit on the same items for each model, with this version, and compare again."
        )
    if not differences.rows:
        audits = {model: sorted(set(map(registry.audit_of, figures))) for model, figures in models.items()}
        held = "; ".join(f"{model} has {', '.join(own) or 'no figures'}" for model, own in audits.items())
        raise InputError(f"The results do not share items, since they are of different audits: {held}.")
    met = {one.model for one in differences.unpaired} | {
        row[key] for row in differences.rows for key in ("model", "baseline")
    }
    if apart := [model for model in models if model not in met]:
        run.warn(f"Not compared, since they have no figure in common with {baseline}: {some(apart)}.")
    for doubt in filter(None, (*differences.doubts(), differences.pairing_note())):
        run.warn(doubt)


def _check_tokenizers(results: list[StoredResult]) -> None:
    """A change of tokenizer moves a figure by itself, and would pass for a difference between the models."""
    first_by_job: dict[str, tuple[str, StoredResult]] = {}
    for result in results:
        corpus = result.record["inputs"].get("corpus") or {}
        if "eos" not in corpus:
            continue
        way, other = first_by_job.setdefault(result.record["job"], (tokenization_of(corpus), result))
        if way != tokenization_of(corpus):
            raise InputError(
                f"{other.folder} was made with {way}, and {result.folder} with {tokenization_of(corpus)}. That changes "
                "their figures by itself, so they cannot be compared. Run one of them again with the other's tokenizer."
            )


def print_summary(result: CompareResult, config: CompareConfig) -> None:
    rows = []
    for row in result.differences.rows:
        headline = registry.headlines()[row["figure"]]
        values = headline.text(row["baseline_value"]), headline.text(row["value"]), headline.change(row["difference"])
        rows.append([row["figure"], row["model"], *values, " to ".join(map(headline.change, row["interval"] or ()))])
    print_table(("Figure", "Model", "Baseline", "Value", "Difference", "Interval"), rows, 2)
    print_line(verdict(result.differences))
    print_report(config.out)
