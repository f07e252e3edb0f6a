"""Finding model outputs, and the model, trial and book of each: a folder per trial, and in it a file per book."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ravenry.books.config import MatchOptions
from ravenry.books.reading.output_files import TABLE_FORMATS, Row, read_output_file
from ravenry.books.reading.prompts import Rules, Template, original_rules
from ravenry.books.reading.skipping import skip_listed, skip_other_files
from ravenry.io.config import UTF8
from ravenry.io.listing import list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import file_stem, split_name
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session

QUERY_JOB, OUTPUTS_FOLDER = "books query", "outputs"
_TRIAL_NUMBER = re.compile(r"(^|[-_ .])(run|trial)[-_= ]?\d+$|^t?\d+$", re.IGNORECASE)
_SHARD = re.compile(r"^part-|-\d+-of-\d+$")
_IN_RESULT = re.compile(rf"(.*)/{OUTPUTS_FOLDER}/trial-\d+/[^/]+")


class StoredOutput(NamedTuple):
    """An output as it was read."""

    model: str
    trial: str
    book_id: str
    prompt_id: str
    text: str | None
    final_prompt: str | None = None
    rules: Rules | None = None
    id: str | None = None
    """The user's own."""


class Output(NamedTuple):
    """An output that is ready to match."""

    model: str
    trial: str
    book_id: str
    prompt_id: str
    text: str
    final_prompt: str
    rules: Rules
    id: str | None

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.model, self.trial, self.book_id, self.prompt_id


def read_outputs(session: Session, items: Iterable[str], options: MatchOptions, run: Run) -> list[StoredOutput]:
    """The records under each `[MODEL=]PATH`, in order of file and line."""
    records: list[StoredOutput] = []
    seen: set[tuple[str, str]] = set()
    is_result = cache(lambda folder: read_run(session, folder) is not None)
    for item in items:
        name, location = split_name(item)
        if (query := read_run(session, location)) and query["job"] == QUERY_JOB:
            name, location = name or query["settings"]["model"], f"{location.rstrip('/')}/{OUTPUTS_FOLDER}"
            run.carry_warnings(query)
        for path in _paths(session, item, location, run):
            if (source := (name or _model_of(os.path.dirname(path)), path)) not in seen:
                seen.add(source)
                written_by_query = (inside := _IN_RESULT.fullmatch(path)) and is_result(inside[1])
                encoding = UTF8 if written_by_query else options.encoding_of_passages
                rows = read_output_file(session, path, encoding, options.skip_bad_records, run)
                records += _records(path, rows, name)
    return records


def apply_rules(records: Iterable[StoredOutput], templates: Mapping[str, Template], run: Run) -> list[Output]:
    """One output per prompt, each with a text and rules: those in `templates`, or its own, or the original's."""
    latest: dict[tuple[str, ...], Output] = {}
    repeated, null = [], []
    known = cache(lambda name: templates[name].rules if name in templates else original_rules(name))
    for model, trial, book_id, prompt_id, text, final_prompt, own, id in records:
        rules = known(prompt_id) if own is None or prompt_id in templates else own
        output = Output(model, trial, book_id, prompt_id, text or "", final_prompt or "", rules, id)
        if output.key in latest:
            repeated.append(f"{prompt_id} of {book_id}")
        if text is None:
            null.append(f"{prompt_id} of {book_id}")
        latest[output.key] = output
    skip_listed(run, "duplicate_prompt_ids", repeated, "Prompt ids are repeated", "The last record counts for")
    skip_listed(run, "null_outputs", null, "Records have no output", "They count as empty:")
    return list(latest.values())


def _model_of(trial: str) -> str:
    """The folder's name less a trial number: `llama_run=01` and `llama/trial-01` both belong to `llama`."""
    parent, name = os.path.split(trial)
    return _TRIAL_NUMBER.sub("", name) or os.path.basename(parent) or name


def _paths(session: Session, item: str, location: str, run: Run) -> list[str]:
    """Tables count only where there is no JSON Lines file, since the original writes its CSV files beside those."""
    listing = list_inputs(session, [location], "output folder")
    formats = {file.path: suffixes(file.path)[0] for file in listing.files}
    wanted = ("jsonl",) if "jsonl" in formats.values() else TABLE_FORMATS
    if not (paths := [path for path, format in formats.items() if format in wanted]):
        raise InputError(
            f"{location} holds no outputs. They are files named <book id>.jsonl, or tables such as CSV or Parquet "
            "with the columns book_id, prompt_id and output."
        )
    skip_other_files(run, location, listing, paths)
    run.inputs.setdefault("outputs", {})[item] = listing.fingerprint()
    return paths


def _records(path: str, rows: Sequence[Row], name: str | None) -> Iterator[StoredOutput]:
    """What the rows do not say, the path does. A table that names its books stands for a folder of files."""
    folder, stem = os.path.dirname(path), file_stem(path)
    for column in ("model", "trial", "book_id"):
        if len({bool(getattr(row, column)) for row in rows}) > 1:
            raise InputError(f"{path}: the column {column} is blank in some rows. Fill it in every row.")
    if name and len({row.model for row in rows}) > 1:
        raise InputError(f"{path} holds several models, so it cannot be named {name}.")
    place = f"{folder}/{stem}" if rows and rows[0].book_id and not _SHARD.search(stem) else folder
    for row in rows:
        model, trial = name or row.model or _model_of(place), f"{place}/{row.trial}" if row.trial else place
        yield StoredOutput(
            model, trial, row.book_id or stem, row.prompt_id, row.output, row.final_prompt, row.rules, row.id
        )
