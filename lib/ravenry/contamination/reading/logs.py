"""Per-sample logs of lm-evaluation-harness, Inspect and lighteval."""

from __future__ import annotations

import json
import math
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ravenry.contamination.reading.fields import Record
from ravenry.contamination.reading.record_files import FileReading, Kept, RecordFile, explaining, read_records
from ravenry.io.blocks import BadInput
from ravenry.runtime.errors import InputError, first_line, require
from ravenry.runtime.record import Run

_NOT_MEANS = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "bypass")
"""The harness logs a number or two for these, but its overall figure is not their mean."""
_HARNESS_FIELDS = ("doc_id", "target")
_GRADES = ("C", "I", "P", "N")
_VERDICT_WORDS = ("yes", "no", "true", "false")


class Score(NamedTuple):
    """An item's score is `total / weight`. The weight is 1, unless the item is scored in several parts."""

    total: float
    weight: float = 1


@dataclass
class Log:
    tool: str
    file: RecordFile
    """Its records are the items, each once."""
    scores: list[dict[str, Score]] = field(default_factory=list)
    """Of each item, by metric."""
    left_out: set[str] = field(default_factory=set)
    """Metrics that are no mean of a number per item."""

    def note(self, item: int, metric: str, score: Score | None) -> None:
        if score is None:
            self.left_out.add(metric)
        elif not math.isnan(score.total):
            self.scores[item][metric] = score


def read_log_or_records(path: str, name: str, data: bytes, reading: FileReading, run: Run) -> Log | RecordFile:
    """A log is known by its fields. Any other file gives its records."""
    if path.endswith(".eval") or (path.endswith(".json") and _is_inspect_json(data)):
        return _inspect_log(path, name, data, run)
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
    log = Log("lm-evaluation-harness", replace(rows, records=docs, lines=lines, write=write), [{} for _ in docs])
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
    log = Log("lighteval", replace(rows, records=docs, write=write), [{} for _ in docs])
    for item, row in enumerate(rows.records):
        for metric, value in (row["metric"] or {}).items():
            log.note(item, metric, _score_of(value))
    return log


def _lighteval_item(doc: Record) -> Record:
    query = (doc.get("query") or "").removeprefix(doc.get("instruction") or "")
    return {"id": doc.get("id") or None, "query": query, "choices": doc.get("choices"), "answer": doc.get("gold_index")}


def _is_inspect_json(data: bytes) -> bool:
    return all(key in data[:1000] for key in (b'"version"', b'"status"', b'"eval"'))


def _inspect_log(path: str, name: str, data: bytes, run: Run) -> Log:
    """Its copy is a data set in JSON Lines, as Inspect reads them."""
    require("inspect_ai", "inspect", f"Reading {path}")
    from inspect_ai.log import read_eval_log

    with tempfile.TemporaryDirectory(prefix="ravenry-log-") as folder:
        (copy := Path(folder, Path(path).name)).write_bytes(data)
        try:
            read = read_eval_log(str(copy), resolve_attachments=True)
        except Exception as error:  # the reader passes on those of ZIP, JSON and pydantic
            raise InputError(f"{path} is not a whole Inspect log ({first_line(error)}). Restore the file.") from None
    if not read.samples:
        raise InputError(f"{path} holds no samples. Run the evaluation again without --no-log-samples.")
    if read.status != "success":
        run.warn(f"The evaluation in {path} did not finish: its status is {read.status}.")
    docs = {sample.id: _inspect_item(sample) for sample in read.samples}

    def write(kept: Kept) -> bytes:
        return "".join(json.dumps(doc) + "\n" for doc in kept if doc is not None).encode()

    file = RecordFile(path, f"{name.rpartition('.')[0]}.jsonl", list(docs.values()), [None] * len(docs), write)
    log, items = Log("Inspect", file, [{} for _ in docs]), {id: item for item, id in enumerate(docs)}
    epochs: dict[tuple[int, str], list[float | None]] = {}
    for id, scorer, value in _inspect_values(read):
        parts = value.items() if isinstance(value, Mapping) else [(None, value)]
        for key, own in parts:
            epochs.setdefault((items[id], f"{scorer},{key}" if key else scorer), []).append(_grade(own))
    for (item, metric), values in epochs.items():
        scored = [value for value in values if value is not None and not math.isnan(value)]
        log.note(item, metric, None if None in values else Score(sum(scored) / len(scored) if scored else math.nan))
    return log


def _inspect_item(sample: Any) -> Record:
    asked = sample.input
    if not isinstance(asked, str):
        asked = "\n".join(message.text for message in asked if message.role == "user")
    return {"id": sample.id, "input": asked, "choices": sample.choices, "target": sample.target}


def _inspect_values(log: Any) -> Iterator[tuple[Any, str, Any]]:
    """Each sample's id, scorer and value: over all epochs where the log has reduced them, and else for each."""
    for reduction in log.reductions or ():
        scorer = reduction.scorer if reduction.reducer in (None, "mean") else f"{reduction.scorer},{reduction.reducer}"
        yield from ((score.sample_id, scorer, score.value) for score in reduction.samples)
    for sample in () if log.reductions else log.samples:
        yield from ((sample.id, scorer, score.value) for scorer, score in (sample.scores or {}).items())


def _grade(value: Any) -> float | None:
    """Inspect's own conversion gives 0 for what it does not know."""
    from inspect_ai.scorer import value_to_float

    if isinstance(value, str) and (value in _GRADES or value.lower() in _VERDICT_WORDS):
        return value_to_float()(value)
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError):
        return None
