"""This audit beside others: its steps in a joint audit, the items that `ravenry compare` pairs, and its findings."""

from collections.abc import Iterator

from ravenry.contract.result import Result
from ravenry.contract.rewordings import review_notes
from ravenry.contract.section import Section
from ravenry.contract.step import Provision
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.runtime.errors import InputError


def plan_trace(section: Section) -> None:
    """It traces the generations that another audit provides, unless it has `generations` of its own."""
    provided, has_own = section.use("generations"), section.take("generations")
    texts = provided if provided and not has_own else Provision({}, {})
    with section.checking():
        if not provided and not has_own:
            raise InputError("There is nothing to trace. Add the novelty audit, or give this one `generations`.")
    fixed = dict.fromkeys(("text", "json_lines")) | section.planner.reading_settings()
    defaults = texts.settings | section.planner.tokenizer_for_copies()
    step = section.step("trace", fixed, gathers={"generations": texts.steps}, defaults=defaults)
    with section.checking():
        if config := step.config:
            open_corpus(section.session, config.corpus, config.index, config, section.planner.scratch_run())
    section.report_from(step)


def read_units(result: Result) -> ModelUnits:
    columns = ["prompt", "id", "text", "words", "copied_words"]
    for model, rows in rows_by_model(result, "texts", columns, ["passage"]):
        copying = Units.of_passages(rows, rows.copied_words > 0)
        yield model, {"copying": copying, "copied": Units.of_passages(rows, rows.copied_words, rows.words)}


def read_findings(result: Result) -> Iterator[str]:
    """What a reviewer changed."""
    return review_notes(result.summary)
