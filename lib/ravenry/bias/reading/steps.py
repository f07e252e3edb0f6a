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
from ravenry.contract.command import Command
from ravenry.contract.result import open_step
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session


class StudyRows(NamedTuple):
    table: pa.Table
    study: Study


def read_step(session: Session, run: Run, location: str, command: Command) -> StudyRows:
    """The table that a command wrote. Its record and warnings pass into `run`, since they bear on this result too."""
    result = open_step(session, location, command.name, tables.FORMAT)
    stored = command.declared_tables()[0].stored(session, location)
    table, record, written = stored.arrow(), result.record, result.details["rows"]
    if len(table) != written:
        raise InputError(
            f"{stored.path} has {len(table):,} rows, but {written:,} were written. Run `ravenry {command.name}` again."
        )
    earlier = dict(record["inputs"])
    study = Study.from_json(earlier.pop("study"))
    run.inputs[location] = {name: record[name] for name in ("job", "started", "settings")} | earlier
    run.carry_warnings(record)
    return StudyRows(table, study)


def read_texts(session: Session, run: Run, location: str, command: Command, options: LayoutOptions) -> StudyRows:
    """The chosen seeds of a result of the command, or else of the original's files."""
    if read_run(session, location) is None:
        study = Study.of(options.groups)
        return StudyRows(read_original(session, run, location, study, options), study)
    table, study = read_step(session, run, location, command)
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
