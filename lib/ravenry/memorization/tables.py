"""The result's tables."""

import pyarrow as pa

from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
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

_PLACE = {"file": TEXT, "document": NAME, "line": INTEGER, "token_offset": INTEGER, "group": TEXT, "meta": SOURCE_META}
_COUNT = Column(INTEGER, "Copies", help="How often the whole window occurs in the corpus.")
_WINDOW = {"prefix": TEXT, "suffix": TEXT, "count": _COUNT}
_LOGPROB = Column(REAL, "Log-probability", help="Of the whole suffix. 0 is certainty.")

SAMPLES = Table(
    "samples",
    {
        "model": CATEGORY,
        "window": INTEGER,
        "sample": CATEGORY._replace(labels={"uniform": "Uniform", "short": "Short document", "by_count": "By count"}),
        **_PLACE,
        **dict.fromkeys(("prefix_ids", "suffix_ids"), pa.list_(INT32)),
        **_WINDOW,
        "weight": Column(REAL, help="The share of the tested corpus that it stands for.", added="0.2.0"),
        "extracted": Column(FLAG, help="Whether greedy decoding gives the suffix."),
        "logprob": _LOGPROB,
        "control_extracted": FLAG,
        **dict.fromkeys(("control_logprob", *SCORES), REAL),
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
