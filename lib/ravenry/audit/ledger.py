"""Telling whether a step's stored result is still that of its settings and inputs.

A step that reads a catalog table always runs, since a table's state is not known. A step that runs again does not ask a
local model for stored answers again. An audited model behind an API is asked afresh, except that an audit which failed
or was killed keeps its finished steps for three days. API models that only word questions or judge answers are not.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any

from ravenry.contract.step import Step
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.results import RUN_FILE, read_run
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX
from ravenry.version import __version__

FORMAT = 1
"""The note of a finished step: its key `format`. With another version, the step runs again."""
_TIME_TO_FINISH = timedelta(days=3)
"""For so long, an audit that failed or was killed is finished with the API steps that it had done."""


class Ledger:
    """Which steps are finished, and for which settings and inputs."""

    def __init__(self, session: Session, out: str) -> None:
        self._session, self._folder = session, f"{out}/{PREFIX}-steps"

    def finished(self, step: Step, records: Mapping[Step, Any]) -> dict[str, Any] | None:
        """The step's `run.json`, if its result is whole and up to date. `records` are those of the steps done."""
        store = file_system(self._session, self._folder)
        with suppress(OSError, ValueError, InputError):
            if None not in step.stamps.values() and store.exists(self._path(step)) and not self._is_outdated(step):
                record = read_run(self._session, step.out)
                if record and step.expires and self._is_spent(step, record):
                    return None
                if record and json.loads(store.cat_file(self._path(step))) == self._entry(step, records, record):
                    return record if set(record["files"]) <= set(store.names(step.out)) else None
        return None

    def begin(self, step: Step) -> None:
        """Drop the answers that were given under another `refresh_key`. A retry under this one keeps what it gets."""
        if step.refresh_key and self._is_outdated(step):
            store = file_system(self._session, self._folder)
            store.rm(self._path(step))
            AnswerStore(self._session, step.out).clear()
            store.pipe_file(self._path(step, "refresh"), step.refresh_key.encode())

    def enter(self, step: Step, records: Mapping[Step, Any]) -> dict[str, Any]:
        """Note that the step has just run, and return its `run.json`. Failed requests leave it unfinished."""
        record = read_run(self._session, step.out)
        assert record is not None, f"{step.name} wrote no {RUN_FILE}"
        if not record["skipped"].get("failed_answers"):
            entry = json.dumps(self._entry(step, records, record)).encode()
            store = file_system(self._session, self._folder)
            store.pipe_file(self._path(step), entry)
            store.rm(self._path(step, "spent"))
        return record

    def close(self, steps: Iterable[Step]) -> None:
        """Note that the audit is complete, so that the next one asks the APIs afresh."""
        for step in steps:
            if step.asks_api:
                file_system(self._session, self._folder).pipe_file(self._path(step, "spent"), b"")

    def _is_spent(self, step: Step, record: Mapping[str, Any]) -> bool:
        ended = datetime.fromisoformat(record["started"]) + timedelta(seconds=record["timings"]["total"])
        is_old = datetime.now(timezone.utc) - ended > _TIME_TO_FINISH
        return is_old or file_system(self._session, self._folder).exists(self._path(step, "spent"))

    def _is_outdated(self, step: Step) -> bool:
        if not step.refresh_key:
            return False
        store, mark = file_system(self._session, self._folder), self._path(step, "refresh")
        return not store.exists(mark) or store.cat_file(mark) != step.refresh_key.encode()

    def _path(self, step: Step, suffix: str = "json") -> str:
        return f"{self._folder}/{step.name.replace('/', '-')}.{suffix}"

    @staticmethod
    def _entry(step: Step, records: Mapping[Step, Any], own: Any) -> dict[str, Any]:
        settings = step.config_after(records).model_dump(mode="json", exclude={"reuse_answers"})
        earlier = [records[other] for other in (*step.needs, *step.gathered) if other in records]
        return {"format": FORMAT, "key": work_key(__version__, settings, step.stamps, earlier, own)}
