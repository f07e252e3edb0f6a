"""Reading one file's bytes, and making such bytes."""

import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.io import files
from ravenry.io.blocks import Faults
from ravenry.io.columns import Wanted


def read(name, data, skipped=None, wanted=None, **options):
    data = data if isinstance(data, bytes) else data.encode()
    reading = files.Reading(wanted or Wanted(), **{"line_documents": True, "skip_bad": skipped is not None} | options)
    faults = Faults() if skipped is None else Faults(True, skipped)
    return list(files.read(name, io.BytesIO(data), reading, faults))


def texts(*arguments, **options):
    return [text for block in read(*arguments, **options) for text in block.texts.to_pylist()]


def ids(*arguments, **options):
    return [id for block in read(*arguments, **options) for id in block.ids.to_pylist()]


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(table, **options):
    out = io.BytesIO()
    pq.write_table(table, out, **options)
    return out.getvalue()


def arrow(table, writer=pa.ipc.new_stream):
    out = io.BytesIO()
    with writer(out, table.schema) as stream:
        stream.write_table(table, max_chunksize=2)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def remote(path):
    """The same file, reached through Hadoop as a bucket would be."""
    return f"viewfs://remote/files{path}"
