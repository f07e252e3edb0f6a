"""What a step works on: an earlier step's result, the original's files, or a user's table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.bias import tables
from ravenry.bias.config import LayoutOptions
from ravenry.bias.method.study import USUAL_GROUPS, Study
from ravenry.bias.originals import read_original
from ravenry.bias.tables import PROMPT_KEY, with_columns
from ravenry.contract.command import Command
from ravenry.contract.result import open_step
from ravenry.io.in_memory import spark_frame
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.frames import collected
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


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


def collect(
    spark: SparkSession | None, given: Any, schema: pa.Schema, required: Sequence[str], *, count_as: str | None = None
) -> pa.Table:
    """The rows in `schema`, sorted. With `count_as`, Spark merges equal rows and counts them in that column."""
    frame = spark_frame(given, "input", spark)
    if missing := [name for name in (*PROMPT_KEY, *required) if name not in frame.columns]:
        raise InputError(f"The DataFrame has no column {missing[0]}. The columns are: {', '.join(frame.columns)}.")
    present = [name for name in schema.names if name in frame.columns and name != count_as]
    chosen = frame.groupBy(present).count().toDF(*present, count_as) if count_as else frame.select(present)
    rows = collected(chosen)
    try:
        table = with_columns(rows, schema)
    except pa.ArrowException as error:
        raise InputError(f"A column of the DataFrame has the wrong type: {first_line(error)}.") from None
    if not len(table):
        raise InputError("The DataFrame has no rows.")
    if lacking := [name for name in PROMPT_KEY if table[name].null_count]:
        raise InputError(f"Every row needs a {lacking[0]}, and some are null.")
    return table.sort_by([(name, "ascending") for name in schema.names])


def study_of(table: pa.Table, groups: Sequence[str]) -> Study:
    """The groups that the user named, or else those of the table."""
    present = set(table["group"].unique().to_pylist())
    return Study.of(groups or [*(name for name in USUAL_GROUPS if name in present), *sorted(present - {*USUAL_GROUPS})])
