"""Reading the small side on the driver: prompts, phrases and other lists of texts."""

from __future__ import annotations

import hashlib
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from ravenry.io import files, inspect_logs
from ravenry.io.blocks import Faults, Row
from ravenry.io.columns import ID_NAMES, PROMPT_NAMES, SAMPLED_ROWS, TEXT_NAMES, Columns, Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.io.fields import first_value, value_at
from ravenry.io.in_memory import is_spark_frame, records_of
from ravenry.io.listing import list_inputs
from ravenry.io.names import COMPRESSIONS
from ravenry.io.row_text import RowText, label
from ravenry.io.rows import RowSource, explaining, file_rows, frame_rows, listed_rows
from ravenry.io.spark_tables import open_table
from ravenry.io.whole_files import opened
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import local_path
from ravenry.runtime.session import Session

T = TypeVar("T")
SOURCE_KINDS = "a path, a Spark or pandas DataFrame, or a list of strings or dicts"
GENERATION_NAMES = (
    *("generation", "generated_text", "generated", "completion", "continuation", "output", "response", "prediction"),
    *("predict", "predicted", "pred", "model_output", "model_response", "model_answer"),
    *("generations", "generated_texts", "completions", "outputs", "responses", "predictions", "samples"),
)
ROW_ID_NAMES = (
    *("custom_id", *ID_NAMES, "request_id", "sample_id", "example_id", "question_id", "task_id", "prompt_id"),
    *("uid", "instance_id"),
)
PROMPTS = Wanted(
    text_flag="--prompt-column",
    usual=(PROMPT_NAMES, TEXT_NAMES[:1], TEXT_NAMES[1:]),
    never=GENERATION_NAMES,
    usual_ids=ROW_ID_NAMES,
)
_ORDER = "passage"
_HARNESS_SUMMARY = re.compile(r"results(_\d{4}-\d\d-\d\dT.*)?\.json")
_INSPECT_LOG = re.compile(r".*\.eval|\d{4}-\d\d-\d\dT.*\.json")
_OF_EVAL_SETS = ("logs.json", "eval-set.json", "listing.json")


@dataclass
class Rows:
    """Texts in order."""

    texts: list[str] = field(default_factory=list)
    extras: dict[str, list[str | None]] = field(default_factory=dict)
    """Those of the wanted extra columns that the input has."""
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


class Parsed(NamedTuple):
    """What was made of a row."""

    value: Any
    place: str
    """The row's number, after its file's name if there are several files."""


Parser = Callable[[RowSource, Faults], Iterable[tuple[Row, T]]]
"""Gives each row of a source that it keeps, with what it makes of that row."""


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


def location_of(source: Any) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read_rows(
    session: Session,
    source: Any,
    what: str,
    wanted: Wanted,
    format: str | None = None,
    format_flag: str = "--passage-format",
    encoding: Encoding = UTF8,
) -> Rows:
    """A text per line or record of any kind of source. Nothing is skipped, since rows may pair up by number."""

    def parse(rows: RowSource, faults: Faults) -> Iterator[tuple[Row, tuple[Any, ...]]]:
        row_text = RowText(wanted, columns_of(rows, wanted), faults)
        for row in rows.rows:
            for record in row_text.records([row]):
                yield row, (record.text, record.id, *(label(value_at(row.values, name)) for name in wanted.extras))

    reading = files.Reading(wanted, format, format_flag, passages=True, encoding=encoding)
    parsed, counts = parse_source(session, source, what, reading, parse)
    texts, ids, *extras = ([own.value[at] for own in parsed] for at in range(2 + len(wanted.extras)))
    filled = {name: values for name, values in zip(wanted.extras, extras, strict=True) if any(values)}
    return Rows(texts, filled, ids if any(ids) else [], counts=counts)


def columns_of(source: RowSource, wanted: Wanted, rows: list[Row] | None = None) -> Columns | None:
    """The wanted columns, from a source's header or else from these `rows` or its first ones, which it keeps."""
    if source.is_delimited:
        return wanted.choose(source.columns) if source.columns else None
    return wanted.choose_among(row.values for row in rows or first_rows(source))


