"""The types of a row's values: texts, lists and numbers, as programs store them and as people write them in a cell."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ravenry.io.blocks import BadInput

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WITH_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?\d*,\d+([eE][-+]?\d+)?")
_WITH_POINT = re.compile(r"[-+\N{MINUS SIGN}]?[\d,]*\.[\d,]+")
_GROUPED = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2},\d{3}")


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


def optional_text(value: Any, name: str) -> str | None:
    """A string or a number as one line of text. None if it is missing or blank."""
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFC", value).split()) or None
    if isinstance(value, list | dict):
        raise BadInput(f"{name} is {'a list' if isinstance(value, list) else 'an object'}, not text")
    return None if value is None else json.dumps(value, default=str).strip('"')


def text(value: Any, name: str) -> str:
    found = optional_text(value, name)
    if found is None:
        raise BadInput(f"{name} is empty", remedy="Fill it in, or remove the row.")
    return found


def texts(value: Any, name: str) -> list[str]:
    """A list of texts, without the blank ones."""
    return list(filter(None, (optional_text(item, f"an item of {name}") for item in items(value))))


def row_id(value: Any) -> str | None:
    """The user's name for a row. It decides nothing, so any value will do."""
    return optional_text(json.dumps(value) if isinstance(value, list | dict) else value, "id")


def has_decimal_commas(column: Iterable[Any]) -> bool:
    """Whether a column's numbers are written as `0,5`. Not if every comma may as well group thousands."""
    cells = [cell.strip() for cell in column if isinstance(cell, str)]
    with_comma = [cell for cell in cells if _WITH_COMMA.fullmatch(cell)]
    return not all(map(_GROUPED.fullmatch, with_comma)) and not any(map(_WITH_POINT.fullmatch, cells))


def number(value: Any, decimal_commas: bool = False) -> float | None:
    """A finite number, or None for anything else."""
    if isinstance(value, str):
        value = value.strip().replace("\N{MINUS SIGN}", "-")
        value = value.replace(",", ".") if decimal_commas else value
        return number(float(value)) if _NUMBER.fullmatch(value) else None
    return float(value) if isinstance(value, int | float | Decimal) and math.isfinite(value) else None
