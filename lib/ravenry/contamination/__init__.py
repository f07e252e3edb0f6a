"""Which items of a benchmark are in the corpus, the scores without them, and the corpus without them."""

from ravenry.contamination.config import ContaminationConfig
from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Headline, read_estimate

HEADLINES = {
    "rate": Headline(
        "Flagged items", read_estimate("rate"), meaning="Items whose question is in the corpus, as it is or reworded"
    ),
    "coverage": Headline("Tokens in overlaps", read_estimate("coverage")),
}


CONTAMINATION = Command(
    "contamination",
    ContaminationConfig,
    "ravenry.contamination.jobs:contamination",
    "Find the items of a benchmark that are in the corpus. It also gives the scores, and the corpus, without them.",
    example="ravenry contamination --corpus train/ --benchmark test.jsonl --out out/leaks",
    common={
        "Input": "corpus index benchmark column scores",
        "Method": "rule reworded embedder",
        "Output": "out by clean_corpus",
    },
    warm_up="ravenry.contamination.jobs:warm_up",
    tables="ravenry.contamination.tables:ITEMS DOCUMENTS PAIRS GROUPS",
    headlines=HEADLINES,
    units="ravenry.contamination.joint:read_units",
    findings="ravenry.contamination.joint:read_findings",
)

AUDIT = Audit(
    "contamination",
    commands=[CONTAMINATION],
    steps=[CONTAMINATION],
    plan="ravenry.contamination.joint:plan_contamination",
    headlines=HEADLINES,
    note="Its figures are of benchmarks, not of models. Its own report has the flagged items.",
)
