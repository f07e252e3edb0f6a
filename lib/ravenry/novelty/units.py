"""The items behind the headline figures, for `ravenry compare`."""

import numpy as np

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model

_N = 4


def read_units(result: StoredResult) -> ModelUnits:
    """A token's score is the length of the shortest novel n-gram that ends there."""
    columns = ["prompt", "id", "prompt_length", "training"]
    for model, rows in rows_by_model(result.session, result.folder, "passages", columns, ["passage"]):
        if rows.training.notna().all():
            scores = [own[prompt + _N - 1 :] for own, prompt in zip(rows.training, rows.prompt_length, strict=True)]
            novel = [np.count_nonzero(own <= _N) for own in scores]
            yield model, {"novel_4grams": Units.of_passages(rows, novel, list(map(len, scores)))}
