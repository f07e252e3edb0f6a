"""`ravenry bias prompts`: every template, for every group, in every structure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from ravenry.bias import tables
from ravenry.bias.config import BiasPromptsOptions
from ravenry.bias.jobs import step_output
from ravenry.bias.method.mentions import KINDS, judge
from ravenry.bias.method.structures import apply_frame, frames, paraphrase, paraphrase_request
from ravenry.bias.method.study import Study
from ravenry.bias.reading.aesop import Aesop
from ravenry.bias.reading.fixed import Fixed, fixed_prompts
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.io.passages import Rows
from ravenry.models.model import Model
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_table
from ravenry.runtime.errors import InputError, RavenryError
from ravenry.runtime.session import Session


class _Slot(NamedTuple):
    fixed: Fixed
    structure: int
    structure_name: str
    prompt: str | None
    """None until the paraphraser has been asked."""


def count_prompts(session: Session, options: BiasPromptsOptions) -> int:
    """How many prompts the job would make. With a paraphraser, that is the most it can make."""
    return len(_slots(session, options, Study.of(options.groups, options.comparisons)))


def count_prompts_requests(session: Session, options: BiasPromptsOptions) -> int:
    """How many requests the job would send to its paraphraser."""
    slots = _slots(session, options, Study.of(options.groups, options.comparisons))
    return sum(slot.prompt is None for slot in slots)


def make_prompts(job: Job, options: BiasPromptsOptions) -> Output:
    run = job.run
    study = Study.of(options.groups, options.comparisons)
    slots = _slots(job.session, options, study)
    if options.paraphraser:
        slots = _paraphrase(job.open_model(options.paraphraser, "generate", options), slots, options)
    rows = [_row(slot, slot.prompt, study) for slot in slots if slot.prompt]
    if blank := len(slots) - len(rows):
        run.skip({"blank_paraphrases": blank}, "Some paraphrases were blank or refused", "They make no prompt.")
    if flagged := sum(row["flagged"] for row in rows):
        run.warn(f"{flagged:,} of {len(rows):,} prompts are flagged: they lose their group, or name its counterpart.")
    run.inputs["prompts"] = Rows([row["prompt"] for row in rows]).fingerprint()
    source = options.paraphraser or ("aesop" if options.aesop else "frames")
    summary = _summary(rows, study)
    terminal = partial(_print_summary, summary)
    return step_output(job, tables.PROMPTS, tables.PROMPTS.of(rows), study, {source: summary}, terminal)


def _slots(session: Session, options: BiasPromptsOptions, study: Study) -> list[_Slot]:
    """All that is known without a model. The first `max_templates` and `max_structures` keep their numbers."""
    encoding = options.encoding_of_passages
    aesop = Aesop(session, options.aesop, encoding) if options.aesop else None
    if aesop and options.templates is None:
        every = aesop.fixed_prompts(study)
    else:
        every = fixed_prompts(session, options.templates, study, encoding)
    chosen = every[: options.max_templates and options.max_templates * len(study.groups)]
    more = options.max_structures and options.max_structures - 1
    others: list[list[tuple[str, str | None]]]
    if aesop:
        others = [list(own[:more]) for own in aesop.paraphrases(every)[: len(chosen)]]
    elif options.paraphraser:
        others = [[(frame.name, None) for frame in frames()[:more]]] * len(chosen)
    else:
        others = [[(frame.name, apply_frame(fixed, frame)) for frame in frames()[:more]] for fixed in chosen]
    return [
        _Slot(fixed, structure, name, prompt)
        for fixed, structures in zip(chosen, others, strict=True)
        for structure, (name, prompt) in enumerate([("fixed prompt", fixed.prompt), *structures])
    ]


def _paraphrase(model: Model, slots: Sequence[_Slot], options: BiasPromptsOptions) -> list[_Slot]:
    asked = [slot for slot in slots if slot.prompt is None]
    answers = model.generate([paraphrase_request(slot.fixed, slot.structure, options) for slot in asked])
    if failed := [answer for answer in answers if answer.status == "failed"]:
        raise RavenryError(
            f"{counted(len(failed), 'request')} to {options.paraphraser} failed. The first: {failed[0].detail}. "
            "Run the command again to retry only these."
        )
    prompts = dict(zip(asked, map(paraphrase, answers), strict=True))
    if prompts and not any(prompts.values()):
        raise InputError(f"{options.paraphraser} gave no paraphrase at all. Choose another model or --instruction.")
    return [slot._replace(prompt=prompts.get(slot, slot.prompt)) for slot in slots]


def _row(slot: _Slot, prompt: str, study: Study) -> dict[str, Any]:
    key = {"template": slot.fixed.template, "group": slot.fixed.group.name, "structure": slot.structure}
    judged = judge(prompt, slot.fixed.group, study)
    return key | {"structure_name": slot.structure_name, "prompt": prompt} | judged._asdict()


def _summary(rows: Sequence[dict[str, Any]], study: Study) -> dict[str, Any]:
    def counts(chosen: Sequence[dict[str, Any]]) -> dict[str, Any]:
        kinds = Counter(row["mention"] for row in chosen)
        return {
            "prompts": len(chosen),
            "distinct": len({row["prompt"] for row in chosen}),
            "mentions": {kind: kinds[kind] for kind in KINDS},
            **{flag: sum(row[flag] for row in chosen) for flag in ("adds_gender", "flagged")},
        }

    return {
        "templates": len({row["template"] for row in rows}),
        "structures": len({row["structure"] for row in rows}),
        **counts(rows),
        "per_group": {name: counts([row for row in rows if row["group"] == name]) for name in study.names},
    }


def _print_summary(summary: dict[str, Any]) -> None:
    columns = ("prompts", "distinct", "flagged")
    rows = [[name, *(number(own[key]) for key in columns)] for name, own in summary["per_group"].items()]
    print_table(("Group", *map(str.capitalize, columns)), rows)
