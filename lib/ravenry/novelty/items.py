"""The tables as people see them."""

from ravenry.contract.items import MODEL, OWN_ID, PASSAGE, PROMPT, Column, ItemTable, Sources

SPANS = ItemTable(
    "spans",
    "Copied spans",
    "A row per stretch of a text that is in the corpus word for word.",
    [
        MODEL,
        PASSAGE,
        OWN_ID,
        Column("text", "Span", "text"),
        Column("length", "Tokens", "count"),
        Column("count", "Times in the corpus", "count"),
        Column("from_prompt", "From the prompt", "flag", "Whether the span only repeats the prompt."),
    ],
    order="-length",
    sources=[Sources("text", "sources")],
)
PASSAGES = ItemTable(
    "passages",
    "Passages",
    "A row per text, with its prompt.",
    [MODEL, PASSAGE, OWN_ID, PROMPT, Column("text", "Text", "text")],
    key=["passage", "prompt"],
    order="passage",
    parts=["spans"],
    traced="text",
)
