"""Our reader of very large Parquet pages gives what pyarrow gives, and damaged bytes give a clear error."""

import io
import random
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry import InputError
from ravenry.io.parquet_pages import long_values
from tests.io.reader import parquet, texts

OPTIONS = st.fixed_dictionaries(
    {
        "compression": st.sampled_from(["none", "snappy", "gzip", "zstd"]),
        "use_dictionary": st.booleans(),
        "data_page_version": st.sampled_from(["1.0", "2.0"]),
        "data_page_size": st.sampled_from([20, 1 << 20]),
        "dictionary_pagesize_limit": st.sampled_from([30, 1 << 20]),
        "write_batch_size": st.integers(1, 9),
        "write_page_checksum": st.booleans(),
    }
)
VALUES = st.none() | st.sampled_from(["", "a", "é" * 70_000]) | st.text(max_size=30)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(VALUES, min_size=1, max_size=40), OPTIONS)
def test_the_values_are_those_that_pyarrow_reads(column, options):
    file = io.BytesIO(parquet(pa.table({"text": pa.array(column, pa.string())}), **options))
    read = pq.ParquetFile(file)
    expected = read.read()["text"].cast(pa.binary()).to_pylist()
    assert list(long_values(file, read.metadata.row_group(0).column(0), read.schema.column(0))) == expected


@settings(max_examples=400, derandomize=True, deadline=None)
@given(OPTIONS, st.integers(0, 1 << 30))
def test_a_damaged_byte_is_refused_or_changes_only_unchecked_text(options, seed):
    rng = random.Random(seed)
    column = rng.choices(["the mill", "of stone " * 9, "a river"], k=12)
    data = bytearray(parquet(pa.table({"text": column}), **options))
    pages = pq.ParquetFile(io.BytesIO(data)).metadata.row_group(0).column(0).total_compressed_size
    data[4 + rng.randrange(pages)] ^= rng.randrange(1, 256)
    with (
        patch("ravenry.io.arrow_records._LARGE_GROUP_BYTES", 0),
        patch("ravenry.io.parquet_pages._LARGE_PAGE_BYTES", 0),
    ):
        try:
            found = texts("a.parquet", bytes(data))
        except InputError as error:
            assert str(error).startswith("a.parquet")
            return
    assert found == column if options["write_page_checksum"] else len(found) == len(column)
