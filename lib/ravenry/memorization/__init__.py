"""Memorization: which parts of the corpus a model can repeat."""

from ravenry.contract.audit import Audit
from ravenry.contract.command import Command
from ravenry.memorization import items
from ravenry.memorization.config import MemorizationConfig
from ravenry.memorization.headlines import HEADLINES

_MEMORIZATION = Command(
    "memorization",
    MemorizationConfig,
    "ravenry.memorization.jobs.memorization:run_memorization",
    "Find which parts of the corpus a model has memorized.",
    tables=[items.SAMPLES, items.DOCUMENTS],
    headlines=HEADLINES,
    units="ravenry.memorization.units:read_units",
)

AUDIT = Audit(
    "memorization",
    commands=[_MEMORIZATION],
    steps=[_MEMORIZATION],
    plan="ravenry.memorization.plan:plan_memorization",
    headlines=HEADLINES,
    note="Its own report has the curve against duplication, and the most memorized documents.",
)
