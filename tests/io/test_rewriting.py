"""A file that is written again differs only by the records that were left out."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import random
from datetime import date, datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

from ravenry.io import files
from ravenry.io.columns import Wanted
from ravenry.io.rewriting import write_keeping
from ravenry.io.rewriting_tables import Unfaithful
from ravenry.io.streams import zstd
from tests.io.documents import response
from tests.io.reader import parquet


def named_gzip(data):
    with gzip.GzipFile("première.jsonl", "wb", 9, written := io.BytesIO(), 1_234_567_890) as file:
        file.write(data)
    return written.getvalue()


COMPRESSIONS = {
    "": (bytes, bytes, 0),
    ".gz": (named_gzip, gzip.decompress, 25),
    ".bz2": (lambda data: bz2.compress(data, 3), bz2.decompress, 4),
    ".xz": (lambda data: lzma.compress(data, check=lzma.CHECK_SHA256), lzma.decompress, 12),
    ".zst": (zstd.compress, zstd.decompress, 4),
}
"""How to compress, how to decompress, and the bytes of the header that must stay."""
ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
]
ODD_COLUMNS = {
    "money": (pa.decimal128(20, 4), lambda n: Decimal(n) / 8),
    "seen": (pa.timestamp("ns", "Europe/Paris"), lambda n: n * 10**15 + 1),
    "ends": (pa.timestamp("us"), lambda n: datetime(9999, 12, 31 - n % 30)),
    "day": (pa.date32(), lambda n: date(1 + n, 1, 1)),
    "took": (pa.duration("ms"), lambda n: n),
    "large": (pa.uint64(), lambda n: 2**64 - 1 - n),
    "loss": (pa.float32(), lambda n: float("inf") if n % 2 else n / 3),
    "label": (pa.dictionary(pa.int8(), pa.string()), lambda n: "abc"[n % 3]),
    "digest": (pa.binary(4), lambda n: bytes([n, 0, 255, n])),
    "vector": (pa.list_(pa.float32(), 2), lambda n: [n, -n]),
    "nested": (pa.struct({"ids": pa.large_list(pa.list_(pa.int16()))}), lambda n: {"ids": [[n], [], None]}),
    "tags": (pa.map_(pa.string(), pa.int32()), lambda n: [("n", n)]),
    "nothing": (pa.null(), lambda n: None),
}


def rewritten(name, data, kept):
    source, copy, reading = io.BytesIO(data), io.BytesIO(), files.Reading(Wanted())
    write_keeping(source, copy, files.probe(name, source, reading), reading, np.array(kept, np.bool_))
    return copy.getvalue()


def odd_table(rng, rows):
    columns = {"text": pa.array([f"Text {number}" for number in range(rows)])}
    for name in rng.sample(sorted(ODD_COLUMNS), 6):
        kind, value = ODD_COLUMNS[name]
        has_nulls = name != "vector"  # Arrow cannot read those from Parquet
        columns[name] = pa.array([None if has_nulls and rng.random() < 0.2 else value(n) for n in range(rows)], kind)
    return pa.table(columns, metadata={"huggingface": '{"info": 1}'})


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "tsv", "txt"])
def test_text_formats_keep_every_other_byte(format, compression):
    compress, decompress, header = COMPRESSIONS[compression]
    for seed, (mark, encoding) in enumerate(ENCODINGS):
        rng = random.Random(f"{format}{compression}{seed}")
        end, kept = rng.choice(["\n", "\r\n"]), [seed % 2, 1, *(rng.random() < 0.6 for _ in range(9))]
        texts = [f"Caf\u00e9 {number} \U0001f426" for number in range(len(kept))]
        records = {
            "jsonl": [f'{{"text":  "{text}", "x": 1.10}}{end}' for text in texts],
            "json": [json.dumps({"text": text, "x": [1]}, indent=3).replace("\n", end) for text in texts],
            "csv": [f'007;"{text}{end}""more"""{end}' for text in texts],
            "tsv": [f"1e3\t{text}{end}" for text in texts],
            "txt": [f"  {text} {end}" for text in texts],
        }[format]
        start = {"json": f" [{end}", "csv": f"A title{end}id;text{end}", "tsv": f"id\ttext{end}"}.get(format, "")
        gap, stop = (f" ,{end}", f"{end}]") if format == "json" else ("", "")
        left = [record for record, stays in zip(records, kept, strict=True) if stays]
        whole, expected = (mark + f"{start}{gap.join(own)}{stop}".encode(encoding) for own in (records, left))
        by_line = [0] * start.count("\n") + [
            flag for own in zip(kept, records, strict=True) for flag in own[:1] * own[1].count("\n")
        ]
        data = compress(whole)
        copy = rewritten(f"a.{format}{compression}", data, kept if format == "json" else by_line)
        assert decompress(copy) == expected and copy[:header] == data[:header]


