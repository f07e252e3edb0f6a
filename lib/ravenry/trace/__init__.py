"""Near copies: which texts reproduce which documents, also where they were retyped or edited."""

from ravenry.contract.audit import Audit
from ravenry.contract.command import Command
from ravenry.trace import items
from ravenry.trace.config import TraceConfig
from ravenry.trace.headlines import HEADLINES

_TRACE = Command(
    "trace",
    TraceConfig,
    "ravenry.trace.jobs.trace:run_trace",
    "Trace exact and edited copies to their sources.",
    positional="text",
    warm_up="ravenry.trace.jobs.trace:warm_up",
    tables=[items.TEXTS, items.ALIGNMENTS, items.DOCUMENTS, items.GROUPS],
    headlines=HEADLINES,
    units="ravenry.trace.units:read_units",
)

AUDIT = Audit(
    "trace",
    commands=[_TRACE],
    steps=[_TRACE],
    plan="ravenry.trace.plan:plan_trace",
    headlines=HEADLINES,
    uses=["generations"],
)
