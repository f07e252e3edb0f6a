"""What every result offers in a notebook: its report in the cell, and its tables in pandas."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ravenry.report.page import framed
from ravenry.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class NotebookResult(ABC):
    """Declare a dataclass that inherits this with `repr=False`."""

    summary: dict[str, Any]

    @abstractmethod
    def html(self) -> str:
        """The report, as one self-contained page."""

    @abstractmethod
    def to_arrow(self) -> Mapping[str, pa.Table]:
        """The tables by name."""

    def to_pandas(self, table: str | None = None) -> pd.DataFrame:
        """The named table. With no name, the summary: a row per model or input, and a dotted column per figure."""
        import pandas as pd

        if table is None:
            return pd.json_normalize(list(self.summary.values())).set_axis(pd.Index(list(self.summary), name="name"))
        return _as_pandas(self._arrow(table))

    def _arrow(self, name: str) -> pa.Table:
        tables = self.to_arrow()
        if name not in tables:
            raise InputError(f"This result has no table {name!r}. Its tables are: {', '.join(tables)}.")
        return tables[name]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(self.summary)}>"

    def _repr_html_(self) -> str:
        return framed(self.html())


def _as_pandas(table: pa.Table) -> pd.DataFrame:
    """Whole numbers stay whole, and exact, in a column that has nulls."""
    import pandas as pd
    import pyarrow as pa

    frame = table.to_pandas(integer_object_nulls=True)
    gapped = [field.name for field in table.schema if pa.types.is_integer(field.type) and table[field.name].null_count]
    return frame.astype(dict.fromkeys(gapped, pd.Int64Dtype()))
