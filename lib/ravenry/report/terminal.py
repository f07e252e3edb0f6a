"""What commands print: results on standard output, everything else on standard error."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ravenry.report.numbers import number

output = Console(highlight=False, markup=False, emoji=False)
errors = Console(stderr=True, highlight=False, markup=False, emoji=False)
_UNFOLDED = 32
"""The longest word that is kept on one line."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters, and those that override the direction of the text around them."""
_COLUMN_GAP = 3


def harmless_text(text: str) -> Text:
    """Text from a user's file, with nothing in it that a terminal would obey."""
    return Text(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], text))


def print_line(text: str) -> None:
    output.print(harmless_text(text), soft_wrap=True)


def print_error(message: str) -> None:
    errors.print(Text("Error: ", style="bold red") + harmless_text(message), soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """A table whose first columns hold text, and whose other columns hold figures.

    No heading or figure is broken within a word. Figures that do not fit go into further tables, after the same text.
    """
    from rich import box
    from rich.table import Table

    cells = [[harmless_text(cell) for cell in row] for row in (header, *rows)]
    widths = [_least_width(column) for column in zip(*cells, strict=True)]
    for places in _column_groups(widths, text_columns):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for place in places:
            table.add_column(cells[0][place], justify="left" if place < text_columns else "right", overflow="fold")
        for row in cells[1:]:
            table.add_row(*(row[place] for place in places))
        if _table_width([widths[place] for place in places]) <= output.width:
            fitted = _widened([widths[place] for place in places], [[row[place] for place in places] for row in cells])
            for column, width in zip(table.columns, fitted, strict=True):
                column.width = width
        output.print(table)


def _least_width(column: Sequence[Text]) -> int:
    words = (word for cell in column for word in cell.plain.split())
    return min(max(map(cell_len, words), default=1), _UNFOLDED)


def _widened(least: Sequence[int], cells: Sequence[Sequence[Text]]) -> list[int]:
    """Share out the spare room: first to keep the rows on one line, and then the headings."""
    widths = list(least)
    for rows in (cells[1:], cells[:1]):
        for place, column in enumerate(zip(*rows, strict=True)):
            wanted = max(cell_len(line) for cell in column for line in cell.plain.split("\n"))
            widths[place] += min(max(wanted - widths[place], 0), output.width - _table_width(widths))
    return widths


def _table_width(widths: Sequence[int]) -> int:
    return sum(widths) + _COLUMN_GAP * len(widths) - 1


def _column_groups(widths: Sequence[int], text_columns: int) -> list[list[int]]:
    """The columns of each table. All start with the text, and have as many figures as fit, or else one."""
    groups = [list(range(min(text_columns + 1, len(widths))))]
    for place in range(text_columns + 1, len(widths)):
        if _table_width([widths[other] for other in (*groups[-1], place)]) > output.width:
            groups.append(list(range(text_columns)))
        groups[-1].append(place)
    return groups


def print_statuses(title: str, counts: Mapping[Any, Mapping[str, Any]], **more: str) -> None:
    """A table of what became of the requests to a model. `more` are the titles of further counts, by their keys."""
    columns = {
        "ok": "With text",
        "empty": "Empty",
        "refused": "Refused",
        "blocked": "Blocked",
        "failed": "Failed",
        **more,
    }
    print_table(
        (title, *columns.values()), [[name, *(number(own[key]) for key in columns)] for name, own in counts.items()]
    )


class WarningPrinter(logging.Handler):
    """Prints each warning once, though several steps of a command may raise it."""

    def __init__(self) -> None:
        super().__init__()
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._printed:
            self._printed.add(message)
            errors.print(Text("Warning: ", style="bold yellow") + harmless_text(message), soft_wrap=True)
