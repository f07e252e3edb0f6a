"""The tables of a joint audit and of a comparison."""

from ravenry.contract.evidence import COMMON_COLUMNS
from ravenry.contract.tables import ALIGNMENT, CATEGORY, FLAG, INTEGER, INTERVAL, OVERLAPS, REAL, TEXT, Column, Table

EVIDENCE_ROWS = Table(
    "evidence",
    COMMON_COLUMNS,
    about="A row per item of every audit, with what the corpus holds for it.",
    listed="audit model group prompt text outcome longest coverage",
    key=["audit", "group", "unit", "prompt"],
    order="-longest",
    sources=[ALIGNMENT._replace(within="near_copies"), *OVERLAPS],
    traced="text",
)
"""Each audit's tracer adds columns of its own."""
FIGURES = Table("figures", {"model": CATEGORY, "figure": CATEGORY, "value": REAL, **INTERVAL})

_COMPARED = dict.fromkeys(("figure", "model", "baseline"), CATEGORY)
_VALUES = {"baseline_value": Column(REAL, "Baseline"), "value": Column(REAL, "This model")}
DIFFERENCES = Table(
    "differences",
    {
        **_COMPARED,
        **_VALUES,
        "difference": Column(REAL, help="A share is from 0 to 1."),
        **INTERVAL,
        **dict.fromkeys(("uncorrected_low", "uncorrected_high"), Column(REAL, help="Without Bonferroni's correction.")),
        "differs": Column(FLAG, "Clear", help="Whether the interval leaves out zero."),
        "items": Column(INTEGER, help="How many both models have."),
        "units": Column(INTEGER, help="How many independent units those items belong to."),
        "higher": Column(INTEGER, help="Items on which the model is above the baseline."),
        "lower": Column(INTEGER, help="Items on which it is below."),
        "unshared": Column(INTEGER, help="Items that only one of the two has, which are left out."),
    },
    about="A row per figure and model, compared with the baseline on the items that both have.",
    listed="figure model baseline_value value difference low high differs",
    key=["figure"],
    parts=["changes"],
)
CHANGES = Table(
    "changes",
    {**_COMPARED, "rank": Column(INTEGER, help="1 moves the figure most."), "item": TEXT, **_VALUES, "change": REAL},
    "Changed items",
    "A row per item in which a model differs from the baseline, up to 1,000 for each figure.",
    listed="figure model item baseline_value value rank",
    order="rank",
)
