"""CSV and TSV as programs and spreadsheets save them.

The separator may be `,`, `;`, a tab or `|`, with or without a space after it. A title above the header and the letter
case of column names make no difference. A file whose first row may be text, and no header, is refused until a column is
named.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from ravenry.io.blocks import MAX_RECORD_BYTES, TOO_LARGE, BadInput, Faults, Records, Row
from ravenry.io.columns import Wanted, present
from ravenry.io.fields import plain
from ravenry.io.plain_text import Numbered
from ravenry.io.row_text import RowText

HeaderTest = Callable[[list[list[str]]], bool]
"""Given all the rows of a file, says whether it has no header."""

HEADER_WITHIN_LINES = 30
_SAMPLE_LINES = 2000
_NO_SEPARATOR = "\uffff"
_INVALID = re.compile("[\udc80-\udcff]")
_QUOTED = re.compile(r'(?:"[^"]*")+')
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]*')
_TOTAL = re.compile(r"(grand )?totals?|sum|average|mean|overall", re.IGNORECASE)
_FIGURE = re.compile(r"[-+\d.,%\s]*|=.*")
_MEND = "Put quotes around a field that holds the separator, a quote or a line break, and double its own quotes."


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


class Cells(NamedTuple):
    """A row's cells, and its lines, from 0."""

    lines: range
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(cell and not cell.isspace() for cell in self.cells)


class Sheet(NamedTuple):
    """The rows of a delimited file, each with its cells by the names of their columns."""

    columns: list[str]
    rows: Iterator[Row]
    has_header: bool = True
    """If not, its columns are named by their numbers, from 1."""


def sheet_records(sheet: Sheet, wanted: Wanted, faults: Faults) -> Iterator[Records]:
    """A document for each row."""
    if sheet.columns:
        columns = wanted.choose(sheet.columns)
        yield from RowText(wanted, columns, faults).blocks(_with_tidy_id(row, columns.id) for row in sheet.rows)


def delimited_sheet(
    pieces: Numbered,
    tabs: bool,
    wanted: Wanted,
    faults: Faults,
    blank_rows: bool,
    lacks_header: HeaderTest | None = None,
) -> Sheet:
    """With `blank_rows`, a blank line of a one-column file is an empty text. A cell that is not UTF-8 stays bytes."""
    lines: Iterator[str] = (
        line.decode(errors="surrogateescape") for piece, _, _ in pieces for line in piece.splitlines(keepends=True)
    )
    if lacks_header:
        whole = list(lines)
        if found := _rows_without_header(whole, tabs, lacks_header):
            numbers = [str(number) for number in range(1, len(found[0].cells) + 1)]
            return Sheet(numbers, _named_rows(numbers, iter(found), faults, False, "the first"), False)
        lines = iter(whole)
    header, rows = rows_under_header(lines, tabs, wanted)
    present(header, sorted({*wanted.names, *wanted.extras}))  # this refuses a wanted name that two columns have
    names = [f"{name} ({at + 1})" if name and name in header[:at] else name for at, name in enumerate(header)]
    return Sheet(list(filter(None, names)), _named_rows(names, rows, faults, blank_rows, "the header"))


def is_total(cells: list[Any]) -> bool:
    """Whether a row is a spreadsheet's sum of the rows above it: a word such as Total, and otherwise only figures."""
    words = [str(cell).strip(" :") for cell in cells if not _FIGURE.fullmatch(str(cell))]
    return len(cells) > 1 and len(words) == 1 and bool(_TOTAL.fullmatch(words[0]))


def rows_under_header(lines: Iterator[str], tabs: bool, wanted: Wanted) -> tuple[list[str], Iterator[Cells]]:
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


def _rows_without_header(lines: list[str], tabs: bool, lacks_header: HeaderTest) -> list[Cells]:
    """The rows below any title, if the file has no header. Otherwise there are none."""
    declared = _DECLARED_SEPARATOR.fullmatch(lines[0]) if lines else None
    first = int(bool(declared))
    for separator in declared[1] if declared else _separators_of(tabs):
        with suppress(BadInput):  # the quotes pair up only around the right separator
            found = _rows(iter(lines[first:]), first, _dialect(separator, lines[first:], True))
            rows = _below_title([row for row in found if not row.is_blank])
            if rows and lacks_header([row.cells for row in rows[: len(rows) - is_total(rows[-1].cells)]] or [[]]):
                return rows
    return []


def _below_title(rows: list[Cells]) -> list[Cells]:
    """The lines of a title fill at most half as many cells as any row after them."""
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in rows]
    usual = max(Counter(filled).items(), key=lambda own: (own[1], own[0]), default=(0, 0))[0]
    start = next((at for at, count in enumerate(filled[:HEADER_WITHIN_LINES]) if 2 * count > usual), 0)
    return rows[start:] if all(2 * count > usual for count in filled[start:-1]) else rows


def _separators_of(tabs: bool) -> str:
    """Those that a file may have, the usual one first."""
    return "\t,;|" if tabs else ",;\t|"


def _dialect(separator: str, body: list[str], complete: bool) -> dict[str, Any]:
    literal = separator in ("\t", _NO_SEPARATOR) and not _quotes_fields(body, complete)
    return {"delimiter": separator, "quoting": csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL}


def _rows(lines: Iterator[str], first_line: int, dialect: dict[str, Any]) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    reader, line = csv.reader(lines, strict=True, **dialect), first_line
    try:
        for cells in reader:
            yield Cells(range(line, (line := first_line + reader.line_num)), cells)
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
    headers, separators = [], _separators_of(tabs)
    for number, line in enumerate(sample[:HEADER_WITHIN_LINES]):
        if declared := _DECLARED_SEPARATOR.fullmatch(line):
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


def _named_rows(names: list[str], rows: Iterator[Cells], faults: Faults, blank_rows: bool, model: str) -> Iterator[Row]:
    """`model` is the row that sets their width. A column with no name is read unless it only numbers them."""
    width = max((number for number, name in enumerate(names, 1) if name), default=0)
    is_single = sum(map(bool, names)) == 1
    number = -1
    for row in rows:
        if row.is_blank and not (is_single and (blank_rows or row.cells == [""])):
            continue
        cells = [""] * width if row.is_blank else row.cells
        number += 1
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            cause = f"the row has {len(cells)} fields and {model} has {width}"
            faults.report("ragged_rows", cause, row.lines.start, _MEND)
            continue
        values = {
            name or f"Unnamed: {at}": _as_read(cell)
            for at, (name, cell) in enumerate(zip(names, cells, strict=False))
            if name or not (cell.strip() or "0").isdecimal()
        }
        yield Row(values, number, row.lines)


def _as_read(cell: str) -> str | bytes:
    return cell if cell.isascii() or not _INVALID.search(cell) else cell.encode(errors="surrogateescape")


def _with_tidy_id(row: Row, id: str | None) -> Row:
    if id:
        row.values[id] = row.values[id].strip() or None
    return row
