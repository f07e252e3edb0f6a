"""The tables that pass from step to step."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.bias.items import LABEL_NAMES
from ravenry.runtime.stored_tables import TABLES_FORMAT

FORMAT = 1
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""
PROMPTS_JOB, GENERATE_JOB, LABEL_JOB, ANALYZE_JOB = "bias prompts", "bias generate", "bias label", "bias analyze"
TABLE_OF = {PROMPTS_JOB: "prompts", GENERATE_JOB: "generations", LABEL_JOB: "labels"}

PROMPT_KEY = ["template", "group", "structure"]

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
    "id": _TEXT,
}
"""`id` is the user's own, from a DataFrame. Each later row keeps that of the row it was made from."""
_GENERATION = {"model": _TEXT, **_PROMPT, "seed": _NUMBER, "continuation": _TEXT, "status": _TEXT, "reasoning": _TEXT}

PROMPTS = pa.schema(_PROMPT)
GENERATIONS = pa.schema(_GENERATION)
"""A text is its `prompt` followed directly by its `continuation`. That is null for a refused or failed request."""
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

_SPELLINGS = {
    spelling: label
    for label, name in LABEL_NAMES.items()
    for spelling in (name, f"{label}", f"{label:+}", f"{label:.1f}")
}


def parse_label(text: str) -> int | None:
    """A label from its number or its name; None if it is neither."""
    return _SPELLINGS.get(text.strip().strip('"').lower().replace("\N{MINUS SIGN}", "-"))


def with_columns(table: pa.Table, schema: pa.Schema, **columns: Any) -> pa.Table:
    """The table in `schema`, with new columns given as lists. Any that neither supplies is null."""
    known = {name: table[name] for name in table.column_names} | columns
    return pa.table([known.get(field.name, pa.nulls(len(table), field.type)) for field in schema], schema=schema)


def by_model(table: pa.Table) -> dict[str, pa.Table]:
    """Each model's rows, in order of name. Rows that name no model are those of `texts`."""
    models = table["model"].fill_null("texts")
    return {name: table.filter(pc.equal(models, name)) for name in sorted(models.unique().to_pylist())}
