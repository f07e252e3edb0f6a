"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs."""

from functools import partial

from ravenry.contract.result import Result
from ravenry.contract.section import Section
from ravenry.contract.step import Step
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.grammar.config import GrammarMakeConfig
from ravenry.grammar.jobs.score import count_grammar_requests
from ravenry.grammar.reading.definitions import load_definitions
from ravenry.runtime.session import Session

_PAIR = ["sentence_good", "sentence_bad"]


def plan_grammar(section: Section) -> None:
    """Under `pairs`, files to score; or how many pairs of each paradigm to make."""
    make = section.step("make") if isinstance(section.take("pairs"), int | None) else None
    planner = section.planner
    served = ["api"] if section.take("models") else []  # most APIs cannot score, so one takes part only if it is named
    for model in section.models(["causal", "masked", *served]):
        source = planner.config.models[model]["model"]
        fixed = {"model": f"{model}={source}", "scores": []}
        if make:
            step = section.step("score", fixed | {"pairs": make.out}, model=model, needs=[make])
            step.calls = section.measure(make, partial(_most_sentences, section.session, step))
        else:
            step = section.step("score", fixed, model=model)
            step.calls = section.measure(step, partial(count_grammar_requests, section.session, planner.scratch_run()))
        step.stamps["model"] = planner.identities[model]
        if step.config and source.startswith("openai:"):
            with section.checking():
                step.stamps["model"] = planner.identity(source, "score_sentences", step.config)
        section.report_from(step)
        section.trace(step)


def _most_sentences(session: Session, score: Step, suite: GrammarMakeConfig) -> int:
    """The most sentences that are scored of a suite that is yet to be made."""
    paradigms = load_definitions(session, suite.paradigms, suite.only, suite.encoding_of_passages).paradigms
    sample = score.config and score.config.sample
    return 2 * len(paradigms) * min(suite.pairs, sample or suite.pairs)


def read_units(result: Result) -> ModelUnits:
    """Accuracy is the mean over paradigms."""
    columns = [*_PAIR, "won", "tied"]
    for model, rows in rows_by_model(result, "pairs", columns, ["paradigm", "pair"]):
        credit = rows.won + rows.tied * (0.5 if result.summary[model]["ties_count_as"] == "half" else 0)
        label = rows.sentence_good + " / " + rows.sentence_bad
        yield model, {"accuracy": Units.of(rows[["paradigm", *_PAIR]], label, credit, part=rows.paradigm)}
