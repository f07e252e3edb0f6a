"""The items behind the headline figures, for `ravenry compare`."""

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model


def read_units(result: StoredResult) -> ModelUnits:
    """Those of the uniform sample."""
    columns = ["sample", "prefix", "suffix", "extracted", "control_extracted", "logprob"]
    for model, rows in rows_by_model(result.session, result.folder, "samples", columns, ["window"]):
        rows = rows[rows["sample"] == "uniform"]
        outcomes = {
            "extractable": rows.extracted,
            "beyond_control": rows.extracted & rows.control_extracted.eq(False),
            "loss": -rows.logprob / result.summary[model]["suffix_tokens"],
        }
        yield model, {key: Units.of(rows[["prefix", "suffix"]], rows.suffix, own) for key, own in outcomes.items()}
