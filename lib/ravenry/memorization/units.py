"""The items behind the headline figures, for `ravenry compare`."""

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model


def read_units(result: StoredResult) -> ModelUnits:
    """Those of the uniform samples. An earlier ravenry drew no short documents, and stored no weights."""
    columns = ["sample", "prefix", "suffix", "suffix_ids", "weight", "extracted", "control_extracted", "logprob"]
    for model, rows in rows_by_model(result.session, result.folder, "samples", columns, ["window"]):
        rows = rows[rows["sample"] != "by_count"]
        weights = rows.get("weight", 1)
        outcomes = {
            "extractable": rows.extracted,
            "beyond_control": rows.extracted & rows.control_extracted.eq(False),
            "loss": -rows.logprob / rows.suffix_ids.map(len),
        }
        identity = rows[["prefix", "suffix"]]
        yield model, {key: Units.of(identity, rows.suffix, own * weights, weights) for key, own in outcomes.items()}
