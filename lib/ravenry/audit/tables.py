"""The tables of a joint audit and of a comparison."""

from ravenry import registry
from ravenry.contract.evidence import COMMON_COLUMNS
from ravenry.contract.tables import (
    ALIGNMENT,
    CATEGORY,
    FLAG,
    INTEGER,
    INTERVAL,
    OVERLAPS,
    REAL,
    TEXT,
    Column,
    Row,
    Table,
)
from ravenry.report.numbers import decimal

FIGURE_TITLES = {
    key: f"{registry.audit_of(key).capitalize()}: {own.title}" for key, own in registry.headlines().items()
}


def value_text(value: float, row: Row) -> str:
    """A value in the unit of the row's figure."""
    headline = registry.headlines().get(row["figure"])
    return headline.text(value) if headline else decimal(value, 3)


def _change_text(change: float, row: Row) -> str:
    headline = registry.headlines().get(row["figure"])
    if headline is None:
        return decimal(change, 3)
    return headline.change(change) + (" points" if headline.digits is None else "")


_FIGURE = CATEGORY._replace(labels=FIGURE_TITLES)
_VALUE, _CHANGE = Column(REAL, show=value_text), Column(REAL, show=_change_text)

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
FIGURES = Table(
    "figures",
    {
        "model": CATEGORY,
        "figure": _FIGURE,
        "value": _VALUE,
        **{name: column._replace(show=value_text) for name, column in INTERVAL.items()},
    },
    about="A row per model and headline figure.",
)

_COMPARED = {"figure": _FIGURE, "model": CATEGORY, "baseline": CATEGORY}
_VALUES = {"baseline_value": _VALUE._replace(title="Baseline's value"), "value": _VALUE._replace(title="Model's value")}
_CORRECTED = "The intervals of all differences hold together, at 95%."
DIFFERENCES = Table(
    "differences",
    {
        **_COMPARED,
        **_VALUES,
        "difference": _CHANGE._replace(help="The model's value minus the baseline's. A share is stored from 0 to 1."),
        **{name: column._replace(show=_change_text, help=_CORRECTED) for name, column in INTERVAL.items()},
        **dict.fromkeys(("uncorrected_low", "uncorrected_high"), Column(REAL, help="Without Bonferroni's correction.")),
        "differs": Column(
            FLAG,
            "Verdict",
            help="Whether the interval leaves out zero.",
            labels={True: "clear", False: "within chance"},
            meanings={True: "The interval leaves out zero.", False: "Chance can explain a difference of this size."},
        ),
        "items": Column(INTEGER, "Items compared", help="How many both models have."),
        "units": Column(INTEGER, help="How many independent units those items belong to."),
        "higher": Column(INTEGER, "Items higher", help="Items on which the model is above the baseline."),
        "lower": Column(INTEGER, "Items lower", help="Items on which it is below."),
        "unshared": Column(INTEGER, help="Items that only one of the two has, which are left out."),
    },
    about="A row per figure and model, compared with the baseline on the items that both have.",
    listed="figure model baseline value baseline_value difference low high differs",
    details="items higher lower",
    key=["figure"],
    parts=["changes"],
)
CHANGES = Table(
    "changes",
    {
        **_COMPARED,
        "rank": Column(INTEGER, help="1 moves the figure most."),
        "item": Column(TEXT, help="The prompt, question or other text that names it."),
        **_VALUES,
        "change": _CHANGE._replace(help="The model's value minus the baseline's."),
        "baseline_reply": Column(TEXT, "Baseline's reply", added="0.2.0"),
        "reply": Column(TEXT, "Model's reply", added="0.2.0"),
    },
    "Changed items",
    "A row per item in which a model differs from the baseline, up to 1,000 for each figure.",
    listed="figure model baseline item reply baseline_reply value baseline_value rank",
    order="rank",
)
