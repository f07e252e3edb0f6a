"""What a result's page opens with: its headline figures, warnings, tables and steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ravenry import audit, registry
from ravenry.contract.headlines import Estimate, Headline, read_estimate
from ravenry.contract.tables import Row
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.folder import Folder
from ravenry.runtime.errors import InputError

_MOST_PLAIN_FIGURES = 8


def describe_results(catalog: Catalog) -> Iterator[Row]:
    """One that can no longer be read has only its `name` and the `error`."""
    for name in catalog.names:
        try:
            yield describe_result(catalog.folder(name))
        except (InputError, OSError) as error:
            yield {"name": name, "error": str(error)}


def describe_result(folder: Folder) -> Row:
    entries = folder.summary
    return {
        "name": folder.name,
        "command": folder.record.get("job"),
        "started": folder.record.get("started"),
        "path": str(folder.path),
        "run": folder.run,
        "findings": folder.findings,
        "models": list(entries),
        "figures": [_describe_figure(*figure) for figure in _figures(folder, entries)],
        "problems": folder.details.get("problems", []),
        "warnings": [*folder.record.get("warnings", ()), *_warnings_of_steps(folder)],
        "report": f"files/{folder.name}/report.html" if (folder.path / "report.html").exists() else None,
        "tables": [
            {"name": own.name, "title": own.title, "about": own.about, "rows": _size(folder, own.name)}
            | {"is_reviewed": own.review is not None}
            for own in folder.tables.values()
        ],
        "steps": [
            {key: step.get(key) for key in ("step", "command", "model", "status", "reason")}
            | {"result": name if (name := folder.step_name(step["step"])) in folder.steps else None}
            for step in (folder.details.get("steps", ()) if folder.command is audit.COMMAND else ())
        ],
    }


def _warnings_of_steps(folder: Folder) -> Iterator[str]:
    """Each once, under the first step that gave it. Later steps repeat it."""
    steps: dict[str, str] = {}
    for name, step in folder.steps.items():
        for warning in step.record.get("warnings", ()):
            steps.setdefault(warning, name.removeprefix(folder.step_name("")))
    return (f"{step}: {warning}" for warning, step in steps.items())


def _figures(folder: Folder, entries: Mapping[str, Any]) -> Iterator[tuple[str, Headline, list[Estimate | None]]]:
    """Each figure that some model has: its key, how it is shown, and its value for each model."""
    if folder.command is audit.COMMAND:
        headlines = {key: _of_joint_audit(key, own) for key, own in registry.headlines().items()}
    elif folder.command and folder.command.headlines:
        headlines = {key: own for key, own in folder.command.headlines.items() if not own.traced}
    else:
        headlines = _plain_numbers(entries)
    for key, headline in headlines.items():
        figures = [_read(headline, entry) for entry in entries.values()]
        if any(figures):
            yield key, headline, figures


def _of_joint_audit(key: str, headline: Headline) -> Headline:
    title = f"{registry.audit_of(key).capitalize()}: {headline.title}"
    return headline._replace(title=title, read=read_estimate("figures", key))


def _plain_numbers(entries: Mapping[str, Any]) -> dict[str, Headline]:
    """For a command that declares no headlines: the first numbers of its summary."""

    def headline(key: str, value: float) -> Headline:
        title, digits = key.replace("_", " ").capitalize(), 0 if isinstance(value, int) else 3
        return Headline(title, lambda entry: Estimate(entry[key]), digits=digits)

    first: Any = next(iter(entries.values()), {})
    numbers = [item for item in (first.items() if isinstance(first, dict) else ()) if type(item[1]) in (int, float)]
    return {key: headline(key, value) for key, value in numbers[:_MOST_PLAIN_FIGURES]}


def _read(headline: Headline, entry: Any) -> Estimate | None:
    with suppress(LookupError, TypeError):  # an earlier version, or a run with other settings, did not measure it
        figure = headline.read(entry)
        return None if figure.value is None else figure
    return None


def _describe_figure(key: str, headline: Headline, figures: list[Estimate | None]) -> Row:
    def with_text(figure: Estimate) -> Row:
        interval = figure.interval and figure.interval_text(headline.text)
        return figure.as_entry(text=headline.text(figure.value), interval_text=interval)

    values = [figure and with_text(figure) for figure in figures]
    return {"key": key, "title": headline.title, "meaning": headline.meaning, "values": values}


def _size(folder: Folder, table: str) -> int | None:
    """None for a table that cannot be read. Opening it says why."""
    with suppress(InputError, OSError):
        return folder.stored(table).size()
    return None
