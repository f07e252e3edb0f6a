"""What outlives a run of the audit: its label's report, its rows in the history, and its MLflow run."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from ravenry import registry
from ravenry.audit.planning import EVIDENCE
from ravenry.audit.thresholds import Check
from ravenry.contract.tables import Row
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session

_PLAIN_LABEL = re.compile(r"\w[\w.+-]{0,99}", re.ASCII)
_KEPT_LINK = re.compile(rb'<a href="[^"]*" data-kept>([^<]*)</a>')


def resolved_models(identities: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, str | None]]:
    """The `source` and `fingerprint` of each model. A link such as `latest` is followed to tonight's checkpoint."""
    resolved = {}
    for name, identity in identities.items():
        source, served = identity["name"], identity.get("served")
        if source.startswith("hf:") and os.path.isabs(source.removeprefix("hf:")):
            source = f"hf:{os.path.realpath(source.removeprefix('hf:'))}"
        resolved[name] = {"source": source, "fingerprint": identity.get("fingerprint") or (served and work_key(served))}
    return resolved


def kept_folder(label: str) -> str:
    """Where a label's report is kept, within the result. A label that is no plain name gets a digest, to stay apart."""
    if _PLAIN_LABEL.fullmatch(label):
        return f"reports/{label}"
    words = re.sub(r"[^A-Za-z0-9]+", "-", label).strip("-")[:60]
    return f"reports/{words or 'label'}-{work_key(label)[:8]}"


def report_files(session: Session, out: str, steps: Sequence[Row]) -> dict[str, bytes]:
    """The report that was just written, the steps' reports that it links to, and its summary, by their names."""
    names = ["report.html", "summary.json", *(step["report"] for step in steps if step["report"])]
    store = file_system(session, out)
    files = {name: store.cat_file(f"{out}/{name}") for name in names}
    # The links to other labels' reports lead from the result's folder, so a copy has only their names.
    return files | {"report.html": _KEPT_LINK.sub(rb"\1", files["report.html"])}


def keep_report(session: Session, out: str, label: str, files: Mapping[str, bytes]) -> None:
    store = file_system(session, out)
    for name, content in files.items():
        store.pipe_file(f"{out}/{kept_folder(label)}/{name}", content)


def history_rows(
    figures: Sequence[Row],
    checks: Sequence[Check],
    records: Mapping[tuple[str, str], Any],
    models: Mapping[str, Row],
    of_run: Row,
) -> list[Row]:
    """A row per figure that was measured or bounded. `records` has the `run.json` behind each model and audit."""
    rows = {(row["model"], row["figure"]): row | {"passed": None} for row in figures}
    for check in checks:
        row = rows.setdefault((check.model, check.figure), {"model": check.model, "figure": check.figure})
        row["passed"] = check.passed and row.get("passed") is not False
    time = datetime.now(timezone.utc)
    for (model, figure), row in rows.items():
        step = EVIDENCE if registry.headlines()[figure].traced else registry.audit_of(figure)
        record, resolved = records.get((model, step)), models.get(model.partition(" (")[0], {})
        measurement = (record["started"], record["timings"]) if record else time.isoformat()
        key = work_key(of_run["label"], model, figure, measurement, row["passed"], of_run["verdict"])
        row |= {**of_run, **resolved, "time": time, "key": key}
    return list(rows.values())
