"""The result's tables."""

import pyarrow as pa

from ravenry.memorization.method.membership import SCORES

_TEXT, _COUNT, _REAL, _IDS = pa.string(), pa.int64(), pa.float64(), pa.list_(pa.int32())
_PLACE = {"file": _TEXT, "document": _TEXT, "line": _COUNT, "token_offset": _COUNT, "group": _TEXT}
_TEXTS = {"prefix": _TEXT, "suffix": _TEXT}

SAMPLES = pa.schema(
    {
        "model": _TEXT,
        "window": _COUNT,
        "sample": _TEXT,
        **_PLACE,
        "prefix_ids": _IDS,
        "suffix_ids": _IDS,
        **_TEXTS,
        "count": _COUNT,
        "weight": _REAL,
        "extracted": pa.bool_(),
        "logprob": _REAL,
        "control_extracted": pa.bool_(),
        "control_logprob": _REAL,
        **dict.fromkeys(SCORES, _REAL),
    }
)
"""Also that of `held_out`."""
DOCUMENTS = pa.schema(
    {"model": _TEXT, **_PLACE, "extracted": _COUNT, "tested": _COUNT, **_TEXTS, "count": _COUNT, "logprob": _REAL}
)
