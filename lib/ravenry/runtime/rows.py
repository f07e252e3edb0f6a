"""Between Arrow and plain rows, which list their values in the order of the columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_BATCH_ROWS = 10_000


def batches_of(rows: Iterable[Sequence[Any]], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    remaining = iter(rows)
    while some := list(islice(remaining, _BATCH_ROWS)):
        columns = zip(zip(*some, strict=True), schema, strict=True)
        yield pa.record_batch([pa.array(values, field.type) for values, field in columns], schema=schema)


def table_of(rows: Iterable[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    batches = list(batches_of(rows, schema))
    return pa.Table.from_batches(batches) if batches else schema.empty_table()


def row_hashes(table: pa.Table) -> NDArray[np.uint64]:
    """Eight bytes that stand for each row's texts, where all that matters is which rows are equal."""
    import pandas as pd

    return pd.util.hash_pandas_object(table.to_pandas(), index=False).to_numpy()


def dicts_of(table: pa.Table) -> Iterator[dict[str, Any]]:
    """Each row by column. Few are made at a time."""
    for batch in table.to_batches(_BATCH_ROWS):
        yield from batch.to_pylist()


def rows_of(source: pa.Table | Iterable[pa.RecordBatch], columns: Sequence[str] = ()) -> Iterator[tuple[Any, ...]]:
    """The values of `columns`, or else of all, in each row."""
    for batch in source.to_batches() if isinstance(source, pa.Table) else source:
        yield from zip(*(batch[name].to_pylist() for name in columns or batch.schema.names), strict=True)
