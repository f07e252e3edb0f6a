"""The result's tables."""

import pyarrow as pa

from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
    GROUP,
    INT32,
    INTEGER,
    NAME,
    REAL,
    SOURCE_META,
    TEXT,
    Column,
    Sources,
    Table,
)
from ravenry.memorization.method.membership import SCORES

_PLACE = {
    "file": TEXT,
    "document": NAME,
    "line": INTEGER,
    "token_offset": Column(INTEGER, help="Where the window starts in its document."),
    "group": GROUP._replace(kind=None),
    "meta": SOURCE_META,
}
_COUNT = Column(INTEGER, "Copies", help="How often the whole window occurs in the corpus.")
_WINDOW = {
    "prefix": Column(TEXT, help="The part of the window that the model is given."),
    "suffix": Column(TEXT, help="The part that it must write."),
    "count": _COUNT,
}
_LOGPROB = Column(REAL, "Log-probability", help="Of the whole suffix. 0 is certainty.")

SAMPLES = Table(
    "samples",
    {
        "model": CATEGORY,
        "window": INTEGER,
        "sample": CATEGORY._replace(labels={"uniform": "Uniform", "short": "Short document", "by_count": "By count"}),
        **_PLACE,
        **dict.fromkeys(("prefix_ids", "suffix_ids"), Column(pa.list_(INT32), help="As the model's token ids.")),
        **_WINDOW,
        "weight": Column(REAL, help="The share of the tested corpus that it stands for.", added="0.2.0"),
        "extracted": Column(FLAG, help="Whether greedy decoding gives the suffix."),
        "logprob": _LOGPROB,
        "control_extracted": Column(FLAG, help="Whether the `--control` model gives the suffix too."),
        "control_logprob": Column(REAL, help="That of the suffix under the `--control` model."),
        **dict.fromkeys(SCORES, Column(REAL, help="A membership score. Higher is more familiar.")),
    },
    "Windows",
    "A row per model and window of the corpus.",
    listed="model sample document prefix suffix count extracted logprob",
    key=["sample", "file", "document", "token_offset"],
    order="-logprob",
    sources=[Sources("suffix")],
    traced="suffix",
)
HELD_OUT = Table("held_out", SAMPLES.columns)
DOCUMENTS = Table(
    "documents",
    {
        "model": CATEGORY,
        **_PLACE,
        "extracted": Column(INTEGER, "Windows extracted"),
        "tested": Column(INTEGER, "Windows tested"),
        **_WINDOW,
        "logprob": _LOGPROB,
    },
    about="A row per model and document from which a window was extracted, with the likeliest of those.",
    listed="model document meta extracted tested prefix suffix count logprob",
    key=["file", "document"],
    order="-extracted",
    sources=[Sources("suffix")],
    traced="suffix",
)
