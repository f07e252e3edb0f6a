"""Reading the results of `facts questions`."""

from collections.abc import Sequence

from ravenry.facts.reading.graph import QUESTIONS_JOB
from ravenry.facts.tables import Stored
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


def open_questions(session: Session, folders: Sequence[str], run: Run) -> list[Stored]:
    """Two results may not be of one graph and one generator, since their questions would share ids."""
    seen: dict[tuple[str, str], Stored] = {}
    for folder in folders:
        stored = Stored.open(session, folder, QUESTIONS_JOB)
        ((graph, summary),) = stored.results.items()
        if (earlier := seen.setdefault((graph, summary["generator"]), stored)) is not stored:
            both = f"{earlier.folder} and {folder} both hold the {summary['generator']} questions of {graph}"
            raise InputError(f"{both}. Give one of them.")
        stored.note_in(run)
    return list(seen.values())
