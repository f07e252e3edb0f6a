"""Near copies: which texts reproduce which documents, also where they were retyped or edited."""

from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Estimate, Headline, read_estimate
from ravenry.trace.config import TraceConfig

HEADLINES = {
    "copying": Headline("Texts with a near copy", read_estimate("copying")),
    "copied": Headline("Words in near copies", read_estimate("copied")),
    "longest_copy": Headline(
        "Longest near copy, in words",
        lambda entry: Estimate(entry["longest"]["words"] if entry["longest"] else 0),
        digits=0,
        paired=False,
    ),
}


TRACE = Command(
    "trace",
    TraceConfig,
    "ravenry.trace.jobs:trace",
    "Trace exact, edited and reworded copies to their sources.",
    example="ravenry trace --corpus train/ --generations answers.jsonl --out out/trace",
    common={
        "Input": "corpus index generations text prompts",
        "Method": "min_words reworded embedder",
        "Output": "out by json_lines",
    },
    positional="text",
    warm_up="ravenry.trace.jobs:warm_up",
    tables="ravenry.trace.tables:TRACED_TEXTS ALIGNMENTS DOCUMENTS PAIRS GROUPS",
    headlines=HEADLINES,
    units="ravenry.trace.joint:read_units",
    findings="ravenry.trace.joint:read_findings",
)

AUDIT = Audit(
    "trace",
    commands=[TRACE],
    steps=[TRACE],
    plan="ravenry.trace.joint:plan_trace",
    headlines=HEADLINES,
    uses=["generations"],
)
