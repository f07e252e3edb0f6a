"""Per-sample logs of lm-evaluation-harness, Inspect and lighteval."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from ravenry.contamination.reading.fields import Record
from ravenry.contamination.reading.inspect_logs import inspect_log
from ravenry.contamination.reading.item_scores import Log, Score
from ravenry.contamination.reading.record_files import FileReading, Kept, RecordFile, read_records
from ravenry.io.blocks import BadInput
from ravenry.io.inspect_logs import is_inspect_log
from ravenry.io.rows import explaining
from ravenry.runtime.record import Run

_NOT_MEANS = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "bypass")
"""The harness logs a number or two for these, but its overall figure is not their mean."""
_HARNESS_FIELDS = ("doc_id", "target")
_PROMPT_FRAME = re.compile(r"\AQ(?:uestion)?:\s*|\s*\nA(?:nswer)?:\Z")
_LISTED_CHOICE = re.compile(r"\n ?\(?([A-Z])[.):] ")
_INSTRUCTION = re.compile(r"\A(Answer|Solve) the following [^\n]*\n\s*")


def read_log_or_records(path: str, name: str, data: bytes, reading: FileReading, run: Run) -> Log | RecordFile:
    """A log is known by its fields. Any other file gives its records."""
    if is_inspect_log(path, data):
        return inspect_log(path, name, data, run)
    file = read_records(path, name, data, reading)
    first = file.records[0] if file.records and isinstance(file.records[0], Mapping) else {}
    if not isinstance(first.get("doc"), Mapping):
        return file
    with explaining(path):
        if "doc_id" in first:
            return _harness_log(file)
        return _lighteval_log(file) if "metric" in first and "query" in first["doc"] else file


def _score_of(value: Any) -> Score | None:
    """A list of verdicts, as for each instruction of an IFEval item, is pooled over all items."""
    if value is None:
        return Score(math.nan)
    if isinstance(value, int | float):
        return None if math.isinf(value) else Score(float(value))
    is_verdicts = isinstance(value, list) and all(isinstance(own, bool) for own in value)
    return Score(sum(value), len(value)) if is_verdicts else None


def _harness_log(rows: RecordFile) -> Log:
    """It has a row for each document and filter."""
    firsts: dict[Any, int] = {}
    for number, (row, line) in enumerate(zip(rows.records, rows.lines, strict=True)):
        if not (isinstance(row, Mapping) and isinstance(row.get("doc"), Mapping) and "doc_id" in row):
            raise BadInput("the row has no `doc` and `doc_id`", line and line - 1, "Restore the log.")
        if rows.records[firsts.setdefault(str(row["doc_id"]), number)]["doc"] != row["doc"]:
            cause = f"two different items have the doc_id {row['doc_id']}"
            raise BadInput(cause, line and line - 1, "Give each task's log as a file of its own.")
    items = {doc_id: item for item, doc_id in enumerate(sorted(firsts, key=lambda own: (len(own), own)))}

    def write(kept: Kept) -> bytes:
        return rows.write([None if kept[items[str(row["doc_id"])]] is None else row for row in rows.records])

    docs, lines = [rows.records[firsts[key]]["doc"] for key in items], [rows.lines[firsts[key]] for key in items]
    log = Log(replace(rows, records=docs, lines=lines, write=write), [{} for _ in docs])
    for row, line in zip(rows.records, rows.lines, strict=True):
        item = items[str(row["doc_id"])]
        numbers = [name for name, value in row.items() if isinstance(value, int | float)]
        for name in row.get("metrics") or [name for name in numbers if name not in _HARNESS_FIELDS]:
            metric = f"{name},{row.get('filter', 'none')}"
            if metric in log.scores[item]:
                cause = f"doc_id {row['doc_id']} has a second score for {metric}"
                raise BadInput(cause, line and line - 1, "Give the log of one run.")
            log.note(item, metric, None if name in _NOT_MEANS else _score_of(row.get(name)))
    return log


def _lighteval_log(rows: RecordFile) -> Log:
    def write(kept: Kept) -> bytes:
        return rows.write([None if own is None else row for own, row in zip(kept, rows.records, strict=True)])

    docs = [_lighteval_item(row["doc"] or {}, rows.name) for row in rows.records]
    log = Log(replace(rows, records=docs, write=write), [{} for _ in docs])
    for item, row in enumerate(rows.records):
        for metric, value in (row["metric"] or {}).items():
            log.note(item, metric, _score_of(value))
    return log


def _lighteval_item(doc: Record, file_name: str) -> Record:
    """Its query is a prompt. Where the choices are only letters, their text is in that."""
    query, given = doc.get("query") or "", doc.get("choices") or []
    choices = list(given)  # MMLU-Pro's are one string of letters
    if "winogra" in f"{doc.get('task_name')} {file_name}".lower() and len(choices) == 2 and "_" not in query:
        query, choices = _with_blank(query, choices)
    else:
        # MMLU-Pro and GPQA give the whole query as their instruction.
        asked = query.removeprefix(doc.get("instruction") or "").strip() or _INSTRUCTION.sub("", query.strip())
        query, choices = _without_listed_choices(_PROMPT_FRAME.sub("", asked), choices)
    return {"id": doc.get("id") or None, "query": query, "choices": choices, "answer": doc.get("gold_index")}


def _without_listed_choices(query: str, choices: list[Any]) -> tuple[str, list[Any]]:
    """The question, and the choices' texts from the last list in it. There may be more letters than choices."""
    letters = [str(own).strip() for own in choices]
    starts = [found.start() for found in _LISTED_CHOICE.finditer(query) if [found[1]] == letters[:1]]
    for start in reversed(starts):
        _, *listed = _LISTED_CHOICE.split(query[start:])
        if len(listed) > 2 and listed[::2] == letters[: len(listed) // 2]:
            return query[:start].strip(), [text.strip() for text in listed[1::2]]
    return query, choices


def _with_blank(start: str, endings: list[str]) -> tuple[str, list[str]]:
    """WinoGrande's sentence and options. The log has the start of the sentence, and each option with all the rest."""
    words = [ending.split() for ending in endings]
    backwards = zip(*(own[:0:-1] for own in words), strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], backwards)))
    rest = " ".join(words[0][len(words[0]) - shared :])
    return f"{start}_ {rest}".strip(), [" ".join(own[: len(own) - shared]) for own in words]
