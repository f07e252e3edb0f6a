"""What commands print: results on standard output, everything else on standard error."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from ravenry.report.numbers import number

output = Console(highlight=False, markup=False, emoji=False)
errors = Console(stderr=True, highlight=False, markup=False, emoji=False)
_UNFOLDED = 32
"""The longest name of a row that is kept on one line."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def harmless_text(text: str) -> Text:
    """Text from a user's file, with nothing in it that a terminal would obey."""
    return Text(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], text))


def print_line(text: str) -> None:
    output.print(harmless_text(text), soft_wrap=True)


def print_error(message: str) -> None:
    errors.print(Text("Error: ", style="bold red") + harmless_text(message), soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """A table whose first columns hold text, and whose other columns hold figures."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    rows = list(rows)
    for place, title in enumerate(header):
        table.add_column(harmless_text(title), justify="left" if place < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(harmless_text, row))
    if output.measure(table).maximum >= output.width:
        # A fixed width leaves the narrowing to the other columns, which fold their text and lose none of it.
        table.columns[0].width = min(max(len(row[0]) for row in [header, *rows]), _UNFOLDED)
    output.print(table)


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
