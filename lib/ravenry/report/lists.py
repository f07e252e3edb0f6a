"""How lists of names are written in messages."""

from collections.abc import Iterable


def some(items: Iterable[str], most: int = 10) -> str:
    """The first few distinct items, and how many more there are."""
    distinct = list(dict.fromkeys(items))
    more = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more
