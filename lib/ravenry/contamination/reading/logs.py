"""Per-sample logs of lm-evaluation-harness, Inspect and lighteval."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ravenry.contamination.reading.fields import Record
from ravenry.contamination.reading.inspect_logs import inspect_log, is_inspect_log
from ravenry.contamination.reading.item_scores import Log, Score
from ravenry.contamination.reading.record_files import FileReading, Kept, RecordFile, explaining, read_records
from ravenry.io.blocks import BadInput
from ravenry.runtime.record import Run

_NOT_MEANS = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "bypass")
"""The harness logs a number or two for these, but its overall figure is not their mean."""
_HARNESS_FIELDS = ("doc_id", "target")
_PROMPT_FRAME = re.compile(r"\AQ(?:uestion)?:\s*|\s*\nA(?:nswer)?:\Z")
_LISTED_CHOICE = re.compile(r"\n ?\(?([A-Z])[.)] ")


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

    docs = [_lighteval_item(row["doc"] or {}) for row in rows.records]
    log = Log(replace(rows, records=docs, write=write), [{} for _ in docs])
    for item, row in enumerate(rows.records):
        for metric, value in (row["metric"] or {}).items():
            log.note(item, metric, _score_of(value))
    return log


def _lighteval_item(doc: Record) -> Record:
    """Its query is a prompt. Where the choices are only letters, their text is in that."""
    query = _PROMPT_FRAME.sub("", (doc.get("query") or "").removeprefix(doc.get("instruction") or "").strip())
    choices, (question, *listed) = doc.get("choices") or [], _LISTED_CHOICE.split(query)
    if listed and listed[::2] == [str(own).strip() for own in choices]:
        query, choices = question, listed[1::2]
    return {"id": doc.get("id") or None, "query": query, "choices": choices, "answer": doc.get("gold_index")}
