"""Documents that arrive as Arrow: Parquet files, Arrow files, and the rows of Spark tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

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
    Record,
    Records,
    block_of,
    gathered,
    invalid_utf8,
    report_utf8,
)
from ravenry.io.columns import Columns, Wanted
from ravenry.io.row_text import RowText
from ravenry.io.streams import Damaged
from ravenry.runtime.errors import first_line

_MOST_BATCH_ROWS = 128
"""A row group's size does not bound its rows', since a dictionary stores a repeated text once."""
_LARGE_GROUP_BYTES = 64 << 20
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def open_parquet(file: IO[bytes]) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True)
    except (pa.ArrowException, OSError) as error:
        raise Damaged(f"not a whole Parquet file ({first_line(error)})") from None


def open_arrow(file: IO[bytes]) -> pa.RecordBatchReader:
    """An Arrow IPC file, or a stream as `datasets` saves them. Arrow takes a stream that is cut short for whole."""
    file.seek(max(file.seek(0, 2) - len(_END_OF_STREAM), 0))
    tail = file.read()
    file.seek(0)
    try:
        if tail.endswith(b"ARROW1"):
            whole = pa.ipc.open_file(file)
            return pa.RecordBatchReader.from_batches(
                whole.schema, map(whole.get_batch, range(whole.num_record_batches))
            )
        if tail != _END_OF_STREAM:
            raise Damaged("the Arrow data is cut short")
        return pa.ipc.open_stream(file)
    except (pa.ArrowException, OSError) as error:
        raise Damaged(f"not a whole Arrow file ({first_line(error)})") from None


def arrow_writer(original: IO[bytes], sink: IO[bytes], schema: pa.Schema) -> pa.ipc.RecordBatchStreamWriter:
    """A writer of an Arrow file or of a stream, whichever the `original` is."""
    position = original.tell()
    original.seek(0)
    is_file = original.read(6) == b"ARROW1"
    original.seek(position)
    return (pa.ipc.new_file if is_file else pa.ipc.new_stream)(sink, schema)


def arrow_columns(schema: pa.Schema, wanted: Wanted) -> Columns:
    table = _flat(schema.empty_table())
    columns = wanted.choose(table.column_names, [field.name for field in table.schema if _holds_text(field.type)])
    kind = table.schema.field(columns.text).type
    may_hold_turns = wanted.chat and _holds_text(kind)
    if not (_is_text(kind) or pa.types.is_null(kind) or may_hold_turns or len(wanted.named) > 1):
        raise BadInput(
            f"the column {columns.text!r} holds {kind}, not text", remedy=f"Name another with {wanted.text_flag}."
        )
    return columns


def parquet_records(file: IO[bytes], start: int, stop: int | None, wanted: Wanted, faults: Faults) -> Iterator[Records]:
    """The row groups that begin between two byte offsets. Rows are numbered from the start of the split."""
    parquet = open_parquet(file)
    columns = arrow_columns(parquet.schema_arrow, wanted)
    present = _flat(parquet.schema_arrow.empty_table()).column_names
    needed = _names(columns)
    names = [name for name in present if name in needed]
    groups = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
    chosen = [
        n for n, group in enumerate(groups) if start <= _offset(group) and (stop is None or _offset(group) < stop)
    ]
    before = sum(group.num_rows for group in groups[: chosen[0]]) if chosen else 0
    batches = (batch for number in chosen for batch in _group_batches(file, parquet, number, names))
    return _batch_records(batches, "Parquet", wanted, columns, faults, before)


def arrow_records(file: IO[bytes], wanted: Wanted, faults: Faults) -> Iterator[Records]:
    reader = open_arrow(file)
    return _batch_records(reader, "Arrow", wanted, arrow_columns(reader.schema, wanted), faults, 0)


def _group_batches(file: IO[bytes], parquet: pq.ParquetFile, number: int, names: list[str]) -> Iterator[pa.RecordBatch]:
    """A row group's batches. Columns of very long texts are read apart from the others."""
    group, long = parquet.metadata.row_group(number), {}
    if group.total_byte_size > _LARGE_GROUP_BYTES:
        from ravenry.io.parquet_pages import has_long_values, long_values  # it loads the compiler

        chunks = ((group.column(at), parquet.schema.column(at)) for at in range(group.num_columns))
        long = {
            own[1].path: long_values(file, *own) for own in chunks if own[1].path in names and has_long_values(*own)
        }
    others = [name for name in names if name not in long]
    for batch in parquet.iter_batches(_batch_rows(group), [number], others, use_threads=False):
        arrays = [pa.array(list(islice(values, batch.num_rows)), pa.large_binary()) for values in long.values()]
        yield pa.record_batch([*batch.columns, *arrays], [*batch.schema.names, *long]) if long else batch


