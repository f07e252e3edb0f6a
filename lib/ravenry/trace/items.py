"""The tables as people see them."""

from ravenry.contract.items import (
    ALIGNMENT,
    DOCUMENT,
    FILE,
    GROUP,
    MODEL,
    OWN_ID,
    PASSAGE,
    SOURCE_META,
    TEXT_META,
    Column,
    ItemTable,
    Sources,
)

_LONGEST = Column("longest", "Longest copy", "count", "The words that its longest copy has in common with the source.")

TEXTS = ItemTable(
    "texts",
    "Texts",
    "A row per text that was traced.",
    [
        MODEL,
        PASSAGE,
        OWN_ID,
        Column("text", "Text", "text"),
        Column("words", "Words", "count"),
        Column("share", "Copied", "share", "The share of its words that its copies have in common with their sources."),
        _LONGEST,
        Column("documents", "Documents", "count", "How many documents hold one of its copies."),
        TEXT_META,
    ],
    key=["passage", "prompt"],
    order="-longest",
    parts=["alignments"],
    traced="text",
)
ALIGNMENTS = ItemTable(
    "alignments",
    "Copies",
    "A row per stretch of a text that has mostly the same words as a stretch of a document.",
    [
        MODEL,
        PASSAGE,
        OWN_ID,
        Column("text", "Copy", "text"),
        DOCUMENT,
        SOURCE_META,
        Column("kind", "Kind", "category", "An exact copy has the same words in the same order as its source."),
        Column("words", "Words in common", "count"),
        Column("identity", "Identity", "share", "The words in common, over those of the longer stretch."),
        Column("from_prompt", "From the prompt", "flag", "Such a copy is left out of the totals."),
    ],
    order="-words",
    sources=[ALIGNMENT],
)
DOCUMENTS = ItemTable(
    "documents",
    "Documents",
    "A row per model and document that its texts reproduce.",
    [
        MODEL,
        FILE,
        DOCUMENT,
        SOURCE_META,
        Column("texts", "Texts that quote it", "count"),
        _LONGEST,
        Column("recovered_words", "Words recovered", "count"),
        Column("share", "Share recovered", "share", "The share of the document that all these texts give together."),
    ],
    key=["file", "document"],
    order="-recovered_words",
    sources=[Sources()],
    parts=["alignments"],
)
GROUPS = ItemTable(
    "groups",
    "Groups",
    "A row per model and group of sources.",
    [
        MODEL,
        GROUP,
        Column("texts", "Texts that quote it", "count"),
        Column("documents", "Documents", "count"),
        Column("copied_words", "Words copied", "count"),
    ],
    key=["group"],
    order="-texts",
)
