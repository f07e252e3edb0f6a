"""The items behind the headline figures, for `ravenry compare`."""

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model

_PAIR = ["sentence_good", "sentence_bad"]


def read_units(result: StoredResult) -> ModelUnits:
    """Accuracy is the mean over paradigms."""
    columns = [*_PAIR, "won", "tied"]
    for model, rows in rows_by_model(result.session, result.folder, "pairs", columns, ["paradigm", "pair"]):
        credit = rows.won + rows.tied * (0.5 if result.summary[model]["ties_count_as"] == "half" else 0)
        label = rows.sentence_good + " / " + rows.sentence_bad
        yield model, {"accuracy": Units.of(rows[["paradigm", *_PAIR]], label, credit, part=rows.paradigm)}
