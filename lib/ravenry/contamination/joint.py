"""This audit beside others: its steps in a joint audit, the items that `ravenry compare` pairs, and its findings."""

from collections.abc import Iterator

from ravenry.contamination.reading.benchmark import name_benchmarks
from ravenry.contamination.reading.scores import read_with_scores
from ravenry.contract.result import Result
from ravenry.contract.rewordings import review_notes
from ravenry.contract.section import Section
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.report.numbers import counted, decimal


def plan_contamination(section: Section) -> None:
    """It reads the joint audit's corpus, but keeps its own way to tokenize, on which its rule depends."""
    planner = section.planner
    step = section.step("contamination", planner.reading_settings(), defaults=planner.tokenizer_for_copies())
    with section.checking():
        if config := step.config:
            run = planner.scratch_run()
            open_corpus(section.session, config.corpus, config.index, config, run)
            read_with_scores(section.session, name_benchmarks(config.benchmark), config, run)
    section.report_from(step)


def read_units(result: Result) -> ModelUnits:
    """What is compared is one benchmark against two corpora."""
    columns = ["text", "contaminated", "covered", "tokens"]
    for benchmark, rows in rows_by_model(result, "items", columns, ["item"], "benchmark"):
        rate = Units.of(rows[["text"]], rows.text, rows.contaminated)
        yield benchmark, {"rate": rate, "coverage": Units.of(rows[["text"]], rows.text, rows.covered, rows.tokens)}


def read_findings(result: Result) -> Iterator[str]:
    """What a reviewer changed, and each score on all items and on those that are not flagged."""
    yield from review_notes(result.summary)
    for benchmark, figures in result.summary.items():
        for metric, score in figures.get("scores", {}).items():
            items, interval = score["items"], score["intervals"]["clean"]
            on_all = f"On {benchmark}, {metric} is {decimal(score['all'], 3)} over {counted(items['all'], 'item')}."
            if score["clean"] is None:
                yield f"{on_all} All of them are flagged, so there is no clean score."
                continue
            bounds = f" (95% interval {decimal(interval[0], 3)} to {decimal(interval[1], 3)})" if interval else ""
            clean = f"{decimal(score['clean'], 3)}{bounds}"
            yield f"{on_all} The clean score, over the {items['clean']:,} not flagged, is {clean}."
