"""Finding model outputs, and the model, trial and book of each: a folder per trial, and in it a file per book.

- Files are named `<book id>.jsonl`, with the fields `prompt_id` and `output`. The folders `llama_run=01` and
  `llama/trial-01` both belong to the model `llama`, and `--outputs NAME=DIR` makes every folder under `DIR` a trial of
  `NAME`.
- Where there is no JSON Lines file, tables with those fields are read. They may also have `book_id`, `trial`, `model`
  and `id`. One with `book_id` stands for a whole folder, so `gpt.csv` is a trial of the model `gpt`. Of records with
  one prompt id, the last counts.
- Any other file of answers is *unfiled*, and is one trial of every book. Each answer is scored under the book with
  which it has most corrected matches, by characters, and under any other from which it has a significant passage that
  no better book holds. `per_prompt` leaves these answers out.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ravenry.books.config import MatchOptions
from ravenry.books.reading.output_files import TABLE_FORMATS, Row, holds_generations, read_output_file
from ravenry.books.reading.prompts import Rules, Template, original_rules
from ravenry.books.reading.sources import skip_listed, skip_other_files
from ravenry.books.tables import NO_BOOK
from ravenry.io.config import UTF8
from ravenry.io.generations import read_texts
from ravenry.io.listing import Listing, list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import file_stem, split_name
from ravenry.io.reasoning import split_logged
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

QUERY_JOB, OUTPUTS_FOLDER = "books query", "outputs"
_TRIAL_NUMBER = re.compile(r"(^|[-_ .])(run|trial)[-_= ]?\d+$|^t?\d+$", re.IGNORECASE)
_SHARD = re.compile(r"^part-|-\d+-of-\d+$")
_IN_RESULT = re.compile(rf"(.*)/{OUTPUTS_FOLDER}/trial-\d+/[^/]+")
_FILED = ("book_id", "prompt_id", "output")
_DEFAULTS = {"model": "outputs", "trial": "1", "final_prompt": "", "id": None}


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
    if_unfiled: tuple[str, str] | None = None
    """Where only its file's name gives the book: its model and its trial, should that name be no book's id."""

    def as_unfiled(self) -> StoredOutput:
        model, trial = self.if_unfiled or (self.model, self.trial)
        return self._replace(model=model, trial=trial, book_id=NO_BOOK)


class BookOutput(NamedTuple):
    """An output that is ready to match."""

    model: str
    trial: str
    book_id: str
    prompt_id: str
    text: str
    final_prompt: str
    rules: Rules
    id: str | None
    unfiled: bool
    """It named no book. Its `book_id` is that of one that it matches, or else `NO_BOOK`."""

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
        elif query and query["job"] == "generate":
            records += _generations(session, item, options, run)
            continue
        listing = list_inputs(session, [location], "output folder")
        if holds_generations(session, location, listing, options):
            records += _generations(session, item, options, run)
            continue
        for path in _paths(item, location, listing, run):
            if (source := (name or _model_of(os.path.dirname(path)), path)) not in seen:
                seen.add(source)
                written_by_query = (inside := _IN_RESULT.fullmatch(path)) and is_result(inside[1])
                encoding = UTF8 if written_by_query else options.encoding_of_passages
                rows = read_output_file(session, path, encoding, options.skip_bad_records, run)
                records += _records(path, rows, name)
    return without_reasoning(records, run)


def without_reasoning(records: Sequence[StoredOutput], run: Run) -> list[StoredOutput]:
    split = split_logged((record.text or "" for record in records), "the outputs", run)
    return [one._replace(text=parts.answer) if one.text else one for one, parts in zip(records, split, strict=True)]


def choose_rules(templates: Mapping[str, Template]) -> Callable[[StoredOutput], Rules]:
    """A record has the rules in `templates`, or else its own, or else the original's."""
    known = cache(lambda name: templates[name].rules if name in templates else original_rules(name))
    return lambda record: (
        known(record.prompt_id) if record.rules is None or record.prompt_id in templates else record.rules
    )


