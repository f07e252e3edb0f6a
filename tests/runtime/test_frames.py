"""Tables pass between Arrow and Spark whatever their layout in memory."""

import pyarrow as pa
import pytest

from ravenry.runtime.frames import as_frame, collected

SCHEMA = pa.schema({"id": pa.int64(), "spans": pa.list_(pa.struct({"sources": pa.list_(pa.list_(pa.string()))}))})
SPANS = [None, [], [{"sources": [["a"], []]}], None, [{"sources": None}]]
TABLE = pa.table({"id": range(len(SPANS)), "spans": SPANS}, SCHEMA)
LAYOUTS = {
    "whole": TABLE,
    "sliced": TABLE.slice(2),
    "empty chunks": pa.concat_tables([TABLE.slice(0, 0), TABLE, TABLE.slice(len(TABLE))]),
    "no chunk": pa.Table.from_batches([], SCHEMA),
    "no inner list": TABLE.slice(0, 2),
}


@pytest.mark.parametrize("table", LAYOUTS.values(), ids=LAYOUTS)
def test_there_and_back_twice(spark, table):
    once = collected(as_frame(spark, table))
    for chunk in once["spans"].chunks:
        inner = chunk.values.field("sources")
        assert all(lists.buffers()[1].size >= 4 * (len(lists) + 1) for lists in (inner, inner.values))
    twice = collected(as_frame(spark, once))
    assert twice.sort_by("id").to_pylist() == table.to_pylist() and twice.schema.names == SCHEMA.names
