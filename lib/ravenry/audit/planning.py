"""Checking a whole config before anything runs."""

from __future__ import annotations

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ravenry import registry
from ravenry.audit.config import AuditConfig, EvidenceConfig
from ravenry.audit.evidence import check_near_copies
from ravenry.audit.history import check_history
from ravenry.audit.thresholds import Bounded, Subjects, check_given_models, checked_threshold
from ravenry.audit.tracking import check_tracking
from ravenry.contract.command import Audit, Command
from ravenry.contract.planner import Planner, refuse_unknown
from ravenry.contract.section import Section
from ravenry.contract.step import Step
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.io.generations import default_name
from ravenry.io.passages import split_name
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

EVIDENCE = "evidence"
TRACE_ITEMS = Command(
    "audit",
    EvidenceConfig,
    "ravenry.audit.evidence:evidence",
    "Trace the items to the corpus.",
    recorded_as="audit evidence",
)


class Plan(NamedTuple):
    steps: list[Step]
    """Each comes after those that it builds on."""
    left_out: list[str]
    thresholds: dict[str, Bounded]
    models: dict[str, dict[str, Any]]
    """The identity of each model."""


def checked_plan(config: AuditConfig, session: Session, out: str, run: Run) -> Plan:
    """Refuse the config, with every mistake in it, unless all its settings, inputs and models are in order."""
    planner = Planner(config, registry.audits(), session, out)
    corpus = None
    with planner.checking("corpus"):
        corpus = open_corpus(session, config.corpus, config.index, config, run)
        run.inputs["corpus"], planner.eos = corpus.fingerprint(), corpus.tokenizer.eos
        planner.corpus_has_text = corpus.has_text
    planner.open_models()
    for audit in _providers_first([planner.audits[name] for name in config.audits]):
        section = Section(planner, audit)
        resolve_name(audit.plan)(section)
        section.finish()
    if planner.traced:
        own = set(EvidenceConfig.model_fields) - {"spark_conf", "tokenizer", "casefold", "eos"}
        settings = config.model_dump(include=own, exclude_unset=True) | planner.corpus_settings()
        step = Step(EVIDENCE, TRACE_ITEMS, f"{out}/steps/{EVIDENCE}", gathers={"results": planner.traced})
        planner.add(step, settings | {"results": list(planner.traced)}, "corpus")
        with planner.checking("corpus"):
            if corpus and step.config:
                check_near_copies(corpus, {result.audit for result in planner.traced}, step.config)
    with planner.checking("baseline"):
        if config.baseline and config.models:
            known = [*config.models, *_subjects(planner.steps, session).texts]
            refuse_unknown([config.baseline.partition(" (")[0]], known, "model")
    thresholds = {}
    for figure, bounds in config.thresholds.items():
        with planner.checking(f"thresholds.{figure}"):
            steps = [step for step in planner.steps if step.audit == registry.audit_of(figure)]
            thresholds[figure] = checked_threshold(figure, bounds, config, _subjects(steps, session))
    with planner.checking("--model"):
        if not planner.problems:
            check_given_models(config, thresholds.values())
    with planner.checking("mlflow"):
        if config.mlflow:
            check_tracking()
    with planner.checking("history"):
        if config.history:
            check_history(session, config.history, config.format)
    if planner.problems:
        raise InputError("\n".join(f"{where}: {problem}" for problem, where in planner.problems.items()))
    return Plan(planner.steps, planner.left_out, thresholds, planner.identities)


def _subjects(steps: Sequence[Step], session: Session) -> Subjects:
    involved = [other for step in steps for other in (step, *step.needs, *step.gathered)]
    models = list(dict.fromkeys(step.model for step in involved if step.model))
    made = {step.out for step in involved}
    items = [item for step in steps for item in step.gathers.get("generations", ())]
    items += [item for step in steps for item in getattr(step.config, "generations", ()) if step.gathers]
    texts = [name or default_name(session, path) for name, path in map(split_name, items) if name or path not in made]
    return Subjects(models, [name for name in dict.fromkeys(texts) if name not in models])


def _providers_first(audits: Sequence[Audit]) -> list[Audit]:
    """The audits in their order, but each after those that provide what it uses."""
    ordered: dict[str, Audit] = {}
    for audit in audits:
        providers = [other for other in audits if set(other.provides) & set(audit.uses)]
        for one in (*providers, audit):
            ordered.setdefault(one.name, one)
    return list(ordered.values())
