"""Reading a benchmark's items, in a way that can write each file again without some of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.method.items import Item
from ravenry.contamination.reading.columns import NAMED, LayoutChoice
from ravenry.contamination.reading.fields import Record
from ravenry.contamination.reading.item_scores import Log
from ravenry.contamination.reading.items import item_of
from ravenry.contamination.reading.layouts import USUAL, USUAL_COLUMNS, Layout, parse_layouts, published_layouts
from ravenry.contamination.reading.logs import read_log_or_records
from ravenry.contamination.reading.record_files import FileReading, RecordFile, table_records
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.fields import column_names, plain, value_at
from ravenry.io.in_memory import arrow_table, is_spark_frame
from ravenry.io.listing import list_inputs
from ravenry.io.passages import ROW_ID_NAMES, file_stem, log_files, split_name
from ravenry.io.row_text import mended
from ravenry.io.rows import explaining
from ravenry.io.spark_tables import open_table
from ravenry.io.splits import SplitChoice
from ravenry.io.whole_files import read_bytes, text_of
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected
from ravenry.runtime.paths import common_folder
from ravenry.runtime.record import HALF_CHARACTERS, Run
from ravenry.runtime.session import Session

_LINES = Layout(name="lines", question=("text",))


@dataclass
class BenchmarkFile:
    source: RecordFile
    layout: Layout = _LINES
    columns: list[str] = field(default_factory=list)
    """Those of the items' `text`."""
    items: list[Item] = field(default_factory=list)
    log: Log | None = None

    def keeping(self, kept: Sequence[bool]) -> bytes:
        """The file with only the items that are marked."""
        marks = iter(kept)
        return self.source.write([_pruned(record, self.layout.within, marks) for record in self.source.records])


@dataclass
class Benchmark:
    name: str
    files: list[BenchmarkFile]

    @cached_property
    def items(self) -> list[Item]:
        return [item for file in self.files for item in file.items]


def name_benchmarks(items: Sequence[str]) -> Mapping[str, Any]:
    sources: dict[str, str] = {}
    for name, location in map(split_name, items):
        name = name or re.sub(r"[*?\[\]]", "", file_stem(location.removeprefix("table:"))).strip(".") or "benchmark"
        if re.search(r"[/\\]|^\.", name):
            raise InputError(f"A benchmark's name becomes a folder's, so it cannot be {name!r}. Leave out / and dots.")
        if name in sources:
            raise InputError(f"{sources[name]} and {location} would both be called {name!r}. Name them with NAME=PATH.")
        sources[name] = location
    return sources


def read_benchmarks(
    session: Session, sources: Mapping[str, Any], options: ContaminationOptions, run: Run
) -> list[Benchmark]:
    """A source is a location, a DataFrame, or rows in memory."""
    path, benchmarks, faults = options.layouts, [], Faults()
    own_layouts = parse_layouts(path, text_of(path, read_bytes(session, path))) if path else []
    layouts = [*own_layouts, *published_layouts()]
    for name, source in sources.items():
        choice = LayoutChoice.of(name, sources, layouts, options)
        reading = FileReading(
            choice.wanted,
            options.encoding_of_passages,
            options.benchmark_format,
            lacks_header=choice.lacks_header,
            is_record=choice.is_record,
        )
        splits = SplitChoice(options.benchmark_split, "--benchmark-split", held_out=True)
        files = [_with_items(own, choice, faults) for own in read_files(session, source, reading, splits, run)]
        if not any(file.items for file in files):
            raise InputError(f"The benchmark {source if isinstance(source, str) else name} has no items.")
        benchmarks.append(Benchmark(name, files))
        _warn_of_joined_columns(benchmarks[-1], run)
    used = {file.layout.name for benchmark in benchmarks for file in benchmark.files}
    if own_layouts and used.isdisjoint([NAMED, *(layout.name for layout in own_layouts)]):
        run.warn(f"No layout in {path} fits, so none was used. Check the names of their columns.")
    run.mended(faults.counts[HALF_CHARACTERS])
    return benchmarks


def read_files(
    session: Session, source: Any, reading: FileReading, splits: SplitChoice | None, run: Run
) -> list[Log | RecordFile]:
    """Each file or table at a location. Beside logs, the summary that their tool wrote is passed over."""
    if not isinstance(source, str):
        return [table_records("DataFrame", "benchmark.parquet", _in_memory(source))]
    what = "benchmark" if splits else "scores"
    listing = list_inputs(session, [source], what, splits)
    listing.tell(run, what)
    paths = log_files([file.path for file in listing.files])
    run.skipped.update(["notes_and_metadata"] * (len(listing.files) - len(paths)))
    base = len(common_folder([*paths, *(table.name for table in listing.tables)]))
    read = [
        read_log_or_records(path, path[base:].lstrip("/"), read_bytes(session, path), reading, run) for path in paths
    ]
    for table in listing.tables:
        rows = collected(open_table(session.get(), table))
        read.append(table_records(table.name, f"{table.name[base:].strip('/')}.parquet", rows))
    return read


