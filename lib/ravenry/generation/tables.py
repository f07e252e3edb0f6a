"""The tables of prompts, generations and perplexities, and the output that holds one of them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
    INT32,
    INTEGER,
    NAME,
    OWN_ID,
    PASSAGE,
    REAL,
    REASONING,
    STATUS,
    TEXT,
    Column,
    Table,
)
from ravenry.report.items import MOST_ITEMS
from ravenry.runtime.frames import Pieces
from ravenry.runtime.spill import in_pieces

DRAWN_PROMPTS = Table(
    "prompts",
    {
        "passage": PASSAGE,
        "prompt": TEXT,
        "text": Column(TEXT, "Continuation"),
        "document": NAME,
        "token_offset": INTEGER,
        "id": OWN_ID,
    },
    about="A row per prompt, with the human text that follows it.",
    listed="passage id document prompt text",
    traced="text",
)
GENERATIONS = Table(
    "generations",
    {
        "passage": PASSAGE,
        **dict.fromkeys(("prompt", "text"), TEXT),
        **dict.fromkeys(("model", "setting"), CATEGORY),
        "trial": INT32,
        "status": STATUS,
        "finish_reason": TEXT,
        "tokens": INTEGER,
        "detail": TEXT,
        "truncated": FLAG,
        "id": OWN_ID,
        "reasoning": REASONING,
    },
    about="A row per text that the model wrote.",
    listed="model passage id setting prompt text tokens status",
    key=["passage", "prompt"],
    traced="text",
)
PERPLEXITIES = Table(
    "perplexity",
    {
        "model": CATEGORY,
        "passage": PASSAGE,
        "tokens": INTEGER,
        "log_probability": REAL,
        "perplexity": Column(REAL, help="Lower is more predictable."),
        "id": OWN_ID,
    },
    about="A row per text.",
    listed="model passage id tokens perplexity",
)


def texts_output(
    job: Job, table: Table, rows: pa.Table, summary: dict[str, Any], terminal: Callable[[], None]
) -> Output:
    """The report lists the first passages."""
    early = rows.filter(pc.less(rows["passage"], MOST_ITEMS))
    first = early.sort_by("passage")[:MOST_ITEMS].to_pylist()
    page = job.page(f"{job.run.job}.html", summary=summary, examples=first, total=len(rows), table=table)
    return Output(summary, {table: Pieces(partial(in_pieces, rows))}, page, terminal)
