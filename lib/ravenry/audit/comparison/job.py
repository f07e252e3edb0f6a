"""`ravenry compare`: the paired differences between the models of some results."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ravenry import registry
from ravenry.audit.comparison.differences import Differences
from ravenry.audit.comparison.models import Models, NamedResult, final_steps, models_of_results
from ravenry.audit.comparison.report import report_values, verdict
from ravenry.audit.config import CompareConfig
from ravenry.audit.tables import FIGURE_TITLES, value_text
from ravenry.contract.result import Output, Result, read_result
from ravenry.contract.rewordings import review_notes
from ravenry.contract.runner import Job
from ravenry.corpus.config import tokenization_of
from ravenry.io.passages import split_name
from ravenry.report.numbers import counted, some
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run

_MOST_FINDINGS = 6


def compare(job: Job, config: CompareConfig) -> Output:
    run = job.run
    results = [NamedResult(name, read_result(job.session, folder)) for name, folder in map(split_name, config.results)]
    run.inputs["results"] = {own.folder: {key: own.record[key] for key in ("job", "started")} for _, own in results}
    with_steps = [own for _, result in results for own in (result, *final_steps(result))]
    _check_tokenizers(with_steps)
    run.warn_of(f"{own.folder}: {note}" for own in with_steps for note in review_notes(own.summary))
    with run.step("Comparing"):
        models = models_of_results(results)
        differences = Differences(models, _checked_baseline(config.baseline, models))
    _check_overlap(differences, models, run)
    return Output(
        differences.by_model(),
        differences.tables(),
        job.page("compare.html", comparison=report_values(differences)),
        partial(_print_summary, differences),
        {"baseline": differences.baseline, "comparisons": len(differences.rows), "confidence": differences.confidence},
    )


def read_findings(result: Result) -> Iterator[str]:
    """How many differences of a stored comparison are clear, and the first of those."""
    rows = [row | {"model": model, "figure": key} for model, own in result.summary.items() for key, row in own.items()]
    clear = [row for row in rows if row["differs"]]
    compared = f"In {counted(len(rows), 'comparison')} with the baseline, {result.details['baseline']},"
    if not clear:
        yield f"{compared} no difference is larger than chance explains. That does not show that there is none."
        return
    yield f"{compared} a difference is clear in {len(clear):,}."
    for row in clear[:_MOST_FINDINGS]:
        value, baseline_value = value_text(row["value"], row), value_text(row["baseline_value"], row)
        title = FIGURE_TITLES.get(row["figure"], row["figure"])
        yield f"{title} is {value} for {row['model']}, and {baseline_value} for {row['baseline']}."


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
    run.warn_of([*differences.doubts(), differences.pairing_note()])


def _check_tokenizers(results: list[Result]) -> None:
    """A change of tokenizer moves a figure by itself, and would pass for a difference between the models."""
    first_by_job: dict[str, tuple[str, Result]] = {}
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


def _print_summary(differences: Differences) -> None:
    rows = []
    for row in differences.rows:
        headline = registry.headlines()[row["figure"]]
        values = headline.text(row["baseline_value"]), headline.text(row["value"]), headline.change(row["difference"])
        rows.append([row["figure"], row["model"], *values, " to ".join(map(headline.change, row["interval"] or ()))])
    print_table(("Figure", "Model", "Baseline", "Value", "Difference", "Interval"), rows, 2)
    print_line(verdict(differences))
