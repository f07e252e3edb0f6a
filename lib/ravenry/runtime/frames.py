"""Between Arrow tables on the driver and Spark DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ravenry.runtime.errors import from_executors

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType


class Pieces(NamedTuple):
    """A table that the driver makes and writes a piece at a time, as often as it is asked for."""

    make: Callable[[], Iterator[pa.Table]]
    """It gives at least one piece, and all have one schema."""

    def whole(self) -> pa.Table:
        import pyarrow as pa

        return pa.concat_tables(self.make())


def for_spark(table: pa.Table) -> pa.Table:
    """The same rows, laid out so that `createDataFrame` can take them.

    It refuses columns with no chunk, and slices of lists that hold nulls. Spark before 4.2 also sends empty inner
    lists without their offsets (SPARK-55056), and Arrow crashes on those. A copy has none of these faults.
    """
    import pyarrow as pa

    if not len(table):
        return table.schema.empty_table()
    for number, field in enumerate(table.schema):
        if pa.types.is_nested(field.type):
            chunks = [pa.concat_arrays([chunk]) for chunk in table[number].chunks if len(chunk)]
            table = table.set_column(number, field, pa.chunked_array(chunks, field.type))
    return table


def as_frame(spark: SparkSession, table: pa.Table) -> DataFrame:
    # Spark Connect ignores the schema of a table without rows.
    return spark.createDataFrame(for_spark(table), None if len(table) else spark_schema(table.schema))


def collected(frame: DataFrame) -> pa.Table:
    with from_executors():
        return for_spark(frame.toArrow())


def spark_schema(schema: pa.Schema) -> StructType:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


def quoted(name: str) -> str:
    """A name as Spark takes it literally, dots and all."""
    return f"`{name.replace('`', '``')}`"
