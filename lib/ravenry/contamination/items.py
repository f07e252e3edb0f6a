"""The tables as people see them."""

from ravenry.contract.items import DOCUMENT, OWN_ID, Column, ItemTable, Sources

_ITEM = [Column("benchmark", "Benchmark", "category"), Column("item", "Item", "name", "Its number, from 0."), OWN_ID]
_VERDICT = Column("verdict", "Verdict", "category")
_SCORE = Column("score", "Score", "number", "How much of the item was found, from 0 to 1.")

ITEMS = ItemTable(
    "items",
    "Items",
    "A row per item of a benchmark.",
    [
        *_ITEM,
        Column("text", "Text", "text"),
        Column("contaminated", "Flagged", "flag"),
        _VERDICT,
        _SCORE,
        Column("found_in", "Documents", "count", "How many documents hold it."),
    ],
    key=["benchmark", "item", "text"],
    order="-score",
    sources=[Sources("excerpt.match", "source"), Sources("text", "sources", within="spans")],
    parts=["documents"],
    traced="text",
)
DOCUMENTS = ItemTable(
    "documents",
    "Documents",
    "A row per flagged item and document that holds it.",
    [*_ITEM, DOCUMENT, _VERDICT, _SCORE],
    sources=[Sources()],
)
