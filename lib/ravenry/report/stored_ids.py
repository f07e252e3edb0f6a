"""Stored tables with a column for the user's own row ids, which older results lack."""

import pyarrow as pa

from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table


def read_with_ids(session: Session, folder: str, name: str, schema: pa.Schema) -> pa.Table:
    """`tables/<name>` of a result folder in `schema`. If it has no column `id`, that is null."""
    table = read_stored_table(session, folder, name)
    if "id" not in table.column_names:
        table = table.append_column("id", pa.nulls(len(table), pa.string()))
    if missing := [column for column in schema.names if column not in table.column_names]:
        raise InputError(f"{folder}/tables/{name} has no column {missing[0]}. Run the command that wrote it again.")
    return table.select(schema.names).cast(schema)
