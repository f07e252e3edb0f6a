"""Excel workbooks. A sheet is read as the CSV file that it would be saved as.

Every cell up to the last row and column takes memory, whether it is filled or not. So a sheet is refused if those are
over 4 million, and fewer than one in 50 is filled.
"""

import csv
import io
import re
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import IO, Any

import numpy as np

from ravenry.io.blocks import BLOCK_BYTES, BadInput, Faults
from ravenry.io.columns import Wanted
from ravenry.io.delimited import HEADER_WITHIN_LINES, HeaderTest, Sheet, delimited_sheet
from ravenry.io.fields import plain
from ravenry.io.streams import Damaged, count_lines
from ravenry.runtime.errors import first_line

_Sheet = list[list[str]]
_MOST_SPARSE_CELLS, _MOST_CELLS_PER_FILLED = 4_000_000, 50
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>(?!</)""")
_LONGEST_TAG = 4096


def workbook_sheet(
    file: IO[bytes], wanted: Wanted, faults: Faults, blank_rows: bool, lacks_header: HeaderTest | None = None
) -> Sheet:
    """The one sheet that has the wanted columns. The lines of its rows are the sheet's row numbers."""
    lines = [_as_csv(row) for row in _chosen_sheet(file, wanted)[1]]
    first_lines = np.cumsum([0, *map(count_lines, lines)])
    try:
        sheet = delimited_sheet([(b"".join(lines), 0, 0)], False, wanted, faults, blank_rows, lacks_header)
        rows = list(sheet.rows)
    except BadInput as fault:
        if isinstance(fault.where, int):
            fault.where = f"row {np.searchsorted(first_lines, fault.where) + 1}"
            fault.remedy = "Give that column a header, or clear the cell."
        raise
    numbers = np.searchsorted(first_lines, [row.line or 0 for row in rows]).tolist()
    placed = (row._replace(lines=range(number, number + 1)) for row, number in zip(rows, numbers, strict=True))
    return sheet._replace(rows=placed)


def workbook_without(file: IO[bytes], wanted: Wanted, dropped: Collection[int]) -> bytes:
    """The workbook without these rows, from 0, of that sheet. Formulas become their values, since rows move."""
    import openpyxl

    name, _ = _chosen_sheet(file, wanted)
    book = openpyxl.load_workbook(file, data_only=True)
    sheet, rows = book[name], sorted({row + 1 for row in dropped})
    cells, sheet._cells = sheet._cells, {}  # `delete_rows` would move all later cells again for each row
    for (row, column), cell in cells.items():
        above = bisect_left(rows, row)
        if rows[above : above + 1] != [row]:
            cell.row = row - above
            sheet._cells[cell.row, column] = cell
            if cell.hyperlink:
                cell.hyperlink.ref = cell.coordinate
    book.save(copy := io.BytesIO())
    return copy.getvalue()


def _chosen_sheet(file: IO[bytes], wanted: Wanted) -> tuple[str, _Sheet]:
    sheets = _sheets(file)
    fitting = [name for name, sheet in sheets.items() if _has_header(sheet, wanted)] or list(sheets)
    if len(fitting) > 1:
        cause = f"cannot tell which sheet to read, of {', '.join(map(repr, fitting[:10]))}"
        raise BadInput(cause, remedy="Save each sheet that you want as a file of its own.")
    return (fitting[0], sheets[fitting[0]]) if fitting else ("", [])


def _sheets(file: IO[bytes]) -> dict[str, _Sheet]:
    """The sheets that are not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    _refuse_stray_cells(file)
    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        cells = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except CalamineError as error:
        raise Damaged(f"not a whole Excel workbook ({first_line(error)})", "Save it again, with no password.") from None
    sheets = {name: [[_as_text(cell) for cell in row] for row in rows] for name, rows in cells.items()}
    return {name: sheet for name, sheet in sheets.items() if any(map(any, sheet))}


def _refuse_stray_cells(file: IO[bytes]) -> None:
    with suppress(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError), zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            filled, last_row, last_column = 0, (0, 0, b""), (0, 0, b"")
            for cells in _filled_cells(archive, name) if name.lower().endswith(".xml") else ():
                numbers = {letters: _column_number(letters) for letters in {letters for letters, _ in cells}}
                last_row = max(last_row, *((int(row), numbers[letters], letters + row) for letters, row in cells))
                last_column = max(last_column, *((numbers[letters], int(row), letters + row) for letters, row in cells))
                filled += len(cells)
            if last_row[0] * last_column[0] > max(_MOST_SPARSE_CELLS, _MOST_CELLS_PER_FILLED * filled):
                corners = " and ".join(dict.fromkeys(own[2].decode() for own in (last_column, last_row)))
                cause = f"a sheet has only {filled:,} filled cells, but they reach as far as {corners}"
                raise BadInput(cause, remedy="Clear the cells that lie far from the table, or save the table as CSV.")


def _filled_cells(archive: zipfile.ZipFile, name: str) -> Iterator[list[tuple[bytes, bytes]]]:
    """Give the column and the row of each, some at a time."""
    with archive.open(name) as part:
        rest = b""
        while chunk := part.read(BLOCK_BYTES):
            text = rest + chunk
            stop = max(text.rfind(b"<", 0, max(text.rfind(b"<"), 0)), len(text) - _LONGEST_TAG, 0)
            rest = text[stop:]  # a cell may end in the next chunk, and it does no harm to count one twice
            if cells := _FILLED_CELL.findall(text):
                yield cells


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _has_header(sheet: _Sheet, wanted: Wanted) -> bool:
    return any(plain(cell) in wanted.names for row in sheet[:HEADER_WITHIN_LINES] for cell in row)


def _as_text(cell: Any) -> str:
    """Excel stores every number as a float, and every date with a time."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)


def _as_csv(row: list[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(row if any(row) else [])
    return text.getvalue().encode()
