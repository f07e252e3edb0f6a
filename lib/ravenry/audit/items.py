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
