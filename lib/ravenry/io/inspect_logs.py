"""Inspect's logs: a ZIP of JSON files named `.eval`, or all of them as one JSON file."""

from __future__ import annotations

import io
import json
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from ravenry.runtime.errors import InputError, first_line

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEAD_BYTES = 1000
_LATEST_VERSION = 2
_ATTACHMENT = "attachment://"
_ANSWER_FIELDS = ("id", "epoch", "messages", "error")


def is_inspect_log(path: str, data: bytes) -> bool:
    """`data` need only be the file's first `HEAD_BYTES`."""
    is_json = path.endswith(".json") and all(key in data[:HEAD_BYTES] for key in (b'"version"', b'"status"', b'"eval"'))
    return is_json or path.endswith(".eval")


@contextmanager
def reading_log(path: str) -> Iterator[None]:
    """Refuse the log if it turns out not to be built as Inspect builds them."""
    try:
        yield
    except InputError:
        raise
    except (zipfile.BadZipFile, ZstdError, zlib.error, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a whole Inspect log ({first_line(error)}). Restore the file.") from None


def read_log(path: str, data: bytes, fields: Collection[str]) -> dict[str, Any]:
    """The log with these fields of each sample, in order of id. Attachments are put back in their places."""
    log = _unzipped(data, fields) if path.endswith(".eval") else json.loads(data)
    if log.get("version", 0) > _LATEST_VERSION:
        raise InputError(f"{path} has version {log['version']} of Inspect's format. Upgrade ravenry.")
    if not log.get("samples"):
        raise InputError(f"{path} holds no samples. Run the evaluation again without --no-log-samples.")
    samples = [_with_fields(sample, fields) for sample in log["samples"]]
    return log | {
        "samples": sorted(samples, key=lambda own: (len(str(own["id"])), str(own["id"]), own.get("epoch", 0)))
    }


def answer_rows(path: str, data: bytes) -> list[dict[str, Any]]:
    """A row for each sample and epoch. The turns before the model's first, such as worked examples, are its prompt."""
    rows = []
    with reading_log(path):
        log = read_log(path, data, _ANSWER_FIELDS)
        about = {name: (log.get("eval") or {}).get(name) for name in ("model", "task")}
        for sample in log["samples"]:
            turns = sample.get("messages") or []
            replies = [at for at, turn in enumerate(turns) if turn["role"] == "assistant"]
            generated = [at for at in replies if turns[at].get("source") == "generate"]
            unmarked = [at for at in replies[-1:] if turns[at].get("source") != "input" and at == len(turns) - 1]
            first = min(generated or unmarked, default=len(turns))
            row = {"id": sample["id"], "epoch": sample.get("epoch"), "prompt": turns[:first], **about}
            rows.append(row | {"completion": turns[first:] or None, "error": None if turns[first:] else "no reply"})
    return rows


def _unzipped(data: bytes, fields: Collection[str]) -> dict[str, Any]:
    """A sample that was run again has two members of one name, and the later one counts."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = dict.fromkeys(archive.namelist())
        header, reductions = (
            json.loads(archive.read(name)) if name in names else None for name in ("header.json", "reductions.json")
        )
        members = (name for name in names if name.startswith("samples/") and name[-1] != "/")
        samples = [_with_fields(json.loads(archive.read(name)), fields) for name in members]
    return {**(header or {}), "reductions": reductions, "samples": samples}


def _with_fields(sample: dict[str, Any], fields: Collection[str]) -> dict[str, Any]:
    return _resolved({name: sample[name] for name in fields if name in sample}, sample.get("attachments") or {})


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _resolved(item, attachments) for name, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    is_attached = isinstance(value, str) and value.startswith(_ATTACHMENT)
    return attachments.get(value.removeprefix(_ATTACHMENT), value) if is_attached else value
