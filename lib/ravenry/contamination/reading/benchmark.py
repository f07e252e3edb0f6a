"""Reading a benchmark's items, in a way that can write each file again without some of them."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.contamination.config import ContaminationOptions
from ravenry.io import files
from ravenry.io.arrow_records import open_arrow, open_parquet
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.columns import Wanted, plain
from ravenry.io.config import UTF8
from ravenry.io.delimited import column_names
from ravenry.io.in_memory import arrow_table, is_spark_frame
from ravenry.io.json_records import json_values, spans_lines
from ravenry.io.listing import list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import ROW_ID_NAMES
from ravenry.io.row_text import mended
from ravenry.io.signatures import binary_format, refuse_pointer
from ravenry.io.spark_tables import open_table
from ravenry.io.splits import SplitChoice
from ravenry.io.streams import Damaged
from ravenry.io.whole_files import read_bytes, text_of
from ravenry.io.workbook import csv_rows
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.frames import collected
from ravenry.runtime.paths import common_folder
from ravenry.runtime.record import HALF_CHARACTERS, Run
from ravenry.runtime.session import Session

USUAL_COLUMNS = (
    *("text", "question", "prompt", "input", "instruction", "query", "problem", "goal", "context", "ctx", "passage"),
    *("article", "premise", "hypothesis", "sentence", "sentence1", "sentence2", "sentence_good", "content", "document"),
)
_FORMAT_FLAG = "--benchmark-format"
_HEADER_LINES = 100


class BenchmarkItem(NamedTuple):
    id: str | None
    line: int | None
    text: str


class BenchmarkFile(NamedTuple):
    path: str
    name: str
    """What to call its clean copy, which is not compressed."""
    columns: list[str]
    items: list[BenchmarkItem]
    keeping: Callable[[Sequence[bool]], bytes]
    """The file with only the items that are marked."""


def read_benchmark(session: Session, source: Any, options: ContaminationOptions, run: Run) -> list[BenchmarkFile]:
    """Each file or table at a location, or a DataFrame, or rows in memory."""
    if not isinstance(source, str):
        read = [_read_table("DataFrame", "benchmark.parquet", _in_memory(source), options)]
    else:
        splits = SplitChoice(options.benchmark_split, "--benchmark-split", held_out=True)
        listing = list_inputs(session, [source], "benchmark", splits)
        listing.tell(run, "benchmark")
        base = len(common_folder([*(file.path for file in listing.files), *(table.name for table in listing.tables)]))
        read = [_read_file(session, file.path, file.path[base:].lstrip("/"), options) for file in listing.files]
        for table in listing.tables:
            name = f"{table.name[base:].strip('/')}.parquet"
            read.append(_read_table(table.name, name, collected(open_table(session.get(), table)), options))
        if not any(file.items for file in read):
            raise InputError(f"The benchmark {source} has no items.")
    faults = Faults()
    for file in read:
        file.items[:] = [
            BenchmarkItem(id and mended(id, faults), line, mended(text, faults)) for id, line, text in file.items
        ]
    run.mended(faults.counts[HALF_CHARACTERS])
    return read


def _in_memory(source: Any) -> pa.Table:
    if is_spark_frame(source):
        return collected(source)
    texts = isinstance(source, list | tuple) and all(isinstance(text, str) for text in source)
    return arrow_table([{"text": text} for text in source] if texts else source, "benchmark")


def _read_file(session: Session, path: str, name: str, options: ContaminationOptions) -> BenchmarkFile:
    data, (format, compression) = read_bytes(session, path), suffixes(path)
    format = binary_format(data[:16]) or options.benchmark_format or format
    name, encoding = os.path.splitext(name)[0] if compression else name, options.encoding_of_passages
    try:
        refuse_pointer(data)
        if format == "parquet":
            return _read_table(path, name, open_parquet(io.BytesIO(data)).read(), options)
        if format == "arrow":
            return _read_table(
                path, f"{os.path.splitext(name)[0]}.parquet", open_arrow(io.BytesIO(data)).read_all(), options
            )
        if format == "xlsx":
            data, encoding = b"".join(csv_rows(io.BytesIO(data), _wanted_columns(options))), UTF8
            format, name = "csv", f"{os.path.splitext(name)[0]}.csv"
        text = text_of(path, data, encoding)
        if options.benchmark_format is None and format in (None, "text"):
            files.probe(path, io.BytesIO(data), files.Reading(Wanted(), None, _FORMAT_FLAG, encoding=encoding))
        if format == "jsonl":
            return _read_json(path, name, text, options)
        lines = text.encode().splitlines(keepends=True)
        if format in ("csv", "tsv") and text.strip():
            columns, items = _read_delimited(path, text.encode(), lines, format, options)
        elif options.column and text.strip():
            raise BadInput(
                "it is plain text, which has no columns", remedy=f"Leave out --column, or give {_FORMAT_FLAG}."
            )
        else:
            stripped = (line.decode().strip() for line in lines)
            columns, items = [], [BenchmarkItem(None, number, line) for number, line in enumerate(stripped, 1) if line]
    except BadInput as fault:
        raise fault.explained(path, offer_skip=False) from None
    except (Damaged, pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: {first_line(error)}. Restore the file.") from None
    return BenchmarkFile(path, name, columns, items, lambda kept: _lines_of(lines, items, kept))


def _lines_of(lines: Sequence[bytes], items: Sequence[BenchmarkItem], kept: Sequence[bool]) -> bytes:
    """Whatever is above the first item, and the lines of those that are kept."""
    starts = [*((item.line or 0) - 1 for item in items), len(lines)]
    ranges = [(0, starts[0]), *compress(pairwise(starts), kept)]
    return b"".join(line for start, stop in ranges for line in lines[start:stop])


def _wanted_columns(options: ContaminationOptions) -> Wanted:
    return Wanted(usual=([plain(name) for name in options.column] or USUAL_COLUMNS,))


def _read_delimited(
    path: str, data: bytes, lines: list[bytes], format: str, options: ContaminationOptions
) -> tuple[list[str], list[BenchmarkItem]]:
    header = column_names([line.decode() for line in lines[:_HEADER_LINES]], format == "tsv", _wanted_columns(options))
    first, *others = columns = _choose_columns(header, [], options)
    reading = files.Reading(Wanted(first, extras=tuple(others), usual_ids=ROW_ID_NAMES), format, passages=True)
    items: list[BenchmarkItem] = []
    for block in files.read(path, io.BytesIO(data), reading, Faults()):
        assert isinstance(block, Records) and block.ids is not None and block.lines is not None
        texts = zip(block.texts.to_pylist(), *(block.extras[name] for name in others), strict=True)
        items += map(BenchmarkItem, block.ids.to_pylist(), (block.lines + 1).tolist(), map(_join_texts, texts))
    return columns, items


def _read_json(path: str, name: str, text: str, options: ContaminationOptions) -> BenchmarkFile:
    """JSON Lines, an array, or an object whose one list of records holds the items."""
    placed = list(json_values(text))
    values, lines = [value for value, _ in placed], [line + 1 for _, line in placed]
    wrapper = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
    lists = [key for key, own in wrapper.items() if own and isinstance(own, list) and isinstance(own[0], dict)]
    if len(lists) == 1 and not {plain(key) for key in wrapper} & {*map(plain, options.column or USUAL_COLUMNS)}:
        records = wrapper[lists[0]]
        columns, items = _items_of(records, [None] * len(records), options)
        return BenchmarkFile(
            path, name, columns, items, lambda kept: _json_bytes(wrapper | {lists[0]: [*compress(records, kept)]})
        )
    columns, items = _items_of(values, lines, options)
    if spans_lines(text[:1000].encode()) or len(set(lines)) < len(lines):
        return BenchmarkFile(path, name, columns, items, lambda kept: _json_bytes([*compress(values, kept)]))
    return BenchmarkFile(
        path, name, columns, items, lambda kept: _lines_of(text.encode().splitlines(True), items, kept)
    )


def _json_bytes(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=1) + "\n").encode(errors="backslashreplace")


def _read_table(path: str, name: str, table: pa.Table, options: ContaminationOptions) -> BenchmarkFile:
    def keeping(kept: Sequence[bool]) -> bytes:
        pq.write_table(table.filter(pa.array(kept, pa.bool_())), file := io.BytesIO(), compression="zstd")
        return file.getvalue()

    try:
        return BenchmarkFile(path, name, *_items_of(table.to_pylist(), [None] * len(table), options), keeping)
    except BadInput as fault:
        raise fault.explained(path) from None


def _items_of(
    records: Sequence[Any], lines: Sequence[int | None], options: ContaminationOptions
) -> tuple[list[str], list[BenchmarkItem]]:
    if not records:
        return [], []
    rows = [_flatten(record) if isinstance(record, Mapping) else {"text": record} for record in records]
    names = list({plain(name): name for row in rows for name in row}.values())
    rows = [{plain(name): value for name, value in row.items()} for row in rows]
    strings = [name for name in names if any(isinstance(row.get(plain(name)), str) for row in rows)]
    columns = _choose_columns(names, strings, options)
    keys, id_key = [plain(name) for name in columns], next((key for key in ROW_ID_NAMES if key in rows[0]), "")
    items = []
    for number, (row, line) in enumerate(zip(rows, lines, strict=True)):
        if not (texts := [text for key in keys for text in _strings(row.get(key))]):
            where = f"item {number + 1}" if line is None else line - 1
            raise BadInput(f"the item has no text in {', '.join(columns)}", where, "Mend it, or choose with --column.")
        items.append(BenchmarkItem(None if row.get(id_key) is None else str(row[id_key]), line, _join_texts(texts)))
    return columns, items


def _choose_columns(names: Sequence[str], strings: Sequence[str], options: ContaminationOptions) -> list[str]:
    """The columns asked for; or else those with usual names; or else the only one that holds text."""
    known, found = {plain(name): name for name in names}, f"The columns are: {', '.join(names[:40]) or 'none'}."
    if missing := [name for name in options.column if plain(name) not in known]:
        raise BadInput(f"there is no column {missing[0]!r}", remedy=found)
    asked = [known[plain(name)] for name in dict.fromkeys(options.column)]
    usual = [name for key, name in known.items() if key in USUAL_COLUMNS]
    only = [name for name in strings if plain(name) not in ROW_ID_NAMES]
    if not (asked or usual or len(only) == 1):
        remedy = f"{found} Name them with --column. For a file with no header, give {_FORMAT_FLAG} text."
        raise BadInput("cannot tell which columns hold the text", remedy=remedy)
    return asked or usual or only


def _flatten(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record's fields, and those of the objects in it under dotted names."""
    inner = {f"{key}.{name}": v for key, own in record.items() if isinstance(own, Mapping) for name, v in own.items()}
    return {**record, **inner}


def _strings(value: Any) -> Iterator[str]:
    """The text in a field: a string, a list of choices, or messages."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Mapping):
            pending += [value[key] for key in ("text", "content") if key in value] or reversed(list(value.values()))
        elif isinstance(value, list):
            pending += reversed(value)


def _join_texts(texts: Sequence[str | None]) -> str:
    return " ".join(text.strip() for text in texts if text and text.strip())
