"""Writing a Parquet or Arrow file again with only some of its rows, and with its types, codecs and metadata."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ravenry.io.arrow_records import arrow_writer, open_arrow
from ravenry.io.blocks import BLOCK_BYTES

Kept = NDArray[np.bool_]

_PARQUET_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}
_ARROW_CODECS = {b"\x04\x22\x4d\x18": "lz4", b"\x28\xb5\x2f\xfd": "zstd"}
_INT96_UNITS = ("us", "ns")
"""Arrow's nanoseconds end in the year 2262, and its microseconds reach every date."""
_LONGEST_LABEL = 40
_MOST_BATCH_ROWS = 1 << 14


class Unfaithful(Exception):
    """The copy would differ from the file in more than the rows that it leaves out."""


def write_parquet(source: IO[bytes], copy: IO[bytes], kept: Kept) -> None:
    for unit in _INT96_UNITS:
        copy.seek(0)
        copy.truncate()
        _write_parquet(_opened(source, unit), copy, kept)
        _check_types(_opened(source, unit), _opened(copy, unit))
        if all(_has_same_int96(_opened(source, own), _opened(copy, own), kept) for own in _INT96_UNITS):
            return
    raise Unfaithful("its INT96 times have both nanoseconds and years outside 1677 to 2262")


def write_arrow(source: IO[bytes], copy: IO[bytes], kept: Kept) -> None:
    options = pa.ipc.IpcWriteOptions(compression=_arrow_codec(source))
    reader = open_arrow(source)
    index = _PandasIndex(reader.schema)
    with arrow_writer(source, copy, index.schema, options) as writer:
        for batch in _kept_rows(index.added_to(reader), kept):
            writer.write_batch(_without_unused_text(batch))


def _opened(file: IO[bytes], unit: str) -> pq.ParquetFile:
    return pq.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False, coerce_int96_timestamp_unit=unit)


def _write_parquet(parquet: pq.ParquetFile, copy: IO[bytes], kept: Kept) -> None:
    index, group = _PandasIndex(parquet.schema_arrow), parquet.metadata.row_group(0)
    chunks = [group.column(number) for number in range(group.num_columns)]
    codecs = [_PARQUET_CODECS.get(chunk.compression, chunk.compression) for chunk in chunks]
    layout: dict[str, Any] = {
        "use_deprecated_int96_timestamps": any(chunk.physical_type == "INT96" for chunk in chunks),
        "store_decimal_as_integer": any(own.precision > 0 and "INT" in own.physical_type for own in parquet.schema),
        "use_compliant_nested_type": False,  # the elements of lists keep their names
        "store_schema": index.is_added,
    }
    pq.write_table(index.schema.empty_table(), sketch := pa.BufferOutputStream(), **layout)
    paths = [column.path for column in pq.ParquetFile(sketch.getvalue()).schema]
    with pq.ParquetWriter(
        copy,
        index.schema,
        compression=dict(zip(paths, [*codecs, codecs[0]], strict=False)),
        sorting_columns=group.sorting_columns or None,
        write_page_index=chunks[0].has_offset_index,
        **layout,
    ) as writer:
        for batch in _kept_rows(index.added_to(_batches(parquet)), kept):
            writer.write_batch(_without_unused_text(batch))
        renewed = (b"ARROW:schema", b"pandas") if index.is_added else ()
        footer = {key: value for key, value in (parquet.metadata.metadata or {}).items() if key not in renewed}
        if footer:
            writer.add_key_value_metadata(footer)


def _batches(parquet: pq.ParquetFile, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    """The row groups, with the large ones in several batches."""
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        rows = max(1, min(32 * BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1), _MOST_BATCH_ROWS))
        yield from parquet.iter_batches(rows, [number], columns, use_threads=False)


