"""From the guarded reader's lines, or a table's rows, to sentences."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import pyarrow as pa

from ravenry.corpus.tokens import Part
from ravenry.io import files, streams
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from ravenry.runtime.paths import is_remote
from ravenry.syntax.method.parses import BadParse, ParsedSentence
from ravenry.syntax.originals import parsed
from ravenry.syntax.reading import conllu, table

T = TypeVar("T")
Lines = Iterable[tuple[int, str]]
BY_LINES = files.Reading(Wanted(), "text", line_documents=True, passages=True)
_CONLLU_NAME = re.compile(r"\.conll[ux]?(\.(gz|gzip|zst|zstd|bz2|xz))?$", re.IGNORECASE)


def by_lines(encoding: Encoding) -> files.Reading:
    return replace(BY_LINES, encoding=encoding)


def is_conllu(path: str) -> bool:
    return bool(_CONLLU_NAME.search(path))


def numbered_lines(blocks: Iterable[bytes | Records]) -> Iterator[tuple[int, str]]:
    """Each line with its number, counted from 0."""
    for block in blocks:
        assert isinstance(block, Records) and block.lines is not None
        yield from zip(block.lines.tolist(), block.texts.to_pylist(), strict=True)


def file_sentences(part: Part, lines: Lines, faults: Faults, *, offer_skip: bool = True) -> Iterator[ParsedSentence]:
    """The sentences of a `.parsed` or CoNLL-U file, or of one split of a `.parsed` file."""
    try:
        if is_conllu(part.file):
            yield from _read_each(conllu.paragraphs(lines), conllu.read_sentence, faults)
        else:
            yield from _read_each((line for line in lines if line[1].strip()), parsed.read_line, faults)
    except BadInput as fault:
        if part.start and is_remote(part.file):
            raise fault.explained(f"{part.file} (counting lines from byte {part.start})") from None
        raise fault.explained(part.file, 1 + _lines_before(part), offer_skip=offer_skip) from None


def table_sentences(
    batch: pa.RecordBatch | pa.Table, name: str, faults: Faults, *, offer_skip: bool = True
) -> list[ParsedSentence]:
    rows = ((f"the sentence {(row['sentence'] or '')[:60]!r}", row) for row in batch.to_pylist())
    try:
        return list(_read_each(rows, lambda row: table.read_row(row, name), faults))
    except BadInput as fault:
        raise fault.explained(name, offer_skip=offer_skip) from None


def _read_each(
    records: Iterable[tuple[Any, T]], read: Callable[[T], ParsedSentence], faults: Faults
) -> Iterator[ParsedSentence]:
    for where, record in records:
        try:
            yield read(record)
        except BadParse as problem:
            faults.report("malformed_parses", str(problem), where)


def _lines_before(part: Part) -> int:
    if not part.start:
        return 0
    with files.opened(part.file) as file:
        size = file.seek(0, 2)
        start, _ = streams.split_range(file, part.start, size, size, False)
        return sum(map(streams.count_lines, streams.cut(streams.raw_chunks(file, 0, start), True)))
