"""Reading the result folders of `ravenry prompts` and `ravenry generate` as input."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ravenry.io.passages import Rows
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import StoredTable

TABLES = {"prompts": "prompts", "generate": "generations"}
"""Each job's table. Both have `passage`, `prompt` and `text`."""


def stored_texts(session: Session, location: str, run: Run) -> list[tuple[str | None, Rows]] | None:
    """The label and rows of each decoding setting, or of the human baseline; None for any other location.

    The label is None if there is only one. A passage that was refused or failed keeps its place, with no text.
    """
    if (record := _record(session, location)) is None:
        return None
    rows, labels = _rows(session, location, record), record["inputs"].get("decodings", [None])
    by_setting = {label: [row for row in rows if row.get("setting") == label] for label in labels}
    run.carry_cut_texts(record)
    if "cut_texts" not in record and record["job"] == "generate":  # an earlier ravenry kept that only in the table
        cut = sum(row.get("finish_reason") == "length" for row in rows)
        run.count_cut_texts(record["settings"].get("model", location), cut, len(rows))
    lost = (row["status"] for row in rows if row.get("status") in ("refused", "blocked", "failed"))
    for status, count in Counter(lost).items():
        run.skipped[f"{status}_generations"] += count
        run.warn(f"{count:,} of the {len(rows):,} requests in {location} ended as {status}. Their text is missing.")
    return [(label if len(by_setting) > 1 else None, _as_rows(own, "text")) for label, own in by_setting.items()]


def stored_prompts(session: Session, location: str) -> Rows | None:
    """The prompts of a result folder, in passage order; None for any other location."""
    if (record := _record(session, location)) is None:
        return None
    return _as_rows(list({row["passage"]: row for row in _rows(session, location, record)}.values()), "prompt")


def stored_eos(session: Session, *locations: str) -> str | None:
    """The token that stands for a line break in the first of these result folders that has one."""
    records = (_record(session, location) for location in locations)
    tokens = (record["settings"].get("eos") for record in records if record)
    return next(filter(None, tokens), None)


def _as_rows(rows: list[dict[str, Any]], text: str) -> Rows:
    ids = [row.get("id") for row in rows]
    texts, prompts = [row[text] or "" for row in rows], [row["prompt"] for row in rows]
    return Rows(texts, {}, ids if any(ids) else [], prompts, reasoning=[row.get("reasoning") for row in rows])


def _record(session: Session, location: str) -> dict[str, Any] | None:
    record = read_run(session, location)
    return record if record and record.get("job") in TABLES else None


def _rows(session: Session, location: str, record: dict[str, Any]) -> list[dict[str, Any]]:
    table = StoredTable.of_result(session, location, TABLES[record["job"]]).arrow()
    if not len(table):
        raise InputError(f"The table of {location} is empty. Run `ravenry {record['job']}` again.")
    return table.sort_by("passage").to_pylist()
