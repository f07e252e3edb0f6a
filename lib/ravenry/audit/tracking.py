"""Logging an audit to MLflow, as one run of an experiment.

MLflow's own settings, such as `MLFLOW_TRACKING_URI`, say where the store is. Its telemetry is off unless
`MLFLOW_DISABLE_TELEMETRY` is set to `false`. The run is named after the label, and its status is `FINISHED` only if the
audit passed.

| Kind | Names |
|---|---|
| Metrics | `MODEL/FIGURE`, with `.low`, `.high` and `.difference` after it where there are such; and `passed`, 1 or 0 |
| Parameters | The settings as `run.json` has them, which is without secrets; and `resolved.MODEL.source` and `.fingerprint` |
| Tags | `verdict`, `problems`, `corpus_digest` and `result` |
| Artifacts | `report.html`, the steps' reports that it links to, `summary.json` and `run.json` |
"""  # noqa: E501

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ravenry.runtime.errors import InputError, first_line, require
from ravenry.runtime.redaction import redacted

_LONGEST_KEY, _LONGEST_VALUE = 250, 5000


def check_tracking() -> None:
    require("mlflow", "mlflow", "--mlflow")


class TrackedRun:
    """An MLflow run, for the length of a block. It is created at once, so a store that cannot be written stops no work
    half-way. Unless `log_result` has ended it, the block's end marks it as failed.
    """

    def __init__(self, experiment: str, label: str | None, parameters: Mapping[str, Any]) -> None:
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        from mlflow import MlflowClient
        from mlflow.entities import Param

        self._experiment, self._has_ended = experiment, False
        values = [Param(key, str(value)[:_LONGEST_VALUE]) for key, value in _keyed(_flat(parameters)).items()]
        with self._explained():
            self._client = MlflowClient()
            found = self._client.get_experiment_by_name(experiment)
            experiment_id = found.experiment_id if found else self._client.create_experiment(experiment)
            self._id = self._client.create_run(experiment_id, run_name=label).info.run_id
            self._client.log_batch(self._id, params=values, synchronous=True)

    def __enter__(self) -> TrackedRun:
        return self

    def __exit__(self, _kind: Any, error: BaseException | None, _trace: Any) -> None:
        if self._has_ended:
            return
        with suppress(InputError), self._explained():  # the audit's own error is the one to show
            self._client.set_tag(self._id, "verdict", "incomplete")
            self._client.set_terminated(self._id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")

    def log_result(self, summary: Mapping[str, Any], tags: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        """Log the figures and the files, and end the run by the `verdict` among the tags."""
        from mlflow.entities import Metric, RunTag

        passed, now = tags["verdict"] == "passed", int(1000 * time.time())
        figures = _keyed({"passed": float(passed), **dict(_metrics(summary))})
        with self._explained():
            self._client.log_batch(
                self._id,
                metrics=[Metric(key, value, now, 0) for key, value in figures.items()],
                tags=[RunTag(key, redacted(str(value))[:_LONGEST_VALUE]) for key, value in tags.items() if value],
                synchronous=True,
            )
            for name, content in files.items():
                self._client.log_text(self._id, content.decode(), name)
            self._client.set_terminated(self._id, "FINISHED" if passed else "FAILED")
        self._has_ended = True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each store raises the errors of its own driver
            raise InputError(
                f"Cannot log to the MLflow experiment {self._experiment}: {redacted(first_line(error))}. "
                "MLFLOW_TRACKING_URI names the store."
            ) from None


def _metrics(summary: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for model, entry in summary.items():
        for figure, estimate in entry["figures"].items():
            low, high = estimate["interval"] or (None, None)
            difference = entry.get("differences", {}).get(figure, {}).get("difference")
            values = {"": estimate["value"], ".low": low, ".high": high, ".difference": difference}
            yield from ((f"{model}/{figure}{end}", value) for end, value in values.items() if value is not None)


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, Mapping) and value:
            flat |= _flat(value, f"{prefix}{name}.")
        elif value is not None and value != []:
            flat[f"{prefix}{name}"] = value
    return flat


def _keyed(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values under distinct keys that MLflow takes. `gpt2 (top_k=40)` becomes `gpt2 _top_k_40_`."""
    keyed: dict[str, Any] = {}
    for name, value in values.items():
        key = re.sub(r"[^\w ./-]|(?<![^/])[./]|/$", "_", name)[-_LONGEST_KEY + 10 :]
        while key in keyed:
            key += "_"
        keyed[key] = value
    return keyed