def _kept_rows(batches: Iterable[pa.RecordBatch], kept: Kept) -> Iterator[pa.RecordBatch]:
    """They are joined from slices, since Arrow cannot filter every type."""
    first = 0
    for batch in batches if kept.any() else ():
        flags = kept[first : first + len(batch)]
        runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
        if len(runs):
            yield pa.concat_batches([batch[start:stop] for start, stop in runs.tolist()])
        first += len(batch)
        if first >= len(kept):
            return


def _without_unused_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A dictionary would still hold the text of the rows that were left out. One of labels stays whole."""
    for number, (field, column) in enumerate(zip(batch.schema, batch.columns, strict=True)):
        has_strings = pa.types.is_dictionary(field.type) and field.type.value_type in (pa.string(), pa.large_string())
        if has_strings and (pc.max(pc.binary_length(column.dictionary)).as_py() or 0) > _LONGEST_LABEL:
            used = pc.unique(column.indices).drop_null().sort()
            indices = pc.index_in(column.indices, used).cast(field.type.index_type)
            fewer = pa.DictionaryArray.from_arrays(indices, column.dictionary.take(used), ordered=field.type.ordered)
            batch = batch.set_column(number, field, fewer)
    return batch


def _check_types(original: pq.ParquetFile, copy: pq.ParquetFile) -> None:
    for before, after in zip(original.schema, copy.schema, strict=False):
        if _meaning(before) != _meaning(after):
            raise Unfaithful(f"the type of its column {before.path} would change")
    for before, after in zip(original.schema_arrow, copy.schema_arrow, strict=False):
        if before != after:
            raise Unfaithful(f"its column {before.name} would change from {before.type} to {after.type}")


def _meaning(column: pq.ColumnSchema) -> tuple[bool, str, bool | None]:
    """What other programs see of a type and Arrow does not. Some writers annotate plain integers, and some do not."""
    logical = json.loads(column.logical_type.to_json())
    kind = "None" if logical["Type"] == "Int" else logical["Type"]
    return column.physical_type == "INT96", kind, logical.get("isAdjustedToUTC")


def _has_same_int96(original: pq.ParquetFile, copy: pq.ParquetFile, kept: Kept) -> bool:
    """Values that are equal in both units are the same, although each unit alone loses something."""
    paths = [column.path for column in original.schema if column.physical_type == "INT96"]
    if not paths or not kept.any():
        return True
    before = pa.Table.from_batches(list(_kept_rows(_batches(original, paths), kept)))
    return before.equals(copy.read([column.path for column in copy.schema if column.physical_type == "INT96"]))


def _arrow_codec(source: IO[bytes]) -> str | None:
    """Arrow does not say, but a compressed buffer starts with its length and then its codec's signature."""
    source.seek(0)
    source.seek(8 if source.read(6) == b"ARROW1" else 0)
    bodies = (message.body for message in pa.ipc.MessageReader.open_stream(source) if message.type != "schema")
    return next((_ARROW_CODECS.get(body[8:12].to_pybytes()) for body in bodies if body), None)


class _PandasIndex:
    """pandas stores a range of labels as its bounds alone. Unless it only numbers the rows, it becomes a column."""

    def __init__(self, schema: pa.Schema) -> None:
        described = schema.pandas_metadata or {}
        index = next(iter(described.get("index_columns", ())), None)
        self.schema = schema
        self.is_added = isinstance(index, dict) and (index["name"], index["start"], index["step"]) != (None, 0, 1)
        if isinstance(index, dict) and self.is_added:
            self._start, self._step = index["start"], index["step"]
            name = "__index_level_0__" if index["name"] in (None, *schema.names) else str(index["name"])
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            described["columns"].append({"name": index["name"], "field_name": name, **types})
            metadata = schema.metadata | {b"pandas": json.dumps(described | {"index_columns": [name]})}
            self.schema = schema.append(pa.field(name, pa.int64())).with_metadata(metadata)

    def added_to(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        first = 0
        for batch in batches:
            if self.is_added:
                labels = self._start + self._step * np.arange(first, first + len(batch))
                batch = batch.append_column(self.schema.field(-1), pa.array(labels))
            first += len(batch)
            yield batch
