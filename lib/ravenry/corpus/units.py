"""Dividing a corpus's files into units that tasks open themselves, and reading one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ravenry.corpus.token_files.finding import TokenFile
from ravenry.corpus.token_files.lines import LineTokens
from ravenry.corpus.token_files.reading import token_blocks
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Origin, Part, Read
from ravenry.io import files
from ravenry.io.blocks import Faults, Records
from ravenry.io.listing import File, changed_during_run
from ravenry.io.names import suffixes
from ravenry.runtime.filesystems.access import file_systems
from ravenry.runtime.filesystems.base import FileSystem, expect_until
from ravenry.runtime.paths import is_remote, store_of
from ravenry.runtime.session import Session

_SPLIT_BYTES = 8 << 20
_SLOW_SPLIT_BYTES = 1 << 20
_MOST_SPLITS = 100_000
_COMPRESSION_RATIO = 4
_SLOW_TOKENIZER_COST = 16
_SLOW_FORMAT_COSTS = {"notebook": 2, "html": 4, "warc": 4, "epub": 16, "pdf": 16, "xlsx": 256}
_FILE_COST_BYTES = 16 << 10
_PROBES_AT_ONCE = 16


class Unit(NamedTuple):
    """A file, or a split of one."""

    part: Part
    stop: int
    size: int
    shape: files.Shape | None = None
    token_file: TokenFile | None = None
    rows: Sequence[int] = ()
    """If only some records are wanted, their rows in order. Blocks without any are left out."""


class Shapes:
    """What the start of each file showed. The driver looks at a file once, however many passes there are."""

    def __init__(self) -> None:
        self._known: dict[str, files.Shape | None] = {}

    def of(self, session: Session, paths: Sequence[str], reading: files.Reading) -> dict[str, files.Shape | None]:
        new = [path for path in paths if path not in self._known]
        stores = file_systems(session, new)

        def probe(path: str) -> files.Shape | None:
            with files.opened(path, stores[store_of(path)]) as file:
                return files.probe(path, file, reading)

        with ThreadPoolExecutor(_PROBES_AT_ONCE if any(map(is_remote, new)) else 1) as pool:
            self._known.update(zip(new, pool.map(probe, new), strict=True))
        return {path: self._known[path] for path in paths}


@dataclass(frozen=True)
class UnitReader:
    """All that a task needs to read any unit."""

    reading: files.Reading
    tokenizer: Tokenizer
    line_tokens: LineTokens | None
    """For token files."""
    token_width: int | None
    stores: Mapping[str, FileSystem]

    def read(self, unit: Unit, skipped: Counter[str]) -> Iterator[Read]:
        part, store = unit.part, self.stores[store_of(unit.part.file)]
        if unit.token_file:
            assert self.line_tokens is not None
            tokens = token_blocks(part, unit.stop, unit.token_file, store, self.line_tokens, self.token_width)
            yield from zip(repeat(part), tokens)
            return
        with files.opened(part.file, store) as stream:
            if stream.seek(0, 2) != unit.size:
                raise changed_during_run(part.file)
            expect_until(stream, unit.stop)
            split = (part.start, unit.stop, unit.size) if part.split else None
            faults = Faults(self.reading.skip_bad, skipped)
            blocks = files.read(part.file, stream, self.reading, faults, unit.shape, split)
            yield from zip(repeat(part), _holding(unit.rows, blocks) if unit.rows else blocks)

    def weight(self, unit: Unit) -> int:
        """About as many bytes of plain text as take as long to read."""
        format, compression = suffixes(unit.part.file)
        ratio = _COMPRESSION_RATIO if compression or format == "parquet" or unit.token_file else 1
        ratio *= _SLOW_FORMAT_COSTS.get(format or "", 1)
        cost = (unit.stop - unit.part.start) * ratio + _FILE_COST_BYTES
        return cost * (_SLOW_TOKENIZER_COST if _is_slow(self.tokenizer, unit.token_file is not None) else 1)


def narrowed(units: Sequence[Unit], origins: Collection[Origin]) -> list[Unit]:
    """The units that hold these origins, each with the rows that are wanted of it."""
    rows: dict[int, set[int]] = {origin.part.unit: set() for origin in origins}
    whole = {origin.part.unit for origin in origins if origin.row is None}
    for origin in origins:
        if origin.row is not None and origin.part.unit not in whole:
            rows[origin.part.unit].add(origin.row)
    return [units[number]._replace(rows=sorted(rows[number])) for number in sorted(rows) if number >= 0]


def _holding(rows: Sequence[int], blocks: Iterator[bytes | Records]) -> Iterator[bytes | Records]:
    """A compressed file must be read from its start, but not past the last of the rows."""
    wanted = np.array(rows)
    for block in blocks:
        if not isinstance(block, Records) or np.isin(block.rows, wanted).any():
            yield block
        if isinstance(block, Records) and len(block.rows) and block.rows[-1] > wanted[-1]:
            return


def plan_units(
    session: Session,
    text_files: Sequence[File],
    token_files: Sequence[TokenFile],
    reader: UnitReader,
    shapes: Shapes,
    split_bytes: int | None,
) -> list[Unit]:
    """Large files are split where their format allows it."""
    least = (sum(file.size for file in text_files) + sum(file.size for file in token_files)) // _MOST_SPLITS

    def step(path: str, holds_tokens: bool) -> int:
        usual = _SLOW_SPLIT_BYTES if _is_slow(reader.tokenizer, holds_tokens) else _SPLIT_BYTES
        scale = reader.stores[store_of(path)].split_bytes // _SPLIT_BYTES if is_remote(path) else 1
        return split_bytes or max(usual * scale, least)

    large = [file.path for file in text_files if file.size > step(file.path, False) and not suffixes(file.path)[1]]
    probed = shapes.of(session, large, reader.reading)
    units: list[Unit] = []

    def add(path: str, size: int, shape: files.Shape | None, token_file: TokenFile | None) -> None:
        length = step(path, token_file is not None)
        split = size > length and (token_file is not None or (shape is not None and shape.splittable))
        for start in range(0, size, length) if split else (0,):
            stop = min(start + length, size) if split else size
            units.append(Unit(Part(path, start, split, len(units)), stop, size, shape, token_file))

    for file in text_files:
        add(file.path, file.size, probed.get(file.path), None)
    for token_file in token_files:
        add(token_file.name, token_file.size, None, token_file)
    return units


def _is_slow(tokenizer: Tokenizer, holds_tokens: bool) -> bool:
    return tokenizer.changes_text if holds_tokens else not tokenizer.is_compiled
