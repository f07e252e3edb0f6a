"""Telling whether a step's stored result is still that of its settings and inputs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

import ravenry
from ravenry.audit.plan.step import Step
from ravenry.io.listing import list_inputs
from ravenry.io.passages import split_name
from ravenry.io.walk import INDEX_FILE
from ravenry.runtime.errors import InputError
from ravenry.runtime.results import RUN_FILE, open_store, read_run
from ravenry.runtime.resume import WorkStore, work_key
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX

FORMAT = 1
_LOCATION = re.compile(r"PATH|FILE|DIR|PARSED")


def locations(config: BaseModel) -> Iterator[str]:
    """The inputs that a command's settings name, with any folder that holds a model or a tokenizer."""
    for name, field in type(config).model_fields.items():
        extra: Any = field.json_schema_extra or {}
        metavar, value = extra.get("metavar") or "", getattr(config, name)
        if isinstance(value, str) and value.startswith("hf:") and os.path.exists(os.path.expanduser(value[3:])):
            yield value[3:]
        elif name != "out" and value and _LOCATION.search(metavar):
            items = value if isinstance(value, list) else [value]
            yield from (split_name(item)[1] if "=" in metavar else item for item in items)


def stamp_of(session: Session, location: str) -> Any:
    """What changes when the input does. It must exist. None for a catalog table, whose state is not known."""
    store = open_store(session, location)
    if store.exists(manifest := f"{location.rstrip('/')}/{INDEX_FILE}"):
        return work_key(store.read(manifest).decode())
    if record := read_run(session, location):
        return work_key(record)
    listing = list_inputs(session, [location], "input")
    if any(table.in_catalog for table in listing.tables):
        return None
    return work_key(listing.files, [_last_commit(session, table.name) for table in listing.tables])


def _last_commit(session: Session, table: str) -> str:
    """The latest entry of a Delta table's log. It holds the time, so a table that was made anew differs too."""
    store, log = open_store(session, table), f"{table}/_delta_log"
    name = max((name for name in store.names(log) if re.fullmatch(r"\d+\.json", name)), default=None)
    return work_key(name, name and store.read(f"{log}/{name}").decode(errors="replace"))


class Ledger:
    """Which steps are finished, and for which settings and inputs."""

    def __init__(self, session: Session, out: str) -> None:
        self._session, self._folder = session, f"{out}/{PREFIX}-steps"

    def finished(self, step: Step, records: Mapping[Step, Any]) -> dict[str, Any] | None:
        """The step's `run.json`, if its result is whole and up to date. `records` are those of the steps done."""
        store = open_store(self._session, self._folder)
        with suppress(OSError, ValueError, InputError):
            if None not in step.stamps.values() and store.exists(self._path(step)) and not self._is_outdated(step):
                record = read_run(self._session, step.out)
                if record and json.loads(store.read(self._path(step))) == self._entry(step, records, record):
                    return record if set(record["files"]) <= set(store.names(step.out)) else None
        return None

    def begin(self, step: Step) -> None:
        """Drop the answers that were given under another `refresh_key`. A retry under this one keeps what it gets."""
        if step.refresh_key and self._is_outdated(step):
            store = open_store(self._session, self._folder)
            store.delete(self._path(step))
            WorkStore(self._session, step.out).clear()
            store.replace(self._path(step, "refresh"), step.refresh_key.encode())

    def enter(self, step: Step, records: Mapping[Step, Any]) -> dict[str, Any]:
        """Note that the step has just run, and return its `run.json`. Failed requests leave it unfinished."""
        record = read_run(self._session, step.out)
        assert record is not None, f"{step.name} wrote no {RUN_FILE}"
        if not record["skipped"].get("failed_answers"):
            entry = json.dumps(self._entry(step, records, record)).encode()
            open_store(self._session, self._folder).replace(self._path(step), entry)
        return record

    def _is_outdated(self, step: Step) -> bool:
        if not step.refresh_key:
            return False
        store, mark = open_store(self._session, self._folder), self._path(step, "refresh")
        return not store.exists(mark) or store.read(mark) != step.refresh_key.encode()

    def _path(self, step: Step, suffix: str = "json") -> str:
        return f"{self._folder}/{step.name.replace('/', '-')}.{suffix}"

    @staticmethod
    def _entry(step: Step, records: Mapping[Step, Any], own: Any) -> dict[str, Any]:
        settings = step.config_after(records).model_dump(mode="json")
        earlier = [records[other] for other in (*step.needs, *step.gathered) if other in records]
        return {"format": FORMAT, "key": work_key(ravenry.__version__, settings, step.stamps, earlier, own)}
