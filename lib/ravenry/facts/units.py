"""The items behind the headline figures, for `ravenry compare`."""

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model


def read_units(result: StoredResult) -> ModelUnits:
    """F1 is the correct answers over the mean of those asked for and those given. A subject is one unit."""
    columns, order = ["question", "subject_id", "verdict"], ["context", "generator", "id"]
    for model, rows in rows_by_model(result.session, result.folder, "verdicts", columns, order):
        question = rows.question.where(rows.question.fillna("") != "", rows.id)
        identity = rows[["context", "generator"]].assign(question=question)
        counted = (1 + (rows.verdict != "abstain")) / 2
        subjects = rows.subject_id.fillna(question)
        yield model, {"f1": Units.of(identity, question, rows.verdict == "correct", counted, unit=subjects)}
