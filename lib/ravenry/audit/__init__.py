"""Running several audits together, and tracing their items to the corpus."""

from ravenry.audit import items
from ravenry.audit.config import AuditConfig, CompareConfig
from ravenry.contract.command import Command

COMMAND = Command(
    "audit",
    AuditConfig,
    "ravenry.audit.terminal:run_or_plan",
    "Run the audits that a config names, and trace every item to the corpus. A rerun reuses finished steps.",
    tables=[items.EVIDENCE, items.DIFFERENCES, items.CHANGES],
)
COMPARE = Command(
    "compare",
    CompareConfig,
    "ravenry.audit.comparison.job:run_compare",
    "Tell whether models really differ, from results that share their items.",
    positional="results",
    tables=[items.DIFFERENCES, items.CHANGES],
)
COMMANDS = [COMMAND, COMPARE]