def _in_memory(source: Any) -> pa.Table:
    if is_spark_frame(source):
        return collected(source)
    texts = isinstance(source, list | tuple) and all(isinstance(text, str) for text in source)
    return arrow_table([{"text": text} for text in source] if texts else source, "benchmark")


def _with_items(read: Log | RecordFile, choice: LayoutChoice, faults: Faults) -> BenchmarkFile:
    file = BenchmarkFile(read.file, log=read) if isinstance(read, Log) else BenchmarkFile(read)
    source = file.source
    if not source.records:
        return file
    records = [record if isinstance(record, Mapping) else {"text": record} for record in source.records]
    with explaining(source.path):
        if not source.is_plain_text:
            file.layout = choice.choose(records, source.has_header, source.is_delimited)
        elif choice.named:
            remedy = "Leave out --column, or give --benchmark-format."
            raise BadInput("it is plain text, which has no columns", remedy=remedy)
        placed = [
            (item, line)
            for record, line in zip(records, source.lines, strict=True)
            for item in file.layout.items_of(record)
        ]
        names = column_names([item for item, _ in placed])
        text_columns = _text_columns(names, file.layout, choice)
        by_plain_name = {plain(name): name for name in names}
        id_column = file.layout.id or next((by_plain_name[own] for own in ROW_ID_NAMES if own in by_plain_name), None)
        asking = [*file.layout.passage, *file.layout.question] or [file.layout.chat or ""]
        file.columns = [] if source.is_plain_text else list(text_columns or asking)
        for record, line in placed:
            id = value_at(record, id_column) if id_column else None
            item = item_of(record, file.layout, text_columns, id, line)
            if not item.text and not _has_blank_text(record, file.columns):
                where = f"item {len(file.items) + 1}" if line is None else line - 1
                remedy = "Mend it, or choose with --column."
                raise BadInput(f"the item has no text in {', '.join(file.columns)}", where, remedy)
            file.items.append(_mended(item, faults))
    return file


def _text_columns(names: Sequence[str], layout: Layout, choice: LayoutChoice) -> tuple[str, ...]:
    """What the published rules look up: the named columns, or else those with usual names, in the file's order."""
    if "question" in choice.named:
        by_plain_name = {plain(name): name for name in names}
        asked = (*choice.named.get("passage", ()), *choice.named["question"])
        return tuple(by_plain_name.get(plain(path), path) for path in asked)
    outermost = {plain(path.partition(".")[0]) for path in (*layout.passage, *layout.question)}
    usual = tuple(name for name in names if plain(name) in outermost and plain(name) in USUAL_COLUMNS)
    return usual if outermost == set(map(plain, usual)) and layout.question and not choice.named else ()


def _has_blank_text(record: Record, columns: Sequence[str]) -> bool:
    return any(isinstance(value_at(record, column), str) for column in columns)


def _mended(item: Item, faults: Faults) -> Item:
    """Its parts repeat its text, so only the text's half characters are counted."""
    repeats = Faults()
    question, passage, answer, *choices = (
        mended(text, repeats) for text in (item.question, item.passage, item.answer, *item.choices)
    )
    id, text = item.id and mended(item.id, faults), mended(item.text, faults)
    return Item(id, item.line, text, question, passage, tuple(choices), answer)


def _pruned(record: Any, within: Sequence[str], marks: Iterator[bool]) -> Any:
    """The record without the items that are not marked, or None if that is all of them."""
    if not within:
        return record if next(marks) else None
    inner = record.get(within[0]) if isinstance(record, Mapping) else None
    if not isinstance(inner, list) or not inner:
        return record
    pruned = [_pruned(own, within[1:], marks) if isinstance(own, dict) else own for own in inner]
    if all(new is old for new, old in zip(pruned, inner, strict=True)):
        return record
    left = [own for own in pruned if own is not None]
    return {**record, within[0]: left} if left else None


def _warn_of_joined_columns(benchmark: Benchmark, run: Run) -> None:
    for layout in (file.layout for file in benchmark.files):
        if layout.name == USUAL and len(layout.question) > 1:
            run.warn(
                f"The question of {benchmark.name} is read from {' and '.join(layout.question)} together. If one of "
                f"them is the question, name it with --column {benchmark.name}=NAME."
            )
