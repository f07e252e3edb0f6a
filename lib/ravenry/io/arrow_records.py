"""Documents that arrive as Arrow: Parquet files, Arrow files, and the rows of Spark tables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ravenry.io.arrow_values import as_labels, flattened, holds_text, is_string, python_rows
from ravenry.io.blocks import BLOCK_BYTES, BadInput, Faults, Records
from ravenry.io.column_blocks import ColumnRows, column_blocks, rows_to_compose
from ravenry.io.columns import Columns, Wanted
from ravenry.io.field_kinds import is_title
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
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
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


def arrow_writer(
    original: IO[bytes], sink: IO[bytes], schema: pa.Schema, options: pa.ipc.IpcWriteOptions | None = None
) -> pa.ipc.RecordBatchStreamWriter:
    """A writer of an Arrow file or of a stream, whichever the `original` is."""
    position = original.tell()
    original.seek(0)
    is_file = original.read(6) == b"ARROW1"
    original.seek(position)
    return (pa.ipc.new_file if is_file else pa.ipc.new_stream)(sink, schema, options=options)


@contextmanager
def reading_of(format: str) -> Iterator[None]:
    """Report whatever Arrow raises in the middle of a file as damage."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError, OverflowError) as error:
        raise Damaged(f"the {format.capitalize()} data is damaged ({first_line(error)})") from None


def arrow_columns(schema: pa.Schema, wanted: Wanted) -> Columns:
    flat = flattened(schema.empty_table()).schema
    columns = wanted.choose(flat.names, [field.name for field in flat if holds_text(field.type)])
    if not columns.text or len(wanted.named) > 1:
        return columns
    kind = flat.field(columns.text).type
    if not (is_string(kind) or pa.types.is_null(kind) or (wanted.chat and holds_text(kind))):
        raise BadInput(
            f"the column {columns.text!r} holds {kind}, not text", remedy=f"Name another with {wanted.text_flag}."
        )
    return columns


def parquet_records(file: IO[bytes], start: int, stop: int | None, wanted: Wanted, faults: Faults) -> Iterator[Records]:
    """The row groups that begin between two byte offsets. Rows are numbered from the start of the split."""
    parquet = open_parquet(file)
    columns = arrow_columns(parquet.schema_arrow, wanted)
    names = _needed(parquet.schema_arrow, wanted, columns)
    groups = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
    chosen = [
        n for n, group in enumerate(groups) if start <= _offset(group) and (stop is None or _offset(group) < stop)
    ]
    before = sum(group.num_rows for group in groups[: chosen[0]]) if chosen else 0
    batches = (batch for number in chosen for batch in _group_batches(file, parquet, number, names))
    return _batch_records(batches, "parquet", names, RowText(wanted, columns, faults), before)


def arrow_records(file: IO[bytes], wanted: Wanted, faults: Faults) -> Iterator[Records]:
    reader = open_arrow(file)
    columns = arrow_columns(reader.schema, wanted)
    return _batch_records(reader, "arrow", _needed(reader.schema, wanted, columns), RowText(wanted, columns, faults), 0)


def table_records(
    table: pa.Table, ids: pa.Array | None, numbers: NDArray[np.int64], row_text: RowText, rows_before: int | None
) -> Iterator[Records]:
    """The documents of a flattened table. There is always at least one block.

    Messages name a row by its number after `rows_before`, or by its id if that is None.
    """

    def where(place: int) -> str:
        if rows_before is not None:
            return f"row {rows_before + int(numbers[place]) + 1}"
        return "a row" if ids is None else f"document {ids[place].as_py()}"

    assert row_text.columns is not None
    main, wanted = row_text.columns.text, row_text.wanted
    rows = ColumnRows(table, numbers, ids, partial(python_rows, table, main=main), where)
    if main in table.column_names and not (wanted.keep or wanted.extras or wanted.reads_every_field or is_title(main)):
        rows = rows._replace(fields_of=partial(python_rows, table.drop_columns(main)))  # the text may be huge
    return column_blocks(rows, row_text, rows_to_compose(table, row_text))


def _needed(schema: pa.Schema, wanted: Wanted, columns: Columns) -> list[str]:
    """The flattened columns to read. The bytes of pictures and sound are not among them."""
    return [
        field.name
        for field in flattened(schema.empty_table()).schema
        if wanted.needs(columns, field.name, holds_text=holds_text(field.type), is_scalar=not field.type.num_fields)
        and not field.name.endswith(".bytes")
    ]


def _group_batches(file: IO[bytes], parquet: pq.ParquetFile, number: int, names: list[str]) -> Iterator[pa.RecordBatch]:
    """A row group's batches. Columns of very long texts are read apart from the others."""
    group, long = parquet.metadata.row_group(number), {}
    if group.total_byte_size > _LARGE_GROUP_BYTES:
        from ravenry.io.parquet_pages import has_long_values, long_values  # it loads the compiler

        for at in range(group.num_columns):
            chunk, column = group.column(at), parquet.schema.column(at)
            if column.path in names and has_long_values(chunk, column):
                kind = pa.large_string() if column.logical_type.type == "STRING" else pa.large_binary()
                long[column.path] = long_values(file, chunk, column), kind
    others = [name for name in names if name not in long]
    for batch in parquet.iter_batches(_batch_rows(group), [number], others, use_threads=False):
        arrays = [
            pa.array(list(islice(values, batch.num_rows)), pa.large_binary()).view(kind)
            for values, kind in long.values()
        ]
        yield pa.record_batch([*batch.columns, *arrays], [*batch.schema.names, *long]) if long else batch


def _batch_rows(group: pq.RowGroupMetaData) -> int:
    """About a block of text, so that long documents take no more memory than short ones."""
    return max(1, min(BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1), _MOST_BATCH_ROWS))


def _batch_records(
    batches: Iterable[pa.RecordBatch], format: str, names: list[str], row_text: RowText, before: int
) -> Iterator[Records]:
    assert row_text.columns is not None
    row, id = 0, row_text.columns.id
    with reading_of(format):
        for table in map(flattened, _in_blocks(batches)):
            found = table.column_names
            places = [place for place, name in enumerate(found) if name in names]
            table = table.select(sorted(places, key=lambda place: names.index(found[place])))
            numbers = np.arange(row, row + len(table))
            row += len(table)
            ids = as_labels(table[id].combine_chunks()) if id else None
            for block in table_records(table, ids, numbers, row_text, before):
                block.row_count = row
                yield block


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


def _offset(group: pq.RowGroupMetaData) -> int:
    return group.column(0).data_page_offset if group.num_columns else 0
