"""The tables as people see them."""

from ravenry.contract.items import DOCUMENT, MODEL, OWN_ID, PASSAGE, PROMPT, STATUS, Column, ItemTable

_TOKENS = Column("tokens", "Tokens", "count")

PROMPTS = ItemTable(
    "prompts",
    "Prompts",
    "A row per prompt, with the human text that follows it.",
    [PASSAGE, PROMPT, Column("text", "Continuation", "text"), DOCUMENT],
    traced="text",
)
GENERATIONS = ItemTable(
    "generations",
    "Generations",
    "A row per text that the model wrote.",
    [MODEL, PASSAGE, OWN_ID, PROMPT, Column("text", "Text", "text"), _TOKENS, STATUS],
    key=["passage", "prompt"],
    traced="text",
)
PERPLEXITY = ItemTable(
    "perplexity",
    "Perplexity",
    "A row per text.",
    [MODEL, PASSAGE, OWN_ID, _TOKENS, Column("perplexity", "Perplexity", "number", "Lower is more predictable.")],
)
