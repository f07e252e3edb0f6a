"""Between Arrow tables on the driver and Spark DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.runtime.errors import from_executors

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType


def for_spark(table: pa.Table) -> pa.Table:
    """An empty table may have columns with no chunk at all, which `createDataFrame` cannot take."""
    return table if len(table) else table.schema.empty_table()


def as_frame(spark: SparkSession, table: pa.Table) -> DataFrame:
    return spark.createDataFrame(for_spark(table))


def collected(frame: DataFrame) -> pa.Table:
    with from_executors():
        return for_spark(frame.toArrow())


def spark_schema(schema: pa.Schema) -> StructType:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


def quoted(name: str) -> str:
    """A name as Spark takes it literally, dots and all."""
    return f"`{name.replace('`', '``')}`"
