"""Running several audits together, and tracing their items to the corpus."""

from ravenry.audit import items
from ravenry.audit.config import AuditConfig
from ravenry.contract.command import Command

COMMAND = Command(
    "audit",
    AuditConfig,
    "ravenry.audit.terminal:run_or_plan",
    "Run the audits that a config names, and trace every item to the corpus. A rerun reuses finished steps.",
    tables=[items.EVIDENCE],
)
