"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ravenry.contract.result import Result
from ravenry.contract.section import Section
from ravenry.contract.step import Provision, Step, named_by_model
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.corpus.index.config import CorpusChoice
from ravenry.io.config import GenerationSettings
from ravenry.io.generations import prompts_at, read_texts
from ravenry.novelty.config import NoveltyConfig
from ravenry.runtime.errors import InputError

_N = 4


def plan_novelty(section: Section) -> None:
    """Under `prompts`, a file; or the settings of `ravenry prompts`, which also gives the human baseline."""
    planner, given = section.planner, section.take("prompts")
    drawn = [section.step("prompts", defaults={"eos": planner.eos})] if isinstance(given, Mapping) else []
    generated = [_plan_generation(section, model, drawn) for model in section.models()] if given else []
    with section.checking():
        if not given and not section.take("generations"):
            raise InputError("Give `prompts` for the models to continue, or `generations` that exist already.")
    made = named_by_model(generated) | {f"human={step.out}": step for step in drawn}
    unset = dict.fromkeys((*CorpusChoice.model_fields, "pointwise"))
    step = section.step("novelty", unset | planner.corpus_settings(), gathers={"generations": made})
    section.check_model(step, "perplexity", "score")

    existing_passages = section.measure(step, lambda config: _count_passages(section, config, made))
    if "perplexity" in step.stamps:
        human_passages = sum(one.config.count for one in drawn if one.config)
        step.calls = existing_passages + human_passages + sum(one.calls for one in generated)
    section.provide("generations", Provision(made, _existing_texts(step.config, made) if step.config else {}))
    section.report_from(step)
    section.trace(step)


def _plan_generation(section: Section, model: str, drawn: list[Step]) -> Step:
    fixed = {"prompts": drawn[0].out} if drawn else {}
    step = section.step("generate", fixed, model=model, needs=drawn, defaults={"eos": section.planner.eos})
    section.check_model(step, "model", "generate")
    if drawn:
        prompts = section.measure(drawn[0], lambda config: config.count)
    else:
        prompts = section.measure(step, lambda config: len(prompts_at(section.session, config.prompts, config).texts))
    step.calls = prompts * section.measure(step, lambda config: len(config.decodings()))
    return step


def _existing_texts(config: NoveltyConfig, made: Collection[str]) -> dict[str, Any]:
    """The settings that read the user's own generations, beside those that steps will have `made`."""
    existing = [item for item in config.generations if item not in (*made, config.out)]
    reading = config.model_dump(include=set(GenerationSettings.model_fields))
    return {"generations": existing, "prompts": config.prompts, **reading}


def _count_passages(section: Section, config: NoveltyConfig, made: Collection[str]) -> int:
    existing, run = _existing_texts(config, made)["generations"], section.planner.scratch_run()
    texts = read_texts(section.session, existing, config.prompts, config, run) if existing else []
    return sum(len(own.generations) for own in texts)


def read_units(result: Result) -> ModelUnits:
    """A token's score is the length of the shortest novel n-gram that ends there."""
    columns = ["prompt", "id", "text", "prompt_length", "training"]
    for model, rows in rows_by_model(result, "passages", columns, ["passage"]):
        if rows.training.notna().all():
            scores = [own[prompt + _N - 1 :] for own, prompt in zip(rows.training, rows.prompt_length, strict=True)]
            novel = [np.count_nonzero(own <= _N) for own in scores]
            yield model, {"novel_4grams": Units.of_passages(rows, novel, list(map(len, scores)))}
