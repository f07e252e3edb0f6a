"""`ravenry contamination`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ravenry.contamination.config import ContaminationConfig
from ravenry.contamination.pipeline.checking import check_benchmarks
from ravenry.contamination.pipeline.cleaning import CorpusCleaner
from ravenry.contamination.reading.benchmark import name_benchmarks
from ravenry.contamination.reading.scores import read_with_scores
from ravenry.contamination.result import ContaminationResult
from ravenry.contract.groups import print_groups
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.io.passages import split_name
from ravenry.report.numbers import MISSING, counted, decimal, number
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.record import Run
from ravenry.runtime.results import CLEAN_CORPUS, ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CONTAMINATION_JOB = "contamination"
_SHOWN_CHARACTERS = 200


def run_contamination(config: ContaminationConfig, spark: SparkSession | None = None) -> ContaminationResult:
    """Run `ravenry contamination`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.ContaminationConfig(corpus=["train/"], benchmark=["test.jsonl"], out="out/contamination")
        ravenry.run_contamination(config, spark).summary
    """
    run, session = Run(CONTAMINATION_JOB, config), Session(spark, config.spark_conf, brief=True)
    inputs = [*config.corpus, *(split_name(item)[1] for item in (*config.benchmark, *config.scores))]
    folder = ResultFolder(session, config.out, run.job, config.format, inputs)
    corpus = open_corpus(session, config.corpus, config.index, config, run)
    cleaner = CorpusCleaner.of(session, corpus, config.corpus, config.out) if config.clean_corpus else None
    benchmarks, scores = read_with_scores(session, name_benchmarks(config.benchmark), config, run)
    checked = check_benchmarks(session, corpus, benchmarks, config, run)
    result = ContaminationResult(session, run, config, checked, scores, cleaner)
    result.write_to(folder)
    return result


def print_summary(result: ContaminationResult, config: ContaminationConfig) -> None:
    for name, own in result.summary.items():
        print_line(f"The first item of {name}, as it was read (layout: {', '.join(own['layouts'])})")
        for part, text in result.first_item(name).items():
            print_line(f"  {part + ':':<9} {_one_line(text)}")
    counts = [
        [name, *map(number, _counts(own)), number(own["verdicts"]["partial"]), number(own["verdicts"]["shared"])]
        for name, own in result.summary.items()
    ]
    print_table(("Benchmark", "Items", "Flagged", "Kept", "Of these,\npartial", "Only shared\nwording"), counts)
    for name, own in result.summary.items():
        print_groups(f"{name} by {config.by}", result.groups_of(name), {"Flagged": "items", "Documents": "documents"})
        if own["scores"]:
            print_table((f"Scores on {name}", "All", "Kept", "Flagged", "Gain", "95% interval"), _score_rows(own))
    print_line(f"Clean subset: {os.path.join(config.out, 'clean')}")
    if cleaned := result.cleaned:
        left_out = [f"{number(cleaned['removed'])} of {counted(cleaned['documents'], 'document')}"]
        left_out += [f"{counted(cleaned['removed_lines'], 'line')} of text files"] * bool(cleaned["removed_lines"])
        left_out += [f"{counted(cleaned['unchecked'], 'piece')} that could not be checked"] * bool(cleaned["unchecked"])
        print_line(f"Clean corpus: {os.path.join(config.out, CLEAN_CORPUS)}, without {' and '.join(left_out)}")
    elif os.path.isdir(earlier := os.path.join(config.out, CLEAN_CORPUS)):
        print_line(f"{earlier} is from an earlier run, and was left as it is.")
    print_report(config.out)


def _counts(figures: dict[str, Any]) -> Iterator[int]:
    return (figures[key] for key in ("items", "contaminated", "clean"))


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 64]} … {text[-60:]}"


def _score_rows(figures: dict[str, Any]) -> Iterator[list[str]]:
    for metric, own in figures["scores"].items():
        interval = " to ".join(decimal(bound, 3) for bound in own["intervals"]["gain"] or ()) or MISSING
        yield [metric, *(decimal(own[key], 3) for key in ("all", "clean", "flagged", "gain")), interval]
