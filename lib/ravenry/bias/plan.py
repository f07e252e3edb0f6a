"""The steps of this audit in a joint one."""

from ravenry.bias.jobs.prompts import count_prompts, count_prompts_requests
from ravenry.bias.pipeline.classifier import open_classifier
from ravenry.contract.section import Section
from ravenry.contract.step import Step, named_by_model


def plan_bias(section: Section) -> None:
    """With `train`, the classifier is made first."""
    prompts = section.step("prompts", helps=True)
    section.check_model(prompts, "paraphraser", "generate")
    prompts.calls = section.measure(prompts, count_prompts_requests)
    train = section.step("train") if section.take("train") else None
    labelled = []
    for model in section.models():
        texts = section.step("generate", {"prompts": prompts.out}, model=model, needs=[prompts])
        section.check_model(texts, "model", "generate")
        labels = _plan_labels(section, texts, train)
        seeds = section.measure(texts, lambda config: len(config.seeds))
        texts.calls = labels.calls = seeds * section.measure(prompts, count_prompts)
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
