"""The items and the scores in Inspect's logs."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from ravenry.contamination.reading.fields import Record, strings_in
from ravenry.contamination.reading.item_scores import Log, Score
from ravenry.contamination.reading.record_files import Kept, RecordFile
from ravenry.io.inspect_logs import read_log, reading_log
from ravenry.runtime.record import Run

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SAMPLE_FIELDS = ("id", "input", "choices", "target", "scores")


def inspect_log(path: str, name: str, data: bytes, run: Run) -> Log:
    """Its copy is a data set in JSON Lines, as Inspect reads them."""
    with reading_log(path):
        read = read_log(path, data, _SAMPLE_FIELDS)
        docs = {str(sample["id"]): _item(sample) for sample in read["samples"]}
        values = [(str(id), scorer, value) for id, scorer, value in _values(read)]
    if read.get("status") != "success":
        run.warn(f"The evaluation in {path} did not finish.")

    def write(kept: Kept) -> bytes:
        return "".join(json.dumps(doc) + "\n" for doc in kept if doc is not None).encode()

    file = RecordFile(path, f"{name.rpartition('.')[0]}.jsonl", list(docs.values()), [None] * len(docs), write)
    log, items = Log(file, [{} for _ in docs]), {id: item for item, id in enumerate(docs)}
    epochs: dict[tuple[int, str], list[float | None]] = {}
    for id, scorer, value in values:
        for key, own in value.items() if isinstance(value, Mapping) else [(None, value)]:
            epochs.setdefault((items[id], f"{scorer},{key}" if key else scorer), []).append(_grade(own))
    for (item, metric), grades in epochs.items():
        scored = [grade for grade in grades if grade is not None and not math.isnan(grade)]
        log.note(item, metric, None if None in grades else Score(sum(scored) / len(scored) if scored else math.nan))
    return log


def _item(sample: Record) -> Record:
    """What the user says after the last of the assistant's turns, since those answer worked examples."""
    asked = sample["input"]
    if not isinstance(asked, str):
        users = [at for at, message in enumerate(asked) if message["role"] == "user"]
        examples = [at for at, message in enumerate(asked) if message["role"] == "assistant" and at < max(users)]
        asked = [_text_parts(asked[at]["content"]) for at in users if at > max(examples, default=-1)]
    text = "\n".join(strings_in(asked))
    return {"id": sample["id"], "input": text, "choices": sample.get("choices"), "target": sample["target"]}


def _text_parts(content: Any) -> list[str]:
    return [content] if isinstance(content, str) else [part["text"] for part in content if part["type"] == "text"]


def _values(log: Record) -> Iterator[tuple[Any, str, Any]]:
    """Each sample's id, scorer and value: over all epochs where the log has reduced them, and else for each."""
    for reduction in log.get("reductions") or ():
        scorer, reducer = reduction["scorer"], reduction.get("reducer") or "mean"
        name = scorer if reducer == "mean" else f"{scorer},{reducer}"
        yield from ((score["sample_id"], name, score["value"]) for score in reduction["samples"])
    for sample in () if log.get("reductions") else log.get("samples") or ():
        yield from ((sample["id"], scorer, score["value"]) for scorer, score in (sample.get("scores") or {}).items())


def _grade(value: Any) -> float | None:
    """NaN for a missing score, and None for what is no score."""
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError):
        return None
