"""CSV and TSV as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from ravenry.io.blocks import (
    MAX_RECORD_BYTES,
    TOO_LARGE,
    BadInput,
    Faults,
    Record,
    Records,
    gathered,
    invalid_utf8,
    report_utf8,
)
from ravenry.io.columns import Wanted, plain
from ravenry.io.plain_text import Numbered
from ravenry.io.row_text import RowText

HEADER_WITHIN_LINES = 30
_SAMPLE_LINES = 2000
_NO_SEPARATOR = "\uffff"
_INVALID = re.compile("[\udc80-\udcff]")
_QUOTED = re.compile(r'(?:"[^"]*")+')
_MEND = "Put quotes around a field that holds the separator, a quote or a line break, and double its own quotes."


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


class Row(NamedTuple):
    """A row's cells, and its lines, from 0."""

    lines: range
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(cell and not cell.isspace() for cell in self.cells)


def delimited_records(
    pieces: Numbered, tabs: bool, wanted: Wanted, faults: Faults, blank_rows: bool
) -> Iterator[Records]:
    """The rows under the header. With `blank_rows`, a blank line of a one-column file is an empty text."""
    lines = (
        line.decode(errors="surrogateescape") for piece, _, _ in pieces for line in piece.splitlines(keepends=True)
    )
    names, rows = rows_under_header(lines, tabs, wanted)
    if names:
        yield from gathered(_records(names, rows, wanted, faults, blank_rows), wanted.extras)


def rows_under_header(lines: Iterator[str], tabs: bool, wanted: Wanted) -> tuple[list[str], Iterator[Row]]:
    """The cells of the header, and the rows below it. A blank file has neither."""
    sample = list(islice(lines, _SAMPLE_LINES))
    if not any(line.strip() for line in sample):
        return [], iter(())
    header = _find_header(sample, tabs, wanted)
    body = sample[header.line + 1 :]
    # With one column, nothing shows which separator was meant, and none is needed.
    separator = _NO_SEPARATOR if len(header.names) == 1 else header.separator
    typed_by_hand = f"{separator} " in sample[header.line]  # as in `id, text`
    dialect = _dialect(separator, body, len(sample) < _SAMPLE_LINES) | {"skipinitialspace": typed_by_hand}
    return header.names, _rows(chain(body, lines), header.line + 1, dialect)


def rows_without_header(lines: list[str], separator: str) -> Iterator[Row]:
    """Every row of a whole file."""
    return _rows(iter(lines), 0, _dialect(separator, lines, True))


def separators_of(tabs: bool) -> str:
    """Those that a file may have, the usual one first."""
    return "\t,;|" if tabs else ",;\t|"


def is_ragged(row: Row, width: int) -> bool:
    return len(row.cells) < width or any(cell.strip() for cell in row.cells[width:])


def report_ragged(row: Row, width: int, faults: Faults, measure: str = "the header") -> None:
    cause = f"the row has {len(row.cells)} fields and {measure} has {width}"
    faults.report("ragged_rows", cause, row.lines.start, _MEND)


def _dialect(separator: str, body: list[str], complete: bool) -> dict[str, Any]:
    literal = separator in ("\t", _NO_SEPARATOR) and not _quotes_fields(body, complete)
    return {"delimiter": separator, "quoting": csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL}


def _rows(lines: Iterator[str], first_line: int, dialect: dict[str, Any]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    reader, line = csv.reader(lines, strict=True, **dialect), first_line
    try:
        for cells in reader:
            yield Row(range(line, (line := first_line + reader.line_num)), cells)
    except csv.Error as error:
        # Not skippable: after a stray quote there is no telling where the next record starts.
        cause = TOO_LARGE if "limit" in str(error) else f"the quotes of this row do not pair up ({error})"
        raise BadInput(cause, line, _MEND) from None


def _cells(line: str, separator: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    return [
        cell.strip() for cell in next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])
    ]


def _find_header(sample: list[str], tabs: bool, wanted: Wanted) -> _Header:
    """The first line that names the text column. Lines above it are a title."""
    headers, separators = [], separators_of(tabs)
    for number, line in enumerate(sample[:HEADER_WITHIN_LINES]):
        if declared := re.fullmatch(r'"?sep=(.)"?[\r\n]*', line):
            separators = declared[1]
        elif line.strip(separators + " \r\n"):
            splits = sorted(
                (_Header(number, mark, _cells(line, mark)) for mark in separators), key=lambda h: -len(h.names)
            )
            headers.append(next((split for split in splits if wanted.names & set(map(plain, split.names))), splits[0]))
    named = [header for header in headers if wanted.names & set(map(plain, header.names))]
    if not headers:
        raise BadInput("there is no header row")
    if not named:
        return headers[0]
    first = named[0]
    # A row as wide as this one above it is the real header, and this one is data that happens to say "text".
    above = [header for header in headers if header.line < first.line]
    if len(first.names) > 1 and sum(len(_filled(header)) >= len(_filled(first)) for header in above) > 1:
        return headers[0]
    return first


def _filled(header: _Header) -> list[str]:
    return [name for name in header.names if name]


def _quotes_fields(lines: list[str], complete: bool) -> bool:
    """Whether tab-separated or one-column lines quote as CSV does. If not, a quote is just a character."""
    text = "".join(lines)
    at = text.find('"')
    while at >= 0:
        if at and text[at - 1] not in "\t\r\n":
            return False
        quoted = _QUOTED.match(text, at)
        if quoted is None:
            return not complete
        if text[quoted.end() : quoted.end() + 1] not in "\t\r\n":
            return False
        at = text.find('"', quoted.end())
    return True


def _records(
    header: list[str], rows: Iterator[Row], wanted: Wanted, faults: Faults, blank_rows: bool
) -> Iterator[Record]:
    filled = [name for name in header if name]
    columns = wanted.choose(filled)
    names = (columns.id, *columns.extras, *(speaker.column for speaker in columns.sources))
    places = [header.index(name) if name and name in header else None for name in names]
    row_text, first_source = RowText(wanted, columns, faults), 1 + len(columns.extras)
    width, single = max(index for index, name in enumerate(header) if name) + 1, len(filled) == 1
    row = -1
    for own in rows:
        if own.is_blank:
            if not (single and (blank_rows or own.cells == [""])):
                continue
            own = own._replace(cells=[""] * width)
        row += 1
        if is_ragged(own, width):
            report_ragged(own, width, faults)
            continue
        line, cells = own.lines.start, own.cells
        values = [None if place is None else cells[place] for place in places]
        broken = next((value for value in values if value and not value.isascii() and _INVALID.search(value)), None)
        if broken and (fault := invalid_utf8(broken.encode(errors="surrogateescape"))):
            report_utf8(faults, fault, line)
            continue
        record = Record(values[-1] or "", (values[0] or "").strip() or None, row, line, tuple(values[1:first_source]))
        yield from row_text.records(values[first_source:], record, line) if columns.speakers else [record]
