"""The tables that the steps hand to one another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ravenry.runtime import spill
from ravenry.runtime.config import TableFormat
from ravenry.runtime.frames import spark_schema
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import TABLES_FORMAT, Earlier, find_step, open_step, pieces_in_schema, read_in_schema
from ravenry.runtime.tables import read_table

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame
    from pyspark.sql.types import StructField

FORMAT = 1
MASK = "[MASK]"
_TEXTS = pa.list_(pa.string())


def _strings(names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names.split(), pa.string())


RELATIONS = pa.schema(_strings("relation template label type"))
TRIPLES = pa.schema(
    {
        **_strings("relation subject_id subject object_id object"),
        "aliases": _TEXTS,
        "evidence": pa.string(),
        "position": pa.int64(),
        "id": pa.string(),
    }
)
"""`id` is the user's own, if the triple's row has one."""

_QUESTION = {
    **_strings("id generator relation answer_type question"),
    **dict.fromkeys(("choices", "answers", "aliases"), _TEXTS),
    **_strings("subject_id subject"),
    **dict.fromkeys(("object_ids", "objects"), _TEXTS),
    **_strings("false_object statement"),
    "triple_ids": _TEXTS,
}
QUESTIONS = pa.schema({**_QUESTION, **_strings("relevance irrelevance antifactual antifactual_object")})
"""`answers` is what counts as right; `objects` are the true objects that a question is about, whatever its type."""

REJECTED = pa.schema(_strings("relation subject_id subject object_id object reason text id"))
ANSWERS = pa.schema(
    {
        **_strings("model context"),
        **_QUESTION,
        **_strings("system prompt predicted reasoning status detail"),
        "logprobs": pa.list_(pa.float64()),
        "position": pa.int64(),
    }
)
VERDICTS = pa.schema(
    [
        *(field for field in ANSWERS if field.name not in ("system", "prompt", "reasoning", "status", "detail")),
        *pa.schema({"verdict": pa.string(), "invalid": pa.bool_(), **_strings("rule judge"), "unsettled": pa.bool_()}),
    ]
)
GRADED = pa.schema(
    [*ANSWERS, *(field for field in VERDICTS if field.name not in ANSWERS.names), pa.field("pick", pa.int64())]
)
"""Every answer while it is graded. A failed request has no verdict."""

ADDED_COLUMNS = {
    "triples": ("id",),
    "questions": ("triple_ids",),
    "answers": ("triple_ids", "reasoning"),
    "verdicts": ("triple_ids", "unsettled"),
}
"""By table, what an earlier ravenry did not store under the same `FORMAT`. These are read as null."""


def with_column(table: pa.Table, name: str, values: Sequence[object]) -> pa.Table:
    """The table with other values in one of its columns."""
    field = table.schema.field(name)
    return table.set_column(table.schema.get_field_index(name), field, pa.array(values, field.type))


def with_columns(frame: DataFrame, schema: pa.Schema) -> DataFrame:
    """The schema's columns in its types. One that the frame lacks is null."""
    from pyspark.sql import functions as F

    def typed(field: StructField) -> Column:
        if field.name not in frame.columns:
            return F.lit(None).cast(field.dataType)
        if (field.name, "string") in frame.dtypes and field.dataType.typeName() == "array":
            return F.from_json(field.name, field.dataType.simpleString())
        return F.col(field.name).cast(field.dataType)

    return frame.select(*(typed(field).alias(field.name) for field in spark_schema(schema)))


def write_and_reopen(
    session: Session, draft: Draft, name: str, frame: pa.Table | DataFrame, format: TableFormat
) -> DataFrame:
    """Write a table of the result, and open it, so that later passes do not compute it again."""
    draft.write_table(name, frame)
    return read_table(session.get(), draft.claim(f"tables/{name}"), format)


def write_summary(draft: Draft, results: Mapping[str, Any]) -> None:
    draft.write_summary(results, **{TABLES_FORMAT: FORMAT})


class Stored(NamedTuple):
    """The result folder of an earlier step."""

    session: Session
    folder: str
    record: dict[str, Any]
    results: dict[str, Any]

    @classmethod
    def find(cls, session: Session, folder: str, *jobs: str) -> Stored | None:
        """None if ravenry did not write the folder. The result of another job than `jobs` is refused."""
        earlier = find_step(session, folder, jobs, FORMAT)
        return cls._of(session, folder, earlier) if earlier else None

    @classmethod
    def open(cls, session: Session, folder: str, job: str) -> Stored:
        return cls._of(session, folder, open_step(session, folder, job, FORMAT))

    @classmethod
    def _of(cls, session: Session, folder: str, earlier: Earlier) -> Stored:
        session.delta |= earlier.record["settings"]["format"] == "delta"
        return cls(session, folder.rstrip("/") or folder, earlier.record, earlier.summary["results"])

    def note_in(self, run: Run, warnings: bool = True) -> None:
        """Record this input, and repeat its `warnings` if they bear on the new result too."""
        run.inputs[self.folder] = {name: self.record.get(name) for name in ("job", "started", "seeds")}
        if warnings:
            run.carry_warnings(self.record)

    def frame(self, name: str, schema: pa.Schema) -> DataFrame:
        path, format = f"{self.folder}/tables/{name}", self.record["settings"]["format"]
        return with_columns(read_table(self.session.get(), path, format), schema)

    def pieces(self, name: str, schema: pa.Schema) -> Iterator[pa.Table]:
        """In order of `position`."""
        optional = ADDED_COLUMNS.get(name, ())
        return pieces_in_schema(self.session, self.folder, name, schema, optional, "position", spill.PIECE_ROWS)

    def arrow(self, name: str, schema: pa.Schema) -> pa.Table:
        return read_in_schema(self.session, self.folder, name, schema, ADDED_COLUMNS.get(name, ()))
