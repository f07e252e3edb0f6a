"""Documents that arrive as Arrow: Parquet files, and the rows of Spark tables."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ravenry.io.blocks import (
    BLOCK_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    BadInput,
    Faults,
    Records,
    invalid_utf8,
    report_utf8,
)
from ravenry.io.columns import Columns, Wanted
from ravenry.io.streams import Damaged
from ravenry.runtime.errors import first_line

_BATCH_ROWS = 2048


def open_parquet(file: IO[bytes]) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True)
    except (pa.ArrowException, OSError) as error:
        raise Damaged(f"not a whole Parquet file ({first_line(error)})") from None


def parquet_columns(schema: pa.Schema, wanted: Wanted) -> Columns:
    table = schema.empty_table()
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    columns = wanted.choose(table.column_names, [field.name for field in table.schema if _holds_text(field.type)])
    kind = table.schema.field(columns.text).type
    if not _is_text(kind) and not pa.types.is_null(kind):
        raise BadInput(
            f"the column {columns.text!r} holds {kind}, not text", remedy=f"Name another with {wanted.text_flag}."
        )
    return columns


def parquet_records(file: IO[bytes], start: int, stop: int | None, wanted: Wanted, faults: Faults) -> Iterator[Records]:
    """The row groups that begin between two byte offsets. Rows are numbered from the start of the split."""
    parquet = open_parquet(file)
    columns = parquet_columns(parquet.schema_arrow, wanted)
    names = [name for name in dict.fromkeys((columns.text, columns.id, *columns.extras)) if name]
    groups = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
    chosen = [
        n for n, group in enumerate(groups) if start <= _offset(group) and (stop is None or _offset(group) < stop)
    ]
    before = sum(group.num_rows for group in groups[: chosen[0]]) if chosen else 0
    row = 0
    try:
        for batch in parquet.iter_batches(_BATCH_ROWS, chosen, names, use_threads=False) if chosen else ():
            table = pa.Table.from_batches([batch])
            while not set(names) <= set(table.column_names):
                table = table.flatten()
            texts, ids, *extras = (
                table[name].combine_chunks() if name else None for name in (columns.text, columns.id, *columns.extras)
            )
            more = {
                name: _labels(values) for name, values in zip(wanted.extras, extras, strict=True) if values is not None
            }
            rows = np.arange(row, row + len(table))
            row += len(table)
            for block in checked_records(texts, None if ids is None else _labels(ids), rows, more, faults, before):
                block.row_count = row
                yield block
    except (pa.ArrowException, OSError) as error:
        raise Damaged(f"the Parquet data is damaged ({first_line(error)})") from None


def checked_records(
    texts: pa.Array,
    ids: pa.Array | None,
    rows: NDArray[np.int64],
    extras: dict[str, pa.Array],
    faults: Faults,
    rows_before: int | None = 0,
) -> Iterator[Records]:
    """Blocks of the rows whose text is there and is valid UTF-8. There is always at least one block.

    Messages name a row by its number after `rows_before`, or by its id if that is None.
    """
    texts = (texts.dictionary_decode() if pa.types.is_dictionary(texts.type) else texts).cast(pa.large_binary())
    sizes = pc.binary_length(texts).fill_null(0).to_numpy()

    def where(index: int) -> str:
        if rows_before is not None:
            return f"row {rows_before + rows[index] + 1}"
        return "a row" if ids is None or not ids[index].is_valid else f"document {ids[index].as_py()}"

    if len(sizes) and sizes.max() > MAX_RECORD_BYTES:
        raise BadInput(TOO_LARGE, where(int(sizes.argmax())), "Break it into several rows.")
    kept = np.arange(len(texts))
    if texts.null_count or not _valid(texts):
        kept = np.array(
            [index for index, text in enumerate(texts.to_pylist()) if _usable(text, where(index), faults)], np.int64
        )
    blocks = np.cumsum(sizes[kept] + 64) // BLOCK_BYTES
    for chosen in np.split(kept, np.flatnonzero(np.diff(blocks)) + 1):
        yield Records(
            texts.take(chosen).cast(pa.binary()).view(pa.string()),
            rows[chosen],
            None if ids is None else ids.take(chosen),
            extras={name: values.take(chosen).to_pylist() for name, values in extras.items()},
        )


def _usable(text: bytes | None, where: str, faults: Faults) -> bool:
    if text is None:
        faults.report("records_without_text", "the text is null", where)
    elif error := invalid_utf8(text):
        report_utf8(faults, error, where)
    else:
        return True
    return False


def _valid(texts: pa.Array) -> bool:
    try:
        texts.cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _labels(values: pa.Array) -> pa.Array:
    try:
        labels = values.cast(pa.string())
        labels.validate(full=True)
    except pa.ArrowException:
        values = values.cast(pa.large_binary()) if _is_text(values.type) else values
        shown = (value.hex() if isinstance(value, bytes) else value for value in values.to_pylist())
        return pa.array([None if value is None else str(value) for value in shown], pa.string())
    return labels


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


def _holds_text(kind: pa.DataType) -> bool:
    return _is_text(kind) or any(_holds_text(kind.field(number).type) for number in range(kind.num_fields))


def _offset(group: pq.RowGroupMetaData) -> int:
    return group.column(0).data_page_offset if group.num_columns else 0
