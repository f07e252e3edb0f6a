"""The items behind the headline figures, for `ravenry compare`."""

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.syntax.headlines import MEASURES


def read_units(result: StoredResult) -> ModelUnits:
    columns = ["id", "measure", "novel", "total"]
    for model, rows in rows_by_model(result.session, result.folder, "passages", columns, ["passage"]):
        measured = {key: rows[rows.measure == measure] for key, measure in MEASURES.items()}
        yield model, {key: Units.of_passages(own, own.novel, own.total) for key, own in measured.items() if len(own)}
