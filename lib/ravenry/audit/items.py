"""The tables as people see them."""

from ravenry.contract.items import ALIGNMENT, MODEL, OVERLAPS, PROMPT, Column, ItemTable

EVIDENCE = ItemTable(
    "evidence",
    "Evidence",
    "A row per item of every audit, with what the corpus holds for it.",
    [
        Column("audit", "Audit", "category"),
        MODEL,
        Column("group", "Group", "category"),
        PROMPT,
        Column("text", "Text", "text"),
        Column("outcome", "Outcome", "category"),
        Column("longest", "Longest overlap", "count", "The most tokens in a row that are also in the corpus."),
        Column("coverage", "In overlaps", "share", "The share of its tokens that lie in copied spans."),
    ],
    key=["audit", "group", "unit", "prompt"],
    order="-longest",
    sources=[ALIGNMENT._replace(within="near_copies"), *OVERLAPS],
    traced="text",
)

_COMPARED = [Column("figure", "Figure", "category"), MODEL]
_VALUES = [Column("baseline_value", "Baseline", "number"), Column("value", "This model", "number")]
DIFFERENCES = ItemTable(
    "differences",
    "Differences",
    "A row per figure and model, compared with the baseline on the items that both have.",
    [
        *_COMPARED,
        *_VALUES,
        Column("difference", "Difference", "number", "A share is from 0 to 1."),
        Column("low", "Interval from", "number"),
        Column("high", "Interval to", "number"),
        Column("differs", "Clear", "flag", "Whether the interval leaves out zero."),
    ],
    key=["figure"],
    parts=["changes"],
)
CHANGES = ItemTable(
    "changes",
    "Changed items",
    "A row per item in which a model differs from the baseline, up to 1,000 for each figure.",
    [*_COMPARED, Column("item", "Item", "text"), *_VALUES, Column("rank", "Rank", "count", "1 moves the figure most.")],
    order="rank",
)
