"""One module per command, and the output that the steps before the analysis share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from ravenry.bias import tables
from ravenry.bias.method.study import Study
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import Table
from ravenry.report.items import spread
from ravenry.runtime.frames import Pieces
from ravenry.runtime.spill import in_pieces


def step_output(
    job: Job, table: Table, rows: pa.Table, study: Study, summary: dict[str, Any], terminal: Callable[[], None]
) -> Output:
    job.run.inputs["study"] = study.as_json()
    shown = {"examples": spread(rows), "total": len(rows), "label_names": tables.LABEL_NAMES}
    page = job.page(f"{table.name}.html", summary=summary, **shown)
    return Output(
        summary, {table: Pieces(partial(in_pieces, rows))}, page, terminal, {"rows": len(rows), **tables.VERSION}
    )
