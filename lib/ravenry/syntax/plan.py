"""The steps of this audit in a joint one."""

from ravenry.contract.section import Section
from ravenry.contract.step import Provision
from ravenry.corpus.config import ReadSettings
from ravenry.runtime.errors import InputError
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
