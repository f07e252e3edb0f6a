"""Result folders: built aside and swapped in, so that a result appears whole or not at all."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ravenry.runtime import swap
from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError, check_format, first_line
from ravenry.runtime.filesystems.access import file_system, is_on_hub
from ravenry.runtime.frames import Pieces
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.record import FORMAT, Run
from ravenry.runtime.session import Session
from ravenry.runtime.tables import check_delta, write_table

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

SUMMARY_FORMAT = 1
"""A result's figures: `format` in `summary.json`."""
RUN_FILE = "run.json"
TABLES_FORMAT = "tables_format"
"""The key of `summary.json` that holds the version of the tables which one step hands to the next."""
CLEAN_CORPUS = "corpus"
"""People train on this entry of a result, so it stays until a run writes another."""
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


def read_run(session: Session, folder: str) -> dict[str, Any] | None:
    """The `run.json` of a folder that ravenry wrote, or None for any other location."""
    store, path = file_system(session, folder), f"{folder.rstrip('/')}/{RUN_FILE}"
    try:
        record = json.loads(store.cat_file(path)) if store.exists(path) else None
    except (OSError, ValueError):
        return None
    if not isinstance(record, dict) or record.get("tool") != "ravenry":
        return None
    check_format(folder, record.get("format"), FORMAT)
    return record


def read_summary(session: Session, folder: str) -> dict[str, Any]:
    """All of a result folder's `summary.json`."""
    path = f"{folder.rstrip('/')}/summary.json"
    try:
        summary = json.loads(file_system(session, path).cat_file(path))
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None
    check_format(path, summary.get("format"), SUMMARY_FORMAT)
    return summary


def damaged(path: str, error: Exception) -> InputError:
    return InputError(f"Cannot read {path}: {first_line(error)}. Run the command that wrote it again.")


def check_writable(out: str) -> None:
    if is_on_hub(out):
        raise InputError(f"ravenry only reads from the hub, so it cannot write {out}. Choose a folder or a bucket.")
    if not is_remote(out):
        swap.check_writable(os.path.realpath(local_path(out)))


def to_json(value: Any) -> str:
    """Strict JSON: a NaN is a bug, and raises."""
    return json.dumps(value, indent=1, allow_nan=False) + "\n"


def summary_json(results: Mapping[str, Any], **more: Any) -> str:
    """The text of `summary.json`, with one entry of `results` per model or input."""
    return to_json({"format": SUMMARY_FORMAT, "results": results, **more})


def is_unused(names: Iterable[str]) -> bool:
    """Whether a folder with these entries holds nothing of the user's and no result."""
    return all(name in _LITTER or name.startswith(swap.PREFIX) for name in names)


class Draft:
    """A result that is being written."""

    def __init__(self, session: Session, location: str, format: TableFormat) -> None:
        self._session, self._location, self.format = session, location, format
        self.entries: set[str] = set()

    def write_text(self, name: str, text: str | Iterable[str]) -> None:
        """Write a UTF-8 file. `name` is relative to the folder."""
        path, pieces = self.claim(name), [text] if isinstance(text, str) else text
        if is_remote(path):
            file_system(self._session, path).pipe_file(path, "".join(pieces).encode(errors="backslashreplace"))
            return
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.writelines(pieces)

    def write_bytes(self, name: str, data: bytes) -> None:
        path = self.claim(name)
        file_system(self._session, path).pipe_file(path, data)

    def write_table(self, name: str, table: pa.Table | Pieces | DataFrame) -> None:
        """Write `tables/<name>/`."""
        write_table(self._session, table, self.claim(f"tables/{name}"), self.format)

    def claim(self, name: str) -> str:
        """Make `name` part of the result, and return the path at which to write it."""
        self.entries.add(name.split("/")[0])
        return f"{self._location}/{name}"


class ResultFolder:
    """Where a job's result goes. Making one checks that the folder may be written.

    A new result replaces the entries that the earlier one listed in its `run.json`. Other entries, such as a
    user's notes or stored work to resume from, stay. Entries named `.ravenry*` do not make a folder foreign.
    """

    def __init__(
        self, session: Session, out: str, job: str, format: TableFormat = "parquet", inputs: Iterable[str] = ()
    ) -> None:
        check_writable(out)
        self._session, self._job, self.format = session, job, format
        session.delta |= format == "delta"
        self.location = out.rstrip("/") if is_remote(out) else os.path.realpath(local_path(out))
        if format == "delta" and session.provided:
            check_delta(session.get())
        replaced = [os.path.join(self.location, entry, "") for entry in self._earlier_entries()]
        for path in inputs:
            if not is_remote(path) and os.path.join(os.path.realpath(local_path(path)), "").startswith(tuple(replaced)):
                raise InputError(f"The new result would replace its own input, {path}. Choose another --out.")

    @contextmanager
    def writing(self, run: Run | Mapping[str, Any]) -> Iterator[Draft]:
        """Collect the new result. If the block ends well, it takes the earlier one's place with its `run.json`."""
        name = f"{swap.DRAFT_PREFIX}{uuid.uuid4().hex[:12]}"
        store = file_system(self._session, self.location)
        staged = (
            swap.remote(store, self.location, name) if is_remote(self.location) else swap.local(self.location, name)
        )
        with staged as (location, publish):
            draft = Draft(self._session, location, self.format)
            yield draft
            record = run.as_json() if isinstance(run, Run) else run
            earlier = self._earlier_entries()
            staying = earlier & {CLEAN_CORPUS} - draft.entries
            draft.write_text(RUN_FILE, to_json({**record, "files": sorted({*draft.entries, *staying, RUN_FILE})}))
            if clash := sorted(draft.entries & set(store.names(self.location)) - earlier):
                raise InputError(f"{self.location} holds {clash[0]}, which ravenry did not write. Move it away.")
            publish(earlier - staying)

    def _earlier_entries(self) -> set[str]:
        names = file_system(self._session, self.location).names(self.location)
        if is_unused(names):
            return set()
        record = read_run(self._session, self.location)
        if record is None:
            raise InputError(
                f"{self.location} is not empty and is not a ravenry result, so it will not be replaced. "
                "Choose a new or empty folder for --out."
            )
        if record.get("job") != self._job:
            raise InputError(
                f"{self.location} holds the result of `ravenry {record.get('job')}`. Choose another --out."
            )
        return set(record.get("files", ())) & set(names)
