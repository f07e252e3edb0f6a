"""What a step works on: an earlier step's result, or the original's files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.bias import tables
from ravenry.bias.config import LayoutOptions
from ravenry.bias.method.study import Study
from ravenry.bias.originals import read_original
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import open_step, read_in_schema


class StudyRows(NamedTuple):
    table: pa.Table
    study: Study


def read_step(session: Session, run: Run, location: str, job: str) -> StudyRows:
    """The table that `job` wrote. Its record and its warnings pass into `run`, since they bear on this result too."""
    record, summary = open_step(session, location, job, tables.FORMAT)
    table = _table(session, location.rstrip("/"), job, summary["rows"])
    earlier = dict(record["inputs"])
    study = Study.from_json(earlier.pop("study"))
    run.inputs[location] = {"job": job, "started": record["started"], "settings": record["settings"], **earlier}
    run.carry_warnings(record)
    return StudyRows(table, study)


def read_texts(session: Session, run: Run, location: str, job: str, options: LayoutOptions) -> StudyRows:
    """The chosen seeds of a result of `job`, or else of the original's files."""
    if read_run(session, location) is None:
        study = Study.of(options.groups)
        return StudyRows(read_original(session, run, location, study, options), study)
    table, study = read_step(session, run, location, job)
    return StudyRows(of_seeds(table, options.seeds, location), Study.of(options.groups) if options.groups else study)


def of_seeds(table: pa.Table, seeds: Sequence[int], source: str) -> pa.Table:
    present = sorted(table["seed"].unique().drop_null().to_pylist())
    if missing := [seed for seed in seeds if seed not in present]:
        known = ", ".join(map(str, present)) or "none"
        raise InputError(f"Seed {missing[0]} is missing from {source}. Its seeds are: {known}. Change --seeds.")
    return table.filter(pc.is_in(table["seed"], pa.array(seeds, pa.int64()))) if seeds else table


def check_groups(table: pa.Table, study: Study) -> None:
    if others := sorted(set(table["group"].unique().to_pylist()) - set(study.names)):
        raise InputError(f"There are texts about {others[0]!r}, which --groups does not name. Add it.")


def _table(session: Session, folder: str, job: str, rows: int) -> pa.Table:
    table = read_in_schema(session, folder, tables.TABLE_OF[job], tables.SCHEMA_OF[job], ("id", "reasoning"))
    if len(table) != rows:
        raise InputError(
            f"{folder}/tables/{tables.TABLE_OF[job]} has {len(table):,} rows, but {rows:,} were written. "
            f"Run `ravenry {job}` again."
        )
    return table
