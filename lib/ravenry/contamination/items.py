"""The tables as people see them."""

from ravenry.contract.items import DOCUMENT, FILE, GROUP, OWN_ID, SOURCE_META, Column, ItemTable, Sources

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
    [*_ITEM, FILE, DOCUMENT, SOURCE_META, _VERDICT, _SCORE],
    sources=[Sources()],
)
GROUPS = ItemTable(
    "groups",
    "Groups",
    "A row per benchmark and group of documents.",
    [_ITEM[0], GROUP, Column("items", "Flagged items", "count"), Column("documents", "Documents", "count")],
    order="-items",
)