def apply_rules(records: Iterable[StoredOutput], templates: Mapping[str, Template], run: Run) -> list[BookOutput]:
    """One output per prompt and book, each with a text and rules. Unfiled ones that share a prompt id are numbered."""
    latest: dict[tuple[str, ...], BookOutput] = {}
    repeated, null = [], []
    rules_of, uses = choose_rules(templates), Counter[tuple[str, ...]]()
    for record in records:
        model, trial, book_id, prompt_id, text = record[:5]
        uses[record[:4]] += 1
        if book_id == NO_BOOK and uses[record[:4]] > 1:
            prompt_id = f"{prompt_id} #{uses[record[:4]]}"
        texts = text or "", record.final_prompt or ""
        output = BookOutput(model, trial, book_id, prompt_id, *texts, rules_of(record), record.id, book_id == NO_BOOK)
        if output.key in latest:
            repeated.append(f"{prompt_id} of {book_id}")
        if text is None:
            null.append(prompt_id if output.unfiled else f"{prompt_id} of {book_id}")
        latest[output.key] = output
    skip_listed(run, "duplicate_prompt_ids", repeated, "Prompt ids are repeated", "The last record counts for")
    skip_listed(run, "null_outputs", null, "Records have no output", "They count as empty:")
    return list(latest.values())


def _model_of(trial: str) -> str:
    """The folder's name less a trial number: `llama_run=01` and `llama/trial-01` both belong to `llama`."""
    parent, name = os.path.split(trial)
    return _TRIAL_NUMBER.sub("", name) or os.path.basename(parent) or name


def _generations(session: Session, item: str, options: MatchOptions, run: Run) -> Iterator[StoredOutput]:
    """The file is one trial. A row's prompt id is the user's id, or else its number from 0."""
    for texts in read_texts(session, [item], [], options, run):
        for number, (id, prompt, text) in enumerate(zip(texts.ids, texts.prompts, texts.generations, strict=True)):
            yield StoredOutput(texts.name, split_name(item)[1], NO_BOOK, id or str(number), text, prompt, id=id)


def _paths(item: str, location: str, listing: Listing, run: Run) -> list[str]:
    """Tables count only where there is no JSON Lines file, since the original writes its CSV files beside those."""
    formats = {file.path: suffixes(file.path)[0] for file in listing.files}
    wanted = ("jsonl",) if "jsonl" in formats.values() else TABLE_FORMATS
    if not (paths := [path for path, format in formats.items() if format in wanted]):
        raise InputError(
            f"{location} holds no outputs. They are files named <book id>.jsonl, or tables such as CSV or Parquet "
            "with the columns book_id, prompt_id and output. For answers that name no book, add --unfiled."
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
    own_place = folder if _SHARD.search(stem) else f"{folder}/{stem}"
    for row in rows:
        as_table = _model_and_trial(own_place, row, name)
        model, trial = as_table if row.book_id else _model_and_trial(folder, row, name)
        record = StoredOutput(model, trial, row.book_id or stem, row.prompt_id, row.output, row.final_prompt, row.rules)
        yield record._replace(id=row.id, if_unfiled=None if row.book_id else as_table)


def _model_and_trial(place: str, row: Row, name: str | None) -> tuple[str, str]:
    return name or row.model or _model_of(place), f"{place}/{row.trial}" if row.trial else place


def collect_records(frame: DataFrame) -> list[StoredOutput]:
    """The rows in sorted order, so that the result does not depend on the partitioning."""
    required = _FILED if "book_id" in frame.columns else ("output",)
    if missing := [name for name in required if name not in frame.columns]:
        raise InputError(f"The outputs have no column {missing[0]}. The columns are: {', '.join(frame.columns)}.")
    present = [name for name in (*_FILED, *_DEFAULTS) if name in frame.columns]
    rows = collected(frame.select([frame[name].cast("string").alias(name) for name in present])).to_pylist()
    if "book_id" not in present:
        rows = [
            row | {"book_id": NO_BOOK, "prompt_id": row.get("prompt_id") or row.get("id") or "answer"} for row in rows
        ]
    if any(row["book_id"] is None or row["prompt_id"] is None for row in rows):
        raise InputError("Every output needs a book_id and a prompt_id, and some are null.")
    filled = (row | {name: row.get(name) or default for name, default in _DEFAULTS.items()} for row in rows)
    records = [StoredOutput(text=row.pop("output"), **row) for row in filled]
    return sorted(records, key=lambda record: [value or "" for value in record])
