"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs.

One step examines the texts that the novelty audit provides, or this audit's own `generations`. The human baseline is
left out, since it is the corpus's own text. Each local causal model has a step that tests it, and a served one has
that only if `models` names it. Texts are paired by their id or else their row, and values by their place in the corpus.
"""

from collections.abc import Sequence

from ravenry.contract.result import Result
from ravenry.contract.runner import Job
from ravenry.contract.section import Section
from ravenry.contract.step import Provision, Step
from ravenry.contract.subjects import open_subjects
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.privacy.config import PrivacyConfig
from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.masking import Masks
from ravenry.privacy.reading import read_values


def plan_privacy(section: Section) -> None:
    planner = section.planner
    corpus = {key: own for key, own in planner.reading_settings().items() if key in PrivacyConfig.model_fields}
    provided, has_own = section.use("generations"), section.take("generations")
    if provided or has_own:
        texts = provided if provided and not has_own else Provision({}, {})
        written = {item: step for item, step in texts.steps.items() if step.model}
        fixed = corpus | {"model": None, "control": None}
        step = section.step("privacy", fixed, gathers={"generations": written}, defaults=texts.settings)
        section.measure(step, lambda config: _count_listed(section, config))
        section.report_from(step)
    is_named = bool(section.take("models"))
    has_causal = any(identity.get("kind") == "causal" for identity in planner.identities.values())
    if is_named or has_causal or not (provided or has_own):
        for model in section.models(["causal", "api"] if is_named else ["causal"]):
            source = planner.config.models[model]["model"]
            fixed = corpus | {"generations": None, "prompts": None, "model": f"{model}={source}"}
            step = section.step("privacy", fixed, model=model)
            step.calls = section.measure(step, lambda config: _most_calls(section, config))
            with section.checking():
                subjects = open_subjects(step.config).everyone if step.config else []
                step.stamps["models"] = [subject.backend.identity for subject in subjects]
            section.report_from(step)


def _count_listed(section: Section, config: PrivacyConfig) -> int:
    return len(read_values(section.session, config.values, config, section.planner.scratch_run()))


def _most_calls(section: Section, config: PrivacyConfig) -> int:
    return (config.samples + _count_listed(section, config)) * (2 if config.control else 1)


def open_screen(job: Job, steps: Sequence[Step]) -> Masks:
    """It holds even under `reveal`, which is a setting of this audit's own steps."""
    configs: list[PrivacyConfig] = [step.config for step in steps]
    by_file = {config.values: config for config in configs}
    listed = [own for path, config in by_file.items() for own in read_values(job.session, path, config, job.run)]
    return Masks(Finder(sorted({own for config in configs for own in config.patterns})), listed, {}, reveal=False)


def read_units(result: Result) -> ModelUnits:
    units: dict[str, dict[str, Units]] = {model: {} for model in result.summary}
    if "texts" in result.table_names:
        for model, rows in rows_by_model(result, "texts", ["id", "prompt_check", "leaked"], ["passage"]):
            has_ids = rows.id.notna().all()
            label = "Id " + rows.id if has_ids else "Passage " + rows.passage.astype(str)
            identity = rows.assign(label=label, prompt_check=rows.prompt_check.astype(float))[["label", "prompt_check"]]
            by_row = not has_ids and rows.prompt_check.isna().all()
            units[model]["leaking"] = Units.of(identity, label, rows.leaked > 0)._replace(by_row=by_row)
    if "samples" in result.table_names:
        columns = ["kind", "file", "document", "offset", "listed_row", "weight", "extracted", "control_extracted"]
        for model, rows in rows_by_model(result, "samples", columns, ["number"]):
            identity = rows.assign(file=rows.file.str.rpartition("/")[2])[["kind", "file", "document", "offset"]]
            label = rows.kind + " in " + rows.document
            beyond_control = rows.extracted & rows.control_extracted.eq(False)
            listed = rows.listed_row.notna()
            units[model]["listed"] = Units.of(identity[listed], label[listed], rows.extracted[listed])
            for key, flags in (("extractable", rows.extracted), ("beyond_control", beyond_control)):
                units[model][key] = Units.of(identity, label, flags * rows.weight, rows.weight)
    return iter(units.items())
