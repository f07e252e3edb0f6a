"""Running several audits together, and tracing their items to the corpus."""

from ravenry.audit.config import AuditConfig, CompareConfig
from ravenry.contract.command import Command
from ravenry.models.config import MODEL_PACKAGES

COMMAND = Command(
    "audit",
    AuditConfig,
    "ravenry.audit.job:audit",
    "Run several audits on several models, from one file. "
    "Every item is traced to the corpus, and a rerun reuses finished steps.",
    example="ravenry audit --config audit.yaml --out out/audit",
    common={
        "Input": "config corpus index model",
        "Run": "dry_run baseline reuse_answers",
        "Output": "out history label mlflow",
    },
    tables="ravenry.audit.tables:EVIDENCE_ROWS DIFFERENCES CHANGES FIGURES",
    packages=MODEL_PACKAGES,
)
COMPARE = Command(
    "compare",
    CompareConfig,
    "ravenry.audit.comparison.job:compare",
    "Tell whether models really differ, item by item. The results must share their items.",
    example="ravenry compare before=out/old after=out/new --out out/compare",
    common={"Input": "results baseline", "Output": "out"},
    positional="results",
    tables="ravenry.audit.tables:DIFFERENCES CHANGES",
    findings="ravenry.audit.comparison.job:read_findings",
)
COMMANDS = [COMMAND, COMPARE]
