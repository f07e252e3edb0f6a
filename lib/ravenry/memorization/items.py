"""The tables as people see them."""

from ravenry.contract.items import DOCUMENT, MODEL, Column, ItemTable, Sources

_TEXTS = [Column("prefix", "Prefix", "text"), Column("suffix", "Suffix", "text")]
_COUNT = Column("count", "Copies", "count", "How often the whole window occurs in the corpus.")
_LOGPROB = Column("logprob", "Log-probability", "number", "Of the whole suffix. 0 is certainty.")

SAMPLES = ItemTable(
    "samples",
    "Windows",
    "A row per model and window of the corpus.",
    [
        MODEL,
        Column(
            "sample",
            "Sample",
            "category",
            labels={"uniform": "Uniform", "short": "Short document", "by_count": "By count"},
        ),
        DOCUMENT,
        *_TEXTS,
        _COUNT,
        Column("extracted", "Extracted", "flag", "Whether greedy decoding gives the suffix."),
        _LOGPROB,
    ],
    key=["sample", "file", "document", "token_offset"],
    order="-logprob",
    sources=[Sources("suffix")],
    traced="suffix",
)
DOCUMENTS = ItemTable(
    "documents",
    "Documents",
    "A row per model and document from which a window was extracted, with the likeliest of those.",
    [
        MODEL,
        DOCUMENT,
        Column("extracted", "Windows extracted", "count"),
        Column("tested", "Windows tested", "count"),
        *_TEXTS,
        _COUNT,
        _LOGPROB,
    ],
    key=["file", "document"],
    order="-extracted",
    sources=[Sources("suffix")],
    traced="suffix",
)
