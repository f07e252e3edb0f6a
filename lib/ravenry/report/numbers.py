"""How numbers and lists are written for people, in reports and in the terminal."""

from collections.abc import Iterable

MISSING = "\N{EN DASH}"


def number(value: int) -> str:
    return f"{value:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float | None, sign: str = "%") -> str:
    """One decimal, but never rounded to none or to all."""
    if share is None:
        return MISSING
    text = f"{100 * share:.1f}"
    return ("<0.1" if text == "0.0" and share > 0 else ">99.9" if text == "100.0" and share < 1 else text) + sign


def decimal(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def some(items: Iterable[str], most: int = 10) -> str:
    """The first few distinct items, and how many more there are."""
    distinct = list(dict.fromkeys(items))
    more = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more
