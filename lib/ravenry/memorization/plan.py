"""The steps of this audit in a joint one."""

from ravenry.contract.section import Section
from ravenry.memorization.config import MemorizationConfig
from ravenry.memorization.pipeline.subjects import open_subjects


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