def first_rows(source: RowSource) -> list[Row]:
    """The first few rows, which the source still gives afterwards."""
    first = list(islice(source.rows, SAMPLED_ROWS))
    source.rows = chain(first, source.rows)
    return first


def parse_source(
    session: Session, source: Any, what: str, reading: files.Reading, parse: Parser[Any]
) -> tuple[list[Parsed], Counter[str]]:
    """What `parse` makes of the rows of a location, a DataFrame or rows in memory, and the counts of the reading.

    Rows come in the order of a `passage` column if there is one. Otherwise files keep their order, and a table is
    sorted by its id.
    """
    faults = Faults()
    parsed: list[Parsed] = []
    keys: list[str | None] = []

    def add(rows: RowSource, prefix: str = "") -> None:
        for row, value in parse(_in_order(rows) if rows.format == "table" else rows, faults):
            parsed.append(Parsed(value, f"{prefix}{row.number}"))
            keys.append(label(value_at(row.values, _ORDER)))

    location = location_of(source)
    if location is None:
        name = f"The {what}"
        with explaining(name):
            add(
                frame_rows(source, name) if is_spark_frame(source) else listed_rows(_listed(source, what), name, faults)
            )
    else:
        _add_location(session, location, what, reading, faults, add)
    if keys and all(key and key.strip().isdecimal() for key in keys):
        numbers = [int(key or 0) for key in keys]
        parsed = [parsed[at] for at in sorted(range(len(parsed)), key=numbers.__getitem__)]
    return parsed, faults.counts


def _listed(source: Any, what: str) -> Iterable[Any]:
    records = records_of(source)
    if records is None and not (isinstance(source, list | tuple) and all(isinstance(text, str) for text in source)):
        raise InputError(f"The {what} must be {SOURCE_KINDS}.")
    return source if records is None else records


def _add_location(
    session: Session, location: str, what: str, reading: files.Reading, faults: Faults, add: Callable[..., None]
) -> None:
    listing = list_inputs(session, [location], what)
    if listing.tables:
        if listing.files or len(listing.tables) > 1:
            raise InputError(f"The {what} {location} holds more than one table. Name one of them.")
        with explaining(location):
            add(frame_rows(open_table(session.get(), listing.tables[0]), location))
    paths = log_files([file.path for file in listing.files])
    for path in paths:
        with opened(session, path) as file, explaining(path, reading):
            if inspect_logs.is_inspect_log(path, file.read(inspect_logs.HEAD_BYTES)):
                file.seek(0)
                rows = listed_rows(inspect_logs.answer_rows(path, file.read()), path, faults)
            else:
                rows = file_rows(path, file, reading, faults)
            add(rows, f"{os.path.basename(path)}:" if len(paths) > 1 else "")
    notes = len(listing.notes) + len(listing.files) - len(paths)
    faults.counts += Counter(notes_and_metadata=notes, ignored_paths=len(listing.ignored))


def log_files(paths: list[str]) -> list[str]:
    """The files without the summaries that lm-evaluation-harness, lighteval and Inspect write beside their logs."""
    names = [path.rpartition("/")[2] for path in paths]
    has_samples = any(name.startswith(("samples_", "details_")) for name in names)
    has_logs = any(_INSPECT_LOG.fullmatch(name) for name in names)
    return [
        path
        for path, name in zip(paths, names, strict=True)
        if not (has_samples and _HARNESS_SUMMARY.fullmatch(name)) and not (has_logs and name in _OF_EVAL_SETS)
    ]


def _in_order(source: RowSource) -> RowSource:
    """A table's rows by their `passage` or their id, with numbers by value. Without either, as they come."""

    def key(row: Row) -> tuple[float, str, str]:
        name = label(first_value(row.values, (_ORDER, *ID_NAMES))) or ""
        is_number = name.strip().removeprefix("-").isdecimal()
        return int(name) if is_number else -math.inf, name, label(row.values) or "" if name else ""

    rows = sorted(source.rows, key=key)
    source.rows = (row._replace(number=number) for number, row in enumerate(rows))
    return source
