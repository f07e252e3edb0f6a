"""Lists, as people write them in the cell of a table."""

import ast
import json
from contextlib import suppress
from typing import Any


def items(value: Any) -> list[Any]:
    """A list. In a cell it is written in brackets, or with semicolons or bars between its items."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else [] if value is None else [value]
    if (found := written_list(value)) is not None:
        return found
    return [item.strip() for item in value.split("|" if "|" in value else ";") if item.strip()]


def written_list(cell: str) -> list[Any] | None:
    """A list in brackets, as JSON has it, or as pandas writes it to CSV."""
    if cell.lstrip().startswith("["):
        for load in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(found := load(cell.strip()), list):
                    return found
    return None
