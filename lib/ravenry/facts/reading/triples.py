"""Triples in Spark: from any table, and each of them once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.facts.config import GraphOptions
from ravenry.facts.reading.layouts import table_fields
from ravenry.facts.reading.placeholders import Placeholders
from ravenry.facts.tables import TRIPLES
from ravenry.io.blocks import BadInput
from ravenry.runtime.errors import InputError, from_executors
from ravenry.runtime.frames import quoted
from ravenry.runtime.record import Run

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame


def table_rows(frame: DataFrame, name: str, options: GraphOptions, run: Run) -> DataFrame:
    """A table of subject, relation and object as `TRIPLES`. Its rows have no order, unless it has a `position`."""
    from pyspark.sql import functions as F

    try:
        columns = {own: frame[quoted(column)] for own, column in table_fields(options).among(frame.columns).items()}
    except BadInput as fault:
        raise fault.explained(name) from None

    def tidy(value: Column) -> Column:
        return F.nullif(F.trim(F.regexp_replace(value.cast("string"), r"(?U)\s+", " ")), F.lit(""))

    def text(own: str) -> Column:
        return tidy(columns.get(own, F.lit(None)))

    def given_id(side: str) -> Column:
        """Our own table of triples repeats the label where the user gave no id."""
        return F.nullif(text(f"{side}_id"), text(side)) if is_ours else text(f"{side}_id")

    is_ours = ("position", "bigint") in frame.dtypes
    aliases = columns.get("aliases", F.lit(None))
    if not frame.select(aliases).dtypes[0][1].startswith("array"):
        cell = aliases.cast("string")
        aliases = F.coalesce(F.from_json(cell, "array<string>"), F.split(cell, "[;|]"))
    rows = frame.select(
        text("relation"),
        given_id("subject"),
        text("subject"),
        given_id("object"),
        text("object"),
        F.coalesce(F.array_compact(F.transform(aliases, tidy)), F.array().cast("array<string>")),
        text("evidence"),
        (frame["position"] if is_ours else F.lit(0)).cast("long"),
        text("id"),
    ).toDF(*TRIPLES.schema.names)
    whole = F.col("relation").isNotNull() & F.col("subject").isNotNull() & F.col("object").isNotNull()
    with from_executors():
        if bad := rows.where(~whole).count():
            if not options.skip_bad_records:
                (example,) = rows.where(~whole).select("subject", "relation", "object").head(1)
                raise InputError(
                    f"{name}: {bad:,} of its rows lack a subject, a relation or an object, such as {tuple(example)}. "
                    "--skip-bad-records skips and counts them."
                )
            run.skip({"bad_rows": bad}, f"Rows of {name} lack a subject, a relation or an object", "They were skipped.")
    rows, placeholders = rows.where(whole), Placeholders()
    if not options.keep_placeholders:
        rows = placeholders.left_out_of(rows)
        placeholders.report(name, run)
    return rows.withColumns({f"{side}_id": F.coalesce(f"{side}_id", side) for side in ("subject", "object")})


def distinct_triples(rows: DataFrame) -> DataFrame:
    """Repeats merge: they keep all their aliases, and the first label, evidence and id. A subject gets one label."""
    from pyspark.sql import Window
    from pyspark.sql import functions as F

    def first_given(name: str) -> Column:
        return F.min(F.when(F.col(name).isNotNull(), F.struct("position", name)))[name].alias(name)

    first = F.struct("position", "object", "subject")
    subject = Window.partitionBy("relation", "subject_id")
    merged = (
        rows.repartition("relation", "subject_id")
        .groupBy("relation", "subject_id", "object_id")
        .agg(
            F.min(first).alias("first"),
            F.array_sort(F.array_distinct(F.flatten(F.collect_list("aliases")))).alias("aliases"),
            *map(first_given, ("evidence", "id")),
        )
    )
    named = merged.select(
        "*", "first.position", "first.object", F.min("first").over(subject)["subject"].alias("subject")
    )
    return named.select(*TRIPLES.schema.names)
