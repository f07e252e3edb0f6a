"""Model outputs in the original's JSON Lines: a folder per trial, and in it a file per book.

Only the fields named here are read. `raw_output`, a pickle in the original's files, is never decoded.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from ravenry.books.prompts import Rules, Template, explained, original_rules
from ravenry.books.reading.skipping import skip_listed, skip_other_files
from ravenry.books.reading.sources import read_blocks
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.columns import Wanted
from ravenry.io.files import Reading, suffixes
from ravenry.io.listing import list_inputs
from ravenry.io.passages import file_stem, split_name
from ravenry.runtime.errors import InputError, check_format
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session

QUERY_JOB, OUTPUTS_FOLDER, FORMAT = "books query", "outputs", 1
_READING = Reading(Wanted("prompt_id", extras=("output", "final_prompt", "rules", "format")), "jsonl")
_TRIAL_NUMBER = re.compile(r"(^|[-_ .])(run|trial)[-_= ]?\d+$|^t?\d+$", re.IGNORECASE)
_UNFINISHED = ("broken_json_lines", "records_with_invalid_utf8")


class Record(NamedTuple):
    """An output as it was read."""

    model: str
    trial: str
    book_id: str
    prompt_id: str
    text: str | None
    final_prompt: str | None = None
    rules: Rules | None = None


class Output(NamedTuple):
    """An output that is ready to match."""

    model: str
    trial: str
    book_id: str
    prompt_id: str
    text: str
    final_prompt: str
    rules: Rules

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.model, self.trial, self.book_id, self.prompt_id


@dataclass
class _ForgivingLastLine(Faults):
    """Holds back an unreadable line, which is no error if it turns out to be the last."""

    held: list[tuple[str, str, int, str]] = field(default_factory=list)

    def report(self, kind: str, cause: str, where: int | str | None, remedy: str = "") -> None:
        if kind in _UNFINISHED and isinstance(where, int) and "surrogate" not in cause:
            self.held.append((kind, cause, where, remedy))
        else:
            super().report(kind, cause, where, remedy)

    def cut_off(self, last_good_line: int) -> bool:
        """Report the faults that were held back, except for a cut-off last line. Whether there is one."""
        cut = bool(self.held) and self.held[-1][2] > last_good_line
        for fault in self.held[: len(self.held) - cut]:
            super().report(*fault)
        return cut


def read_outputs(session: Session, items: Iterable[str], skip_bad: bool, run: Run) -> list[Record]:
    """The records under each `[MODEL=]PATH`, in order of file and line."""
    records: list[Record] = []
    seen: set[tuple[str, str]] = set()
    for item in items:
        name, location = split_name(item)
        if (query := read_run(session, location)) and query["job"] == QUERY_JOB:
            name, location = name or query["settings"]["model"], f"{location.rstrip('/')}/{OUTPUTS_FOLDER}"
            run.carry_warnings(query)
        listing = list_inputs(session, [location], "output folder")
        paths = [file.path for file in listing.files if suffixes(file.path)[0] == "jsonl"]
        if not paths:
            raise InputError(f"{location} holds no outputs. They are files named <book id>.jsonl.")
        skip_other_files(run, location, listing, paths)
        run.inputs.setdefault("outputs", {})[item] = listing.fingerprint()
        for path in paths:
            model = name or _model_of(os.path.dirname(path))
            if (model, path) not in seen:
                seen.add((model, path))
                records += _read_file(session, path, model, skip_bad, run)
    return records


def settled(records: Iterable[Record], templates: Mapping[str, Template], run: Run) -> list[Output]:
    """One output per prompt, each with a text and rules: those in `templates`, or its own, or the original's."""
    latest: dict[tuple[str, ...], Output] = {}
    repeated, null = [], []
    known = cache(lambda id: templates[id].rules if id in templates else original_rules(id))
    for model, trial, book_id, prompt_id, text, final_prompt, own in records:
        rules = known(prompt_id) if own is None or prompt_id in templates else own
        output = Output(model, trial, book_id, prompt_id, text or "", final_prompt or "", rules)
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


def _read_file(session: Session, path: str, model: str, skip_bad: bool, run: Run) -> list[Record]:
    faults = _ForgivingLastLine(skip_bad)
    rows: list[tuple[Any, ...]] = []
    for block in read_blocks(session, path, _READING, faults):
        assert isinstance(block, Records)
        rows += _rows(block)
    try:
        cut_off = faults.cut_off(rows[-1][0] if rows else -1)
    except BadInput as fault:
        raise fault.explained(path) from None
    if cut_off:
        run.skip(
            {"cut_off_last_lines": 1}, f"The last line of {path} is cut off or broken", "That output was left out."
        )
    run.skip(faults.counts, f"{path} has damaged records", "They were left out.")
    if len(rows) > 1 and all(text is None for _, _, text, *_ in rows):
        raise InputError(f"{path}: no record has text in its field `output`.")
    records, trial, book_id = [], os.path.dirname(path), file_stem(path)
    for line, prompt_id, text, final_prompt, rules, format in rows:
        if rules and format is not None:
            check_format(path, format, FORMAT)
        try:
            records.append(Record(model, trial, book_id, prompt_id, text, final_prompt, rules and _rules(rules)))
        except ValidationError as error:
            raise InputError(f"{path}, line {line + 1}: the rules are invalid. {explained(error)}") from None
    return records


def _rows(block: Records) -> Iterator[tuple[Any, ...]]:
    assert block.lines is not None
    extras = (block.extras[name] for name in _READING.wanted.extras)
    return zip(block.lines.tolist(), block.texts.to_pylist(), *extras, strict=True)


@cache
def _rules(text: str) -> Rules:
    return Rules.model_validate_json(text)
