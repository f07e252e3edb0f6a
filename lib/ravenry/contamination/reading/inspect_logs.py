"""Inspect's logs: a ZIP of JSON files named `.eval`, or all of them as one JSON file."""

from __future__ import annotations

import io
import json
import math
import sys
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from ravenry.contamination.reading.fields import Record, strings_in
from ravenry.contamination.reading.item_scores import Log, Score
from ravenry.contamination.reading.record_files import Kept, RecordFile
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.record import Run

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_LATEST_VERSION = 2
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_ATTACHMENT = "attachment://"
_SAMPLE_FIELDS = ("id", "input", "choices", "target", "scores", "attachments")


def is_inspect_log(path: str, data: bytes) -> bool:
    is_json = path.endswith(".json") and all(key in data[:1000] for key in (b'"version"', b'"status"', b'"eval"'))
    return is_json or path.endswith(".eval")


def inspect_log(path: str, name: str, data: bytes, run: Run) -> Log:
    """Its copy is a data set in JSON Lines, as Inspect reads them."""
    try:
        read = _unzipped(data) if path.endswith(".eval") else json.loads(data)
        if read.get("version", 0) > _LATEST_VERSION:
            raise InputError(f"{path} has version {read['version']} of Inspect's format. Upgrade ravenry.")
        samples = sorted(read.get("samples") or (), key=lambda own: (len(str(own["id"])), str(own["id"])))
        docs = {str(sample["id"]): _item(sample) for sample in samples}
        values = [(str(id), scorer, value) for id, scorer, value in _values(read)]
    except InputError:
        raise
    except (zipfile.BadZipFile, ZstdError, zlib.error, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a whole Inspect log ({first_line(error)}). Restore the file.") from None
    if not docs:
        raise InputError(f"{path} holds no samples. Run the evaluation again without --no-log-samples.")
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


def _unzipped(data: bytes) -> dict[str, Any]:
    """A sample that was run again has two members of one name, and the later one counts."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = dict.fromkeys(archive.namelist())
        header, reductions = (
            json.loads(archive.read(name)) if name in names else None for name in ("header.json", "reductions.json")
        )
        samples = (json.loads(archive.read(own)) for own in names if own.startswith("samples/") and own[-1] != "/")
        kept = [{key: sample[key] for key in _SAMPLE_FIELDS if key in sample} for sample in samples]
    return {**(header or {}), "reductions": reductions, "samples": kept}


def _item(sample: Record) -> Record:
    asked, attachments = sample["input"], sample.get("attachments") or {}
    if not isinstance(asked, str):
        asked = [_text_parts(message["content"]) for message in asked if message["role"] == "user"]
    text = "\n".join(attachments.get(own.removeprefix(_ATTACHMENT), own) for own in strings_in(asked))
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
