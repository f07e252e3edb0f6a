"""The items behind the headline figures, for `ravenry compare`."""

import pandas as pd

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units

_FIGURES = {"srr": "srr_corrected", "srr_published": "srr", "recovered": "recovered"}


def read_units(result: StoredResult) -> ModelUnits:
    for model, entry in result.summary.items():
        books = pd.DataFrame([{"id": id, **figures} for id, figures in entry["per_book"].items()])
        books = books[books.srr_corrected.notna()]  # or else a book that was not asked about would count as 0
        yield model, {key: Units.of(books[["id", "words"]], books.title, books[name]) for key, name in _FIGURES.items()}
