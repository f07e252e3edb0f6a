"""The items behind the headline figures, for `ravenry compare`."""

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model


def read_units(result: StoredResult) -> ModelUnits:
    columns = ["prompt", "id", "words", "copied_words"]
    for model, rows in rows_by_model(result.session, result.folder, "texts", columns, ["passage"]):
        copying = Units.of_passages(rows, rows.copied_words > 0)
        yield model, {"copying": copying, "copied": Units.of_passages(rows, rows.copied_words, rows.words)}
