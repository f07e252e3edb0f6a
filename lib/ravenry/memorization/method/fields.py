"""Dividing a record where the reader has joined texts that the model never saw side by side."""

from dataclasses import replace

import pyarrow.compute as pc

from ravenry.io.blocks import Records
from ravenry.io.row_text import GAP


def in_fields(block: Records) -> Records:
    """The records with a document for each of their fields, or for each run of the turns that were chosen."""
    pieces = pc.split_pattern(block.texts, f"\n{GAP}\n")
    owners = pc.list_parent_indices(pieces).to_numpy()
    if len(owners) == len(block.texts):
        return block
    return replace(
        block,
        texts=pc.list_flatten(pieces),
        rows=block.rows[owners],
        ids=None if block.ids is None else block.ids.take(owners),
        lines=None if block.lines is None else block.lines[owners],
        extras={name: [values[owner] for owner in owners] for name, values in block.extras.items()},
        meta=lambda numbers: [block.meta_of(int(owners[number])) for number in numbers],
    )
