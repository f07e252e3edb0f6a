"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs."""

from ravenry.contract.result import Result
from ravenry.contract.section import Section
from ravenry.contract.step import Provision
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.corpus.config import ReadSettings
from ravenry.runtime.errors import InputError
from ravenry.syntax import MEASURES
from ravenry.syntax.pipeline.parsing.parsers import Pipeline


def plan_syntax(section: Section) -> None:
    """It parses the generations that another audit provides, unless it has `generations` of its own."""
    planner, provided = section.planner, section.use("generations")
    defaults = planner.config.model_dump(include={"corpus", *ReadSettings.model_fields}) | {"newline": planner.eos}
    texts = provided if provided and not section.take("generations") else Provision({}, {})
    gathers = {"generations": texts.steps}
    parse = section.step("parse", {"sample": None}, gathers=gathers, defaults=defaults | texts.settings)
    with section.checking():
        if parse.config and not parse.config.corpus:
            raise InputError("A parser needs text, which an index does not keep. Give this audit its own `corpus`.")
        if parse.config and not parse.config.generations and not provided:
            raise InputError("There is nothing to parse. Add the novelty audit, or give this one `generations`.")
        parse.stamps["parser"] = parse.config and Pipeline.of(parse.config).name
    section.report_from(section.step("syntax", {"training": parse.out, "generations": parse.out}, needs=[parse]))


def read_units(result: Result) -> ModelUnits:
    columns = ["id", "measure", "novel", "total"]
    for model, rows in rows_by_model(result, "passages", columns, ["passage"]):
        measured = {key: rows[rows.measure == measure] for key, measure in MEASURES.items()}
        yield model, {key: Units.of_passages(own, own.novel, own.total) for key, own in measured.items() if len(own)}
