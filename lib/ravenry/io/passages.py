"""Reading the small side on the driver: prompts, generations and other lists of texts."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ravenry.io import files
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.columns import ID_NAMES, PROMPT_NAMES, TEXT_NAMES, Wanted, plain
from ravenry.io.config import UTF8, Encoding
from ravenry.io.json_records import listed_records
from ravenry.io.listing import list_inputs
from ravenry.io.names import COMPRESSIONS
from ravenry.io.row_text import UNANSWERED
from ravenry.io.spark_tables import TableText, leaf, open_table
from ravenry.io.whole_files import opened
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected
from ravenry.runtime.paths import local_path
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_GENERATION_NAMES = ("generation", "generations", "generated_text", "completion", "continuation", "output", "response")
ROW_ID_NAMES = (*ID_NAMES, "custom_id", "request_id", "sample_id", "example_id", "question_id", "task_id", "prompt_id")
_ORDER = "passage"

GENERATIONS = Wanted(
    text_flag="--generation-column",
    usual=(_GENERATION_NAMES, TEXT_NAMES[:1], TEXT_NAMES[1:]),
    never=PROMPT_NAMES,
    usual_ids=ROW_ID_NAMES,
    chat="answers",
)
PROMPTS = Wanted(
    text_flag="--prompt-column",
    usual=(PROMPT_NAMES, TEXT_NAMES[:1], TEXT_NAMES[1:]),
    never=_GENERATION_NAMES,
    usual_ids=ROW_ID_NAMES,
)


@dataclass
class Rows:
    """Texts in order, with whichever of the wanted extra columns the input has."""

    texts: list[str] = field(default_factory=list)
    extras: dict[str, list[str | None]] = field(default_factory=dict)
    ids: list[str | None] = field(default_factory=list)
    """The user's own. Empty if the input has none."""
    prompts: list[str | None] = field(default_factory=list)
    """What came before each answer. Empty if the input does not say."""
    counts: Counter[str] = field(default_factory=Counter)
    """What was mended or passed over."""
    reasoning: list[str | None] = field(default_factory=list)
    """What came apart from each answer as its reasoning. Empty if there is none."""

    def fingerprint(self) -> dict[str, Any]:
        """The number of rows and a digest of their texts, which does not depend on the file's format."""
        digest = hashlib.sha256()
        for text in self.texts:
            data = text.encode(errors="surrogatepass")
            digest.update(len(data).to_bytes(8, "little") + data)
        return {"rows": len(self.texts), "sha256": digest.hexdigest()}


def split_name(item: str) -> tuple[str | None, str]:
    """`NAME=FILE` or `FILE`. A path that exists is never split, whatever it holds."""
    name, _, location = item.partition("=")
    if not name or not location or ":/" in name or os.path.exists(local_path(item)):
        return None, item
    # A slash may belong to a model's name, as in org/model=FILE, or to a path with a folder such as day=1.
    if (
        "/" in name
        and os.path.isdir(local_path(os.path.dirname(name) or "/"))
        and not os.path.exists(local_path(location))
    ):
        return None, item
    return name, location


def file_stem(location: str) -> str:
    """A file's name without its format and compression suffixes."""
    stem, suffix = os.path.splitext(os.path.basename(location.rstrip("/")))
    return os.path.splitext(stem)[0] if suffix.lower() in COMPRESSIONS else stem


def read_rows(
    session: Session,
    location: str,
    what: str,
    wanted: Wanted,
    format: str | None = None,
    format_flag: str = "--passage-format",
    encoding: Encoding = UTF8,
) -> Rows:
    """A row per line or record of a file, folder, glob or table. Nothing is skipped, since rows pair up by number.

    Rows come in the order of a `passage` column if there is one; otherwise in order of file and position.
    """
    listing = list_inputs(session, [location], what)
    if listing.tables:
        if listing.files or len(listing.tables) > 1:
            raise InputError(f"The {what} {location} holds more than one table. Name one of them.")
        return collect_rows(open_table(session.get(), listing.tables[0]), location, wanted)
    wanted = replace(wanted, extras=(*wanted.extras, _ORDER))
    reading = files.Reading(wanted, format, format_flag, line_documents=True, passages=True, encoding=encoding)
    faults = Faults()
    blocks: list[tuple[str, Records]] = []
    for file in listing.files:
        source = f"{os.path.basename(file.path)}:" if len(listing.files) > 1 else ""
        with opened(session, file.path) as stream:
            blocks += [(source, b) for b in files.read(file.path, stream, reading, faults) if isinstance(b, Records)]
    faults.counts += Counter(notes_and_metadata=len(listing.notes), ignored_paths=len(listing.ignored))
    return _rows(blocks, faults)


