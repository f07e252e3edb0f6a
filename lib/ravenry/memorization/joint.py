"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs."""

from ravenry.contract.result import Result
from ravenry.contract.section import Section
from ravenry.contract.subjects import open_subjects
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.memorization.config import MemorizationConfig


def plan_memorization(section: Section) -> None:
    """A step for each model. Those that share a tokenizer draw the same windows."""
    planner = section.planner
    corpus = {key: own for key, own in planner.corpus_settings().items() if key in MemorizationConfig.model_fields}
    served = ["api"] if section.take("models") else []  # most APIs cannot score, so one takes part only if it is named
    for model in section.models(["causal", *served]):
        source = planner.config.models[model]["model"]
        fixed = {"corpus": None, "index": None, **corpus, "model": f"{model}={source}"}
        step = section.step("memorization", fixed, model=model)
        step.calls = section.measure(step, _most_windows)
        with section.checking():
            subjects = open_subjects(step.config).everyone if step.config else []
            step.stamps["models"] = [subject.backend.identity for subject in subjects]
        section.report_from(step)


def _most_windows(config: MemorizationConfig) -> int:
    return (config.samples + config.samples // 2 * bool(config.held_out)) * (2 if config.control else 1)


def read_units(result: Result) -> ModelUnits:
    """Those of the uniform samples. An earlier ravenry drew no short documents, and stored no weights."""
    columns = ["sample", "prefix", "suffix", "suffix_ids", "weight", "extracted", "control_extracted", "logprob"]
    for model, rows in rows_by_model(result, "samples", columns, ["window"]):
        rows = rows[rows["sample"] != "by_count"]
        weights = rows.get("weight", 1)
        outcomes = {
            "extractable": rows.extracted,
            "beyond_control": rows.extracted & rows.control_extracted.eq(False),
            "loss": -rows.logprob / rows.suffix_ids.map(len),
        }
        identity = rows[["prefix", "suffix"]]
        yield model, {key: Units.of(identity, rows.suffix, own * weights, weights) for key, own in outcomes.items()}