def _batch_rows(group: pq.RowGroupMetaData) -> int:
    """About a block of text, so that long documents take no more memory than short ones."""
    return max(1, min(BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1), _MOST_BATCH_ROWS))


def _batch_records(
    batches: Iterable[pa.RecordBatch], format: str, wanted: Wanted, columns: Columns, faults: Faults, before: int
) -> Iterator[Records]:
    row = 0
    try:
        for table in map(_flat, _in_blocks(batches)):
            rows = np.arange(row, row + len(table))
            row += len(table)
            ids = _labels(table[columns.id].combine_chunks()) if columns.id else None
            named = zip(wanted.extras, columns.extras, strict=True)
            extras = {name: _labels(table[column].combine_chunks()) for name, column in named if column}
            if columns.speakers or not _is_text(table[columns.text].type):
                values = [_python_values(table, speaker.column) for speaker in columns.sources]
                row_text = RowText(wanted, columns, faults)
                blocks = composed_records(row_text, zip(*values, strict=True), ids, rows, extras, before)
            else:
                blocks = checked_records(table[columns.text].combine_chunks(), ids, rows, extras, faults, before)
            for block in blocks:
                block.row_count = row
                yield block
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise Damaged(f"the {format} data is damaged ({first_line(error)})") from None


def _in_blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    pending: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if pending and batch.schema != pending[0].schema:  # the next row group's texts may be read in the other way
            yield pa.Table.from_batches(pending)
            pending, size = [], 0
        pending.append(batch)
        size += batch.get_total_buffer_size()
        if size >= BLOCK_BYTES:
            yield pa.Table.from_batches(pending)
            pending, size = [], 0
    if pending:
        yield pa.Table.from_batches(pending)


def _python_values(table: pa.Table, name: str) -> list[Any]:
    if name not in table.column_names:
        return [None] * len(table)
    column = table[name]
    if _is_text(column.type):
        return column.cast(pa.large_string()).to_pylist()
    if pa.types.is_map(getattr(column.type, "value_type", pa.null())):  # Spark's guess at a list of Python dicts
        return [turns and [dict(turn or ()) for turn in turns] for turns in column.to_pylist()]
    return column.to_pylist()


def composed_records(
    row_text: RowText,
    values: Iterable[Sequence[Any]],
    ids: pa.Array | None,
    rows: NDArray[np.int64],
    extras: dict[str, pa.Array],
    rows_before: int | None = 0,
) -> Iterator[Records]:
    """Like `checked_records`, for rows whose text is put together from their `values`."""
    own_ids = [None] * len(rows) if ids is None else ids.to_pylist()
    others = [column.to_pylist() for column in extras.values()]
    records = (
        record
        for own, id, row, *more in zip(values, own_ids, rows.tolist(), *others, strict=True)
        for record in row_text.records(own, Record("", id, row, None, tuple(more)), _place(row, id, rows_before))
    )
    blocks = gathered(records, tuple(extras))
    yield next(blocks, None) or block_of([], tuple(extras))
    yield from blocks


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
        return _place(int(rows[index]), None if ids is None else ids[index].as_py(), rows_before)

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


def _place(row: int, id: str | None, rows_before: int | None) -> str:
    if rows_before is not None:
        return f"row {rows_before + row + 1}"
    return "a row" if id is None else f"document {id}"


def _names(columns: Columns) -> set[str | None]:
    return {columns.id, *columns.extras, *(speaker.column for speaker in columns.sources)}


def _flat(table: pa.Table) -> pa.Table:
    """The table with each field of a struct as a column, under its dotted name."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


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