def collect_rows(frame: DataFrame, name: str, wanted: Wanted) -> Rows:
    """The rows of a DataFrame: in the order of its `passage` column, or else of its id column, or else as they come."""
    text = TableText.choose(frame, name, replace(wanted, extras=(*wanted.extras, _ORDER)))
    *extras, order = text.columns.extras
    id = text.columns.id
    if key := order or (id if id and plain(id) in ID_NAMES else None):
        number = leaf(frame, key).cast("string").try_cast("long")  # or else "10" would come before "2"
        frame = frame.orderBy(number, leaf(frame, key), text.selected(frame)[-1])
    labels = {extra: column for extra, column in zip((*wanted.extras, ""), (*extras, id), strict=True) if column}
    selected = [*(leaf(frame, column).cast("string") for column in labels.values()), *text.selected(frame)]
    table = collected(frame.select(*(column.alias(f"column_{number}") for number, column in enumerate(selected))))
    arrays = [column.combine_chunks() for column in table.columns]
    more, faults = dict(zip(labels, arrays, strict=False)), Faults()
    blocks = text.records(arrays[len(labels) :], more.pop("", None), np.arange(len(table)), more, faults)
    return _rows_or_refusal(blocks, name, faults)


def listed_rows(values: Sequence[Any], name: str, wanted: Wanted) -> Rows:
    """The rows of a list of strings or dicts."""
    faults = Faults()
    return _rows_or_refusal(
        listed_records(values, replace(wanted, extras=(*wanted.extras, _ORDER)), faults), name, faults
    )


def _rows_or_refusal(blocks: Iterable[Records], name: str, faults: Faults) -> Rows:
    try:
        return _rows([("", block) for block in blocks], faults)
    except BadInput as fault:
        raise fault.explained(name, offer_skip=False) from None


def _rows(blocks: Sequence[tuple[str, Records]], faults: Faults) -> Rows:
    """Each block comes with the words that tell its file from the others."""

    def joined(columns: Iterable[Sequence[Any] | None]) -> list[Any]:
        own = zip(columns, blocks, strict=True)
        return [value for values, (_, block) in own for value in values or [None] * len(block.texts)]

    texts = joined(block.texts.to_pylist() for _, block in blocks)
    ids = joined(None if block.ids is None else block.ids.to_pylist() for _, block in blocks)
    records = [f"{source}{row}" for source, block in blocks for row in block.rows.tolist()]
    if len(set(records)) < len(records) or faults.counts[UNANSWERED]:  # a passage's number is no longer its row's
        ids = [id or record for id, record in zip(ids, records, strict=True)]
    names = dict.fromkeys(name for _, block in blocks for name in block.extras)
    extras = {name: joined(block.extras.get(name) for _, block in blocks) for name in names}
    keys, order = extras.pop(_ORDER, []), list(range(len(texts)))
    if keys and all(key and key.strip().isdecimal() for key in keys):
        order.sort(key=lambda row: int(keys[row]))

    def in_order(values: list[Any]) -> list[Any]:
        return [values[row] for row in order] if values.count(None) < len(values) else []

    extras = {name: ordered for name, values in extras.items() if (ordered := in_order(values))}
    prompts = joined(block.prompts for _, block in blocks)
    reasoning = joined(block.reasoning for _, block in blocks)
    return Rows(in_order(texts), extras, in_order(ids), in_order(prompts), faults.counts, in_order(reasoning))
