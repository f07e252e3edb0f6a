"""The items behind the headline figures, for `ravenry compare`."""

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model


def read_units(result: StoredResult) -> ModelUnits:
    """What is compared is one benchmark against two corpora."""
    columns = ["text", "contaminated", "covered", "tokens"]
    for benchmark, rows in rows_by_model(result.session, result.folder, "items", columns, ["item"], "benchmark"):
        rate = Units.of(rows[["text"]], rows.text, rows.contaminated)
        yield benchmark, {"rate": rate, "coverage": Units.of(rows[["text"]], rows.text, rows.covered, rows.tokens)}
