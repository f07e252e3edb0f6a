"""The items behind the headline figures, for `ravenry compare`."""

import pandas as pd

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units


def read_units(result: StoredResult) -> ModelUnits:
    for model, entry in result.summary.items():
        books = pd.DataFrame([{"id": id, **figures} for id, figures in entry["per_book"].items()])
        yield model, {key: Units.of(books[["id", "words"]], books.title, books[key]) for key in ("srr", "recovered")}
