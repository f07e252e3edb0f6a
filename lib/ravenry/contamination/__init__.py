"""Which items of a benchmark are in the corpus, the scores without them, and the corpus without them."""

from ravenry.contamination import items
from ravenry.contamination.config import ContaminationConfig
from ravenry.contamination.headlines import HEADLINES
from ravenry.contract.audit import Audit
from ravenry.contract.command import Command

_CONTAMINATION = Command(
    "contamination",
    ContaminationConfig,
    "ravenry.contamination.jobs.contamination:run_contamination",
    "Find which items of a benchmark are in the corpus, and give the scores and the corpus without them.",
    tables=[items.ITEMS, items.DOCUMENTS, items.GROUPS],
    headlines=HEADLINES,
    units="ravenry.contamination.units:read_units",
)

AUDIT = Audit(
    "contamination",
    commands=[_CONTAMINATION],
    steps=[_CONTAMINATION],
    plan="ravenry.contamination.plan:plan_contamination",
    headlines=HEADLINES,
    note="Its figures are of benchmarks, not of models. Its own report has the flagged items.",
)
