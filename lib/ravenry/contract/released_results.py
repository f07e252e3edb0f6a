"""Results that are also what version 0.1 returned in their place: a dict, or an object with one `table`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contract.result import HeldResult
from ravenry.contract.stored_result import StoredResult
from ravenry.runtime.frames import Pieces
from ravenry.runtime.session import Session
from ravenry.runtime.spill import in_pieces

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class DictResult(StoredResult, dict[str, Any]):
    """A stored result that is a dict of its figures as well. A copy or a pickle of it is only the dict."""

    def __init__(self, session: Session, folder: str, figures: Mapping[str, Any]) -> None:
        super().__init__(session, folder)
        self.update(figures)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass(repr=False, eq=False)
class OneTableResult(HeldResult):
    """`table(name)` is as in any result, and `table` by itself stands for the Arrow table `rows`."""

    name: str
    rows: pa.Table
    summary: dict[str, Any]

    @property
    def table(self) -> _MethodAndTable:
        return _MethodAndTable(super().table, self.rows)

    def _make_tables(self) -> dict[str, Pieces]:
        return {self.name: Pieces(partial(in_pieces, self.rows))}


class _MethodAndTable:
    def __init__(self, method: Callable[[str], DataFrame], rows: pa.Table) -> None:
        self._method, self._rows = method, rows

    def __call__(self, name: str) -> DataFrame:
        return self._method(name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rows, name)

    def __getitem__(self, key: Any) -> Any:
        return self._rows[key]

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: object) -> bool:
        return self._rows == (other._rows if isinstance(other, _MethodAndTable) else other)

    def __repr__(self) -> str:
        return repr(self._rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._rows.__reduce__()
