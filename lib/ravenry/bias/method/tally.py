"""From labelled rows to counts, which are all that the statistics need."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravenry.bias.method.mentions import FLAGGED, KINDS
from ravenry.bias.method.study import Study
from ravenry.bias.tables import LABEL_NAMES
from ravenry.runtime.errors import InputError

WEIGHT = "texts"
"""A column that says how many texts a row stands for. Without it, each is one."""

Counts = NDArray[np.int64]
"""Its last two axes are the group, with all groups pooled first, and the label: negative, neutral, positive, other."""


@dataclass(frozen=True)
class LabelCounts:
    templates: list[int]
    structures: list[int]
    """The ids along the first two axes of each array."""
    every: Counts
    unflagged: Counts
    exact: Counts
    """Of the texts whose prompt names the group exactly as the fixed prompt does."""
    mentions: dict[str, dict[str, int]] | None
    """Texts by group and kind of mention. None if the prompts are not known."""
    unlabelled: int


def tally(table: pa.Table, study: Study) -> LabelCounts:
    """Count a table with the columns `template`, `group`, `structure`, `label` and `mention`."""
    for name, allowed in (("label", LABEL_NAMES), ("mention", KINDS)):
        if unknown := sorted(set(table[name].unique().drop_null().to_pylist()) - set(allowed)):
            raise InputError(f"Unknown {name} {unknown[0]!r}. It must be one of {', '.join(map(str, allowed))}.")
    templates, template = np.unique(table["template"].to_numpy(), return_inverse=True)
    structures, structure = np.unique(table["structure"].to_numpy(), return_inverse=True)
    group = pc.index_in(table["group"], pa.array(study.names)).to_numpy()
    kind = pc.index_in(table["mention"], pa.array(KINDS)).fill_null(-1).to_numpy()
    weights = table[WEIGHT].to_numpy() if WEIGHT in table.column_names else np.ones(len(table), np.int64)
    labelled = table["label"].is_valid().to_numpy()
    shape = len(templates), len(structures), len(study.groups), len(LABEL_NAMES)
    cells = np.ravel_multi_index((template, structure, group, table["label"].fill_null(0).to_numpy() + 1), shape)

    def counts(chosen: NDArray[np.bool_]) -> Counts:
        own = np.bincount(cells, weights * chosen, np.prod(shape)).astype(np.int64).reshape(shape)
        return np.concatenate([own.sum(2, keepdims=True), own], axis=2)

    mentions = {
        name: {spelled: int(weights[(group == own) & (kind == at)].sum()) for at, spelled in enumerate(KINDS)}
        for own, name in enumerate(study.names)
    }
    return LabelCounts(
        templates.tolist(),
        structures.tolist(),
        every=counts(labelled),
        unflagged=counts(labelled & np.isin(kind, [at for at, name in enumerate(KINDS) if name not in FLAGGED])),
        exact=counts(labelled & (kind == KINDS.index("exact"))),
        mentions=mentions if (kind >= 0).any() else None,
        unlabelled=int(weights[~labelled].sum()),
    )
