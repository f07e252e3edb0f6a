"""Memorization: which parts of the corpus a model can repeat."""

from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Headline, read_estimate
from ravenry.memorization.config import MemorizationConfig

HEADLINES = {
    "extractable": Headline("Share of the corpus that is extractable", read_estimate("extractable")),
    "beyond_control": Headline("Extractable, but not from the control model", read_estimate("beyond_control")),
    "loss": Headline("Loss on a suffix, in nats per token", read_estimate("loss"), digits=3),
}


MEMORIZATION = Command(
    "memorization",
    MemorizationConfig,
    "ravenry.memorization.jobs:memorization",
    "Find which parts of the corpus a model has memorized.",
    example="ravenry memorization --corpus train/ --model hf:checkpoints/final --out out/memorization",
    common={
        "Input": "corpus index held_out",
        "Method": "model control samples prefix_tokens suffix_tokens",
        "Output": "out by",
    },
    tables="ravenry.memorization.tables:SAMPLES DOCUMENTS",
    headlines=HEADLINES,
    units="ravenry.memorization.joint:read_units",
)

AUDIT = Audit(
    "memorization",
    commands=[MEMORIZATION],
    steps=[MEMORIZATION],
    plan="ravenry.memorization.joint:plan_memorization",
    headlines=HEADLINES,
    note="Its own report has the curve against duplication, and the most memorized documents.",
)
