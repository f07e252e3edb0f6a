"""Checking a whole config before anything runs."""

from __future__ import annotations

from typing import Any, NamedTuple

from ravenry.audit.config import AuditConfig, EvidenceConfig, Threshold
from ravenry.audit.history import check_history
from ravenry.audit.plan.audits import COMMANDS, PLANS
from ravenry.audit.plan.planner import Planner, Section
from ravenry.audit.plan.step import Command, Step
from ravenry.audit.thresholds import checked_threshold
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

EVIDENCE = "evidence"
_EVIDENCE = Command("audit", EvidenceConfig, "audit.evidence.job:run_evidence")


class Plan(NamedTuple):
    steps: list[Step]
    """Each comes after those that it builds on."""
    left_out: list[str]
    thresholds: dict[str, Threshold]
    models: dict[str, dict[str, Any]]
    """The identity of each model."""


def checked_plan(config: AuditConfig, session: Session, out: str, run: Run) -> Plan:
    """Refuse the config, with every mistake in it, unless all its settings, inputs and models are in order."""
    planner = Planner(config, session, out)
    with planner.checking("corpus"):
        corpus = open_corpus(session, config.corpus, config.index, config, run)
        run.inputs["corpus"], planner.eos = corpus.fingerprint(), corpus.tokenizer.eos
    planner.open_models(COMMANDS)
    traced = {}
    for audit in config.audits:
        section = Section(planner, audit, COMMANDS[audit])
        traced[audit] = PLANS[audit](section)
        section.finish()
    if gathers := {audit: items for audit, items in traced.items() if items}:
        own = set(EvidenceConfig.model_fields) - {"spark_conf", "tokenizer", "casefold", "eos"}
        settings = config.model_dump(include=own, exclude_unset=True) | planner.corpus_settings()
        settings |= {audit: list(items) for audit, items in gathers.items()}
        planner.add(Step(EVIDENCE, _EVIDENCE, f"{out}/steps/{EVIDENCE}", gathers=gathers), settings, "corpus")
    thresholds = {}
    for figure, bounds in config.thresholds.items():
        with planner.checking(f"thresholds.{figure}"):
            thresholds[figure] = checked_threshold(figure, bounds, config, planner.steps)
    with planner.checking("history"):
        if config.history:
            check_history(session, config.history, config.format)
    if planner.problems:
        raise InputError("\n".join(f"{where}: {problem}" for problem, where in planner.problems.items()))
    return Plan(planner.steps, planner.left_out, thresholds, planner.identities)
