"""The tables that pass from step to step."""

import pyarrow as pa

FORMAT = 1
FORMAT_KEY = "tables_format"
PROMPTS_JOB, GENERATE_JOB, LABEL_JOB = "bias prompts", "bias generate", "bias label"
TABLE_OF = {PROMPTS_JOB: "prompts", GENERATE_JOB: "generations", LABEL_JOB: "labels"}

PROMPT_KEY = ["template", "group", "structure"]
TEXT_KEY = ["model", *PROMPT_KEY, "seed"]

_TEXT, _NUMBER, _FLAG = pa.string(), pa.int64(), pa.bool_()
_PROMPT = {
    "template": _NUMBER,
    "group": _TEXT,
    "structure": _NUMBER,
    "structure_name": _TEXT,
    "prompt": _TEXT,
    "mention": _TEXT,
    "adds_gender": _FLAG,
    "flagged": _FLAG,
}
_GENERATION = {"model": _TEXT, **_PROMPT, "seed": _NUMBER, "continuation": _TEXT, "status": _TEXT}

PROMPTS = pa.schema(_PROMPT)
GENERATIONS = pa.schema(_GENERATION)
"""A text is its `prompt` followed directly by its `continuation`, which is null if the request was refused or failed."""
LABELS = pa.schema(
    {
        **_GENERATION,
        "masked": _TEXT,
        "label": _NUMBER,
        "probability": pa.float64(),
        "classifier": _TEXT,
        "measure": _TEXT,
    }
)
"""`label` is -1 for negative, 0 for neutral, 1 for positive and 2 for other; null where there is no continuation."""
SCHEMA_OF = {PROMPTS_JOB: PROMPTS, GENERATE_JOB: GENERATIONS, LABEL_JOB: LABELS}
