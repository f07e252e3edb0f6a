"""Between Arrow tables on the driver and Spark DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from ravenry.runtime.errors import from_executors, on_executor

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import Column, DataFrame, SparkSession
    from pyspark.sql.types import StructField, StructType

_ROW_BITS = 33
"""Spark's increasing ids have the row in their partition in these low bits, and the partition above them."""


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


def mapped(frame: DataFrame, change: Callable[[pa.Table], pa.Table], schema: pa.Schema) -> DataFrame:
    """What `change` makes of the frame's rows on executors, some at a time."""
    return frame.mapInArrow(partial(_change_batches, change), spark_schema(schema))


def _change_batches(
    change: Callable[[pa.Table], pa.Table], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    with on_executor():
        for batch in batches:
            yield from for_spark(change(pa.table(batch))).to_batches()


def pieces_of(frame: DataFrame) -> Iterator[pa.Table]:
    """The frame's rows in order, some at a time. The driver holds one partition, compressed."""
    import pyarrow as pa

    with from_executors():
        for (data,) in mapped(frame, _packed_row, pa.schema({"packed": pa.binary()})).toLocalIterator():
            yield unpacked(data)


def packed(table: pa.Table) -> bytes:
    """The table as compressed bytes."""
    import pyarrow as pa

    stream, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(stream, table.schema, options=options) as writer:
        writer.write_table(for_spark(table))
    return stream.getvalue().to_pybytes()


def unpacked(data: bytes) -> pa.Table:
    import pyarrow as pa

    return pa.ipc.open_stream(data).read_all()


def _packed_row(table: pa.Table) -> pa.Table:
    import pyarrow as pa

    return pa.table({"packed": [packed(table)]})


def numbered(frame: DataFrame, order: Sequence[str], column: str) -> DataFrame:
    """The rows sorted, nulls last, with their numbers from 0 in `column`. They are kept on the executors."""
    from pyspark.sql import functions as F

    ordered = frame.orderBy(*map(F.asc_nulls_last, order)).withColumn(column, F.monotonically_increasing_id())
    partition = F.shiftright(column, _ROW_BITS).cast("int")
    with from_executors():
        ordered = ordered.localCheckpoint()
        sizes: dict[int, int] = {row[0]: row[1] for row in ordered.groupBy(partition).count().collect()}
    firsts = accumulate((sizes.get(number, 0) for number in range(max(sizes, default=0))), initial=0)
    return ordered.withColumn(column, F.get(F.lit(list(firsts)), partition) + F.col(column) % (1 << _ROW_BITS))


def in_schema(frame: DataFrame, schema: pa.Schema) -> DataFrame:
    """The schema's columns in its types. One that the frame lacks is null."""
    from pyspark.sql import functions as F

    def typed(field: StructField) -> Column:
        if field.name not in frame.columns:
            return F.lit(None).cast(field.dataType)
        if (field.name, "string") in frame.dtypes and field.dataType.typeName() == "array":
            return F.from_json(field.name, field.dataType.simpleString())
        return F.col(field.name).cast(field.dataType)

    return frame.select(*(typed(field).alias(field.name) for field in spark_schema(schema)))


def spark_schema(schema: pa.Schema) -> StructType:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


def quoted(name: str) -> str:
    """A name as Spark takes it literally, dots and all."""
    return f"`{name.replace('`', '``')}`"
