"""The tables as people see them."""

from ravenry.contract.items import Column, ItemTable, Sources

COUNTS = ItemTable(
    "counts",
    "Counts",
    "A row per phrase.",
    [
        Column("query", "Phrase", "text"),
        Column("count", "Times in the corpus", "count"),
        Column("documents", "Documents", "count"),
    ],
    sources=[Sources("match", within="samples")],
)
