"""The items behind a headline figure, which let two models be compared item by item."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ravenry.contract.result import Result
from ravenry.runtime.stored_tables import StoredTable

Weigh = Callable[[pd.Series], pd.Series]
"""From the ratio of each part, the weight that each has in the figure."""


def equal_weights(ratios: pd.Series) -> pd.Series:
    return pd.Series(1 / len(ratios), ratios.index)


class Units(NamedTuple):
    """The figure is the sum of `above` over the sum of `below`; or a weighted sum of that ratio in several parts."""

    items: pd.DataFrame
    weigh: Weigh = equal_weights
    by_row: bool = False
    """Whether nothing but its place in the input identifies an item."""

    @classmethod
    def of(
        cls,
        identity: pd.DataFrame,
        label: ArrayLike,
        above: ArrayLike,
        below: ArrayLike = 1,
        *,
        unit: ArrayLike | None = None,
        part: ArrayLike = "",
        reply: ArrayLike | None = None,
        weigh: Weigh = equal_weights,
    ) -> Units:
        """Items of two models are the same if they agree in `identity`. Repeats are paired in their order.

        A `label` names an item for people. Items of one `unit` are not independent; by default each is its own.
        A `reply` is what the model wrote for the item.
        """
        content = pd.util.hash_pandas_object(identity.astype(str), index=False)
        numbered = pd.DataFrame({"content": content, "repeat": content.groupby(content).cumcount()})
        item = pd.util.hash_pandas_object(numbered, index=False).to_numpy()
        columns = {"unit": item if unit is None else unit, "part": part, "label": label}
        columns["reply"] = np.asarray(reply, object)
        items = pd.DataFrame({name: np.broadcast_to(values, len(item)) for name, values in columns.items()}, item)
        return cls(items.assign(above=_floats(above, len(item)), below=_floats(below, len(item))), weigh)

    @classmethod
    def of_passages(cls, rows: pd.DataFrame, above: ArrayLike, below: ArrayLike = 1) -> Units:
        """A model's own texts are known by their `prompt`; without one by their `id`, or else by their `passage`."""
        units = partial(cls.of, above=above, below=below, reply=rows.get("text"))
        if "prompt" in rows and rows["prompt"].fillna("").str.strip().any():
            return units(rows[["prompt"]].fillna(""), rows["prompt"])
        if "id" in rows and rows["id"].notna().all():
            return units(rows[["id"]], "Id " + rows["id"])
        return units(rows[["passage"]], "Passage " + rows["passage"].astype(str))._replace(by_row=True)


ModelUnits = Iterator[tuple[str, dict[str, Units]]]
"""Each model's name, and the units of its figures by their keys in the audit's headlines."""


def rows_by_model(
    result: Result, table: str, columns: Sequence[str], order: Sequence[str], model: str = "model"
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Those of the columns that a stored table has, in an order that does not depend on how it was written."""
    rows = StoredTable.of_result(result.session, result.folder, table).arrow([model, *order, *columns]).to_pandas()
    for name, own in rows.sort_values(list(order), kind="stable").groupby(model):
        yield str(name), own.reset_index(drop=True)


def _floats(values: ArrayLike, size: int) -> np.ndarray:
    return np.broadcast_to(np.nan_to_num(np.asarray(values, float)), size)
