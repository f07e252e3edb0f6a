"""Running several audits together, and tracing their items to the corpus."""

from ravenry.audit.config import AuditConfig, CompareConfig
from ravenry.contract.command import Command
from ravenry.models.config import MODEL_PACKAGES

COMMAND = Command(
    "audit",
    AuditConfig,
    "ravenry.audit.job:audit",
    "Run the audits that a config names, and trace every item to the corpus. A rerun reuses finished steps.",
    tables="ravenry.audit.tables:EVIDENCE_ROWS DIFFERENCES CHANGES FIGURES",
    packages=MODEL_PACKAGES,
)
COMPARE = Command(
    "compare",
    CompareConfig,
    "ravenry.audit.comparison.job:compare",
    "Tell whether models really differ, from results that share their items.",
    positional="results",
    tables="ravenry.audit.tables:DIFFERENCES CHANGES",
)
COMMANDS = [COMMAND, COMPARE]
