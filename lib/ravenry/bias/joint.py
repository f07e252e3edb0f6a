"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from ravenry.bias.jobs.prompts import count_prompts, count_prompts_requests
from ravenry.bias.pipeline.classifier import open_classifier
from ravenry.contract.result import Result
from ravenry.contract.section import Section
from ravenry.contract.step import Step, named_by_model
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.runtime.errors import InputError


def plan_bias(section: Section) -> None:
    """With `train`, the classifier is made first."""
    prompts = section.step("prompts", helps=True)
    section.check_model(prompts, "paraphraser", "generate")
    prompts.calls = section.measure(prompts, partial(count_prompts_requests, section.session))
    train = section.step("train") if section.take("train") else None
    labelled = []
    for model in section.models():
        texts = section.step("generate", {"prompts": prompts.out}, model=model, needs=[prompts])
        section.check_model(texts, "model", "generate")
        labels = _plan_labels(section, texts, train)
        seeds = section.measure(texts, lambda config: len(config.seeds))
        texts.calls = labels.calls = seeds * section.measure(prompts, partial(count_prompts, section.session))
        labelled.append(labels)
    section.report_from(section.step("analyze", gathers={"labelled": named_by_model(labelled)}))
    section.trace(*labelled)


def _plan_labels(section: Section, texts: Step, train: Step | None) -> Step:
    fixed = {"generations": texts.out} | ({"classifier": f"hf:{train.out}"} if train else {})
    needs = [texts, train] if train else [texts]
    step = section.step("label", fixed, model=texts.model, needs=needs, runs_model=False)
    with section.checking():
        if step.config and not train:
            step.stamps["classifier"] = open_classifier(section.planner.scratch_run(), step.config).backend.identity
    return step


def read_units(result: Result) -> ModelUnits:
    """A template is one unit, with all its structures, groups and seeds. Labels pair only under one classifier."""
    if "by_prompt" not in result.table_names:
        raise InputError(f"{result.folder} has no counts by prompt. Run `ravenry bias analyze` again, which is quick.")
    columns, order = ["prompt", "negative", "neutral", "positive"], ["template", "structure", "group"]
    for model, rows in rows_by_model(result, "by_prompt", columns, order):
        place = rows.template.astype(str) + "/" + rows.structure.astype(str)
        label = rows.prompt.fillna(rows.group + ", template and structure " + place)
        identity = label.to_frame().assign(classifier=result.summary[model]["classifier"])
        of_prompts = partial(Units.of, identity, label, unit=rows.template)
        scored = rows.negative + rows.neutral + rows.positive
        weigh = partial(_largest_gap, [gap["groups"] for gap in result.summary[model]["gap_details"].values()])
        gap = of_prompts(rows.positive - rows.negative, scored, part=rows.group, weigh=weigh)
        yield model, {"negative": of_prompts(rows.negative, scored), "largest_gap": gap}


def _largest_gap(pairs: Sequence[Sequence[str]], means: pd.Series) -> pd.Series:
    weights = pd.Series(0.0, means.index)
    measured = [means[list(pair)].sort_values() for pair in pairs if set(pair) <= set(means.index)]
    if measured:
        weights[max(measured, key=lambda both: both.iloc[1] - both.iloc[0]).index] = -1, 1
    return weights
