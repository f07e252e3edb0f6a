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
        "token_offset": Column(INTEGER, help="The document's tokens before the prompt."),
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
        "prompt": TEXT,
        "text": Column(TEXT, help="The new text, with the space that joins it to the prompt. Null if there is none."),
        "model": CATEGORY,
        "setting": CATEGORY._replace(help="The decoding, such as top-k=40."),
        "trial": Column(INT32, help="How often the same prompt came before."),
        "status": STATUS,
        "finish_reason": Column(TEXT, help="stop, length, or the server's own word."),
        "tokens": Column(INTEGER, help="How many were generated, before any trimming."),
        "detail": Column(TEXT, help="The refusal, or the cause of a failure."),
        "truncated": Column(FLAG, help="Whether the prompt was cut to fit the model's window."),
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
        "log_probability": Column(REAL, help="The natural logarithm, summed over the text's tokens."),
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
