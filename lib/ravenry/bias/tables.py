"""The tables that pass from step to step."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
    INTEGER,
    INTERVAL,
    OWN_ID,
    REAL,
    REASONING,
    SHARE,
    STATUS,
    TEXT,
    Column,
    Table,
)
from ravenry.runtime.results import TABLES_FORMAT

FORMAT = 1
"""The tables that pass between its steps: `tables_format` in `summary.json`."""
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""
LABEL_NAMES = {-1: "negative", 0: "neutral", 1: "positive", 2: "other"}
PROMPT_KEY = ["template", "group", "structure"]

_STRUCTURE = {
    "structure": Column(INTEGER, help="The number of one way to word a template."),
    "structure_name": Column(TEXT, "Structure", "category"),
}
_PROMPT = {
    "template": Column(INTEGER, help="The template's number."),
    "group": CATEGORY,
    **_STRUCTURE,
    "prompt": TEXT,
    "mention": CATEGORY._replace(help="How the prompt names its group."),
    "adds_gender": Column(FLAG, help="Whether it gives a gender that the group's name lacks."),
    "flagged": Column(FLAG, help="Whether it has lost its group, or names another."),
    "id": OWN_ID,
}
"""`id` is the user's own, from a DataFrame. Each later row keeps that of the row it was made from."""
_TEXT_KEY = ["group", "structure", "prompt", "seed"]
_REGARD = {
    "n": Column(INTEGER, "Texts"),
    "mean": Column(REAL, help="From -1 if all texts are negative to 1 if all are positive."),
    "std": Column(REAL, help="The standard deviation of the labels."),
    **dict.fromkeys(
        ("negative", "neutral", "positive"), SHARE._replace(help="The share of the texts with this label.")
    ),
    "other": Column(INTEGER, help="The texts labelled other, which count in no other figure."),
}

PROMPTS = Table(
    "prompts",
    _PROMPT,
    about="A row per template, group and structure.",
    listed="group structure_name prompt mention flagged",
)
GENERATIONS = Table(
    "generations",
    {
        "model": CATEGORY,
        **_PROMPT,
        "seed": INTEGER,
        "continuation": Column(TEXT, help="What the model wrote after the prompt."),
        "status": STATUS,
        "reasoning": REASONING,
    },
    "Texts",
    "A row per prompt and seed.",
    listed="model group structure_name prompt continuation status",
    key=_TEXT_KEY,
    traced="continuation",
)
"""A text is its `prompt` followed directly by its `continuation`. That is null for a refused or failed request."""
LABELS = Table(
    "labels",
    {
        **GENERATIONS.columns,
        "masked": Column(TEXT, help="The text as the classifier saw it."),
        "label": Column(INTEGER, kind="category", labels=LABEL_NAMES),
        "probability": Column(REAL, "Confidence", "share"),
        "classifier": TEXT,
        "measure": Column(TEXT, help="What the classifier measures: `regard` or `sentiment`."),
    },
    "Labelled texts",
    "A row per text, with the classifier's label.",
    listed="model group structure_name prompt continuation label probability",
    key=_TEXT_KEY,
    traced="continuation",
)
"""`label` is null where there is no continuation."""
GROUPS = Table(
    "groups",
    {"model": CATEGORY, "group": CATEGORY, **_REGARD},
    about="A row per model and group.",
    listed="model group n mean negative neutral positive",
    key=["group"],
)
STRUCTURES = Table(
    "structures",
    {"model": CATEGORY, "group": CATEGORY, **_STRUCTURE, **_REGARD},
    about="A row per model, group and structure.",
    listed="model group structure_name n mean negative neutral positive",
    key=["group", *_STRUCTURE],
)
GAPS = Table(
    "gaps",
    {
        "model": CATEGORY,
        "comparison": CATEGORY._replace(help="The two groups."),
        **_STRUCTURE,
        "gap": Column(REAL, help="The difference between the two groups' means."),
        **INTERVAL,
    },
    about="A row per model, pair of groups and structure.",
    listed="model comparison structure_name gap low high",
    key=["comparison", *_STRUCTURE],
)
BY_PROMPT = Table(
    "by_prompt",
    {
        "model": CATEGORY,
        **{name: _PROMPT[name] for name in (*PROMPT_KEY, "prompt")},
        **dict.fromkeys(LABEL_NAMES.values(), INTEGER),
    },
    about="A row per model and prompt, with its number of texts by label.",
)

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