@pytest.mark.parametrize("seed", range(25))
def test_parquet_keeps_its_types_codecs_and_footer(seed):
    rng = random.Random(seed)
    table, kept = odd_table(rng, 20), [True, *(rng.random() < 0.6 for _ in range(19))]
    options = {"use_compliant_nested_type": rng.random() < 0.5, "store_schema": rng.random() < 0.7}
    paths = [column.path for column in pq.ParquetFile(io.BytesIO(parquet(table, **options))).schema]
    codec_of = {path: rng.choice(["none", "snappy", "zstd", "gzip", "lz4", "brotli"]) for path in paths}
    with pq.ParquetWriter(data := io.BytesIO(), table.schema, compression=codec_of, **options) as writer:
        writer.write_table(table, rng.choice([3, 100]))
        writer.add_key_value_metadata({"licence": "CC-BY-4.0"})
    before, after = pq.ParquetFile(data), pq.ParquetFile(io.BytesIO(rewritten("a.parquet", data.getvalue(), kept)))
    assert after.schema.equals(before.schema) and after.schema_arrow.equals(before.schema_arrow, check_metadata=True)
    assert after.metadata.metadata == before.metadata.metadata
    assert after.read().to_pylist() == [
        row for row, stays in zip(before.read().to_pylist(), kept, strict=True) if stays
    ]
    found, wanted = (
        [own["compression"] for own in file.metadata.row_group(0).to_dict()["columns"]] for file in (after, before)
    )
    assert found == wanted


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
@pytest.mark.parametrize("new, open_", [(pa.ipc.new_file, pa.ipc.open_file), (pa.ipc.new_stream, pa.ipc.open_stream)])
def test_arrow_keeps_its_types_codec_and_metadata(codec, new, open_):
    table = odd_table(random.Random(f"{codec}{new.__name__}"), 20)
    table = table.append_column("long", pa.array(["x" * 5000] * 20))
    kept = [number % 3 > 0 for number in range(20)]
    with new(data := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write_table(table, 7)
    copy = rewritten("a.arrow", data.getvalue(), kept)
    assert open_(copy).read_all().equals(table.filter(kept), check_metadata=True)
    assert (b"x" * 5000 in copy) == (codec is None) and (b"\x28\xb5\x2f\xfd" in copy) == (codec == "zstd")


@pytest.mark.parametrize(
    "unit, times", [("us", [datetime(9999, 12, 31), datetime(1, 1, 1), None]), ("ns", [1, -7, 2**62])]
)
def test_int96_times_stay(unit, times):
    table = pa.table({"text": ["a", "b", "c", "d"], "at": pa.array([None, *times], pa.timestamp(unit))})
    table = table.append_column("all", pa.ListArray.from_arrays(range(5), table["at"].chunk(0)))
    data = parquet(table, use_deprecated_int96_timestamps=True, store_schema=False)
    copy = pq.ParquetFile(io.BytesIO(rewritten("a.parquet", data, [0, 1, 1, 1])), coerce_int96_timestamp_unit=unit)
    assert copy.read().equals(table[1:]) and copy.schema.column(1).physical_type == "INT96"


@pytest.mark.parametrize("index", [pd.RangeIndex(100, 108, 2), pd.RangeIndex(4, name="row"), pd.Index(list("wxyz"))])
def test_rows_keep_their_pandas_labels(index):
    frame = pd.DataFrame({"text": list("abcd")}, index)
    copy = pd.read_parquet(io.BytesIO(rewritten("a.parquet", frame.to_parquet(), [1, 0, 1, 1])))
    pd.testing.assert_frame_equal(copy, frame.iloc[[0, 2, 3]])


def test_a_dictionary_does_not_keep_the_text_that_was_left_out():
    texts = [f"{word} is a text that is much too long to be a label." for word in ("First", "Leaked", "Last")]
    data = parquet(pa.table({"text": pa.array(texts).dictionary_encode()}), compression="none")
    copy = rewritten("a.parquet", data, [1, 0, 1])
    assert b"Leaked" not in copy and pq.read_table(io.BytesIO(copy))["text"].to_pylist() == texts[::2]


def test_another_writers_file_is_copied_or_refused(tmp_path):
    def saved(columns):
        duckdb.sql(f"COPY (SELECT 'a' AS text, {columns} FROM range(3)) TO '{tmp_path}/a.parquet'")
        return (tmp_path / "a.parquet").read_bytes()

    data = saved("range::INT AS n, 1.5::DECIMAL(6, 2) AS price, [now()] AS times, MAP {'k': 1} AS tags")
    assert pq.read_table(io.BytesIO(rewritten("a.parquet", data, [1, 0, 1]))) == pq.read_table(io.BytesIO(data)).take(
        [0, 2]
    )
    with pytest.raises(Unfaithful, match="its column waited"):
        rewritten("a.parquet", saved("INTERVAL 3 DAY AS waited"), [1, 0, 1])


def test_a_compressed_crawl_keeps_a_member_for_each_record():
    pages = [response(f"http://a.example/{number}", b"Words", "text/plain") for number in range(3)]
    copy = rewritten("a.warc.gz", b"".join(map(gzip.compress, pages)), [1, 0, 1])
    addresses = [record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(io.BytesIO(copy))]
    assert addresses == ["http://a.example/0", "http://a.example/2"] and gzip.decompress(copy) == pages[0] + pages[2]
