"""The models of stored results, each with the items behind its headline figures.

Two items are the same, and the independent unit is, as follows:

- `novelty`, `trace`: by prompt; without prompts, by id; without either, by row. The unit is a text.
- `syntax`: by id, or else by row. The unit is a text.
- `books`: by book, which is the unit.
- `facts`: by question, generator and context. The unit is a subject.
- `grammar`: by paradigm and sentences. The unit is a pair.
- `bias`: by prompt and classifier. The unit is a template.
- `contamination`: by text, for one benchmark against two corpora. The unit is an item.
- `memorization`: by window or short document of the uniform samples, which is the unit.

Texts that pair only by row are refused if their numbers differ by more than a tenth. The longest copy and
`books.in_corpus` are not compared, since they rest on no shared items. A model takes its folder's name if another has
its own.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pkgutil import resolve_name
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry import registry
from ravenry.audit.evidence import UNCOUNTED_COLUMNS
from ravenry.contract.result import Result, read_result
from ravenry.contract.units import Units
from ravenry.runtime.errors import InputError
from ravenry.runtime.stored_tables import StoredTable

Models = dict[str, dict[str, Units]]
"""By the model's name, and then by figure, as `AUDIT.KEY`."""


class NamedResult(NamedTuple):
    name: str | None
    """The user's."""
    result: Result


def models_of_results(results: Sequence[NamedResult]) -> Models:
    """A model keeps its name, unless two results measure the same under it. Then it takes its folder's."""
    read = [models_of(result) for _, result in results]
    measured = Counter((model, figure) for models in read for model, figures in models.items() for figure in figures)
    named: Models = defaultdict(dict)
    for (given, _), folder, models in zip(results, _folder_names(results), read, strict=True):
        for model, figures in models.items():
            name = model
            if given or any(measured[model, figure] > 1 for figure in figures):
                name = (given or folder) + (f"/{model}" if len(models) > 1 else "")
            if named[name].keys() & figures.keys():
                raise InputError(f"Two results are named {name}. Name each with NAME=DIR.")
            named[name] |= figures
    return dict(named)


def models_of(result: Result) -> Models:
    """Of one command's result, or of a joint audit."""
    if result.record["job"] != "audit":
        return _merged([_of_command(result)])
    return models_of_audit(
        final_steps(result), StoredTable.of_result(result.session, result.folder, "evidence").arrow()
    )


def final_steps(result: Result) -> list[Result]:
    """The results that a joint audit's figures are from. Any other result has none."""
    steps = result.details["steps"] if result.record["job"] == "audit" else []
    finished = [step["step"] for step in steps if step["final"] and step["status"] in ("done", "reused")]
    return [read_result(result.session, f"{result.folder}/steps/{name}") for name in finished]


def models_of_audit(steps: Iterable[Result], evidence: pa.Table) -> Models:
    comparable = [_of_command(step) for step in steps if step.record["job"] in _commands_with_units()]
    return _merged([*comparable, _of_evidence(evidence)])


def _of_command(result: Result) -> Iterator[tuple[str, dict[str, Units]]]:
    """A figure that the result does not state, such as one beyond its --max-n, is left out."""
    job, readers = result.record["job"], _commands_with_units()
    if job not in readers:
        raise InputError(
            f"{result.folder} is a result of `ravenry {job}`, which has no figures to compare. "
            f"Give results of: {', '.join([*readers, 'audit'])}."
        )
    audit, headlines = job.split()[0], registry.headlines()
    units = dict(resolve_name(readers[job])(result))
    for model, entry in result.summary.items():
        figures = {f"{audit}.{key}": own for key, own in units.get(model, {}).items()}
        yield model, {key: own for key, own in figures.items() if headlines[key].read(entry).value is not None}


def _of_evidence(evidence: pa.Table) -> Iterator[tuple[str, dict[str, Units]]]:
    counted = evidence.select([name for name in evidence.column_names if name not in (*UNCOUNTED_COLUMNS, "spans")])
    for name, audit in registry.audits().items():
        if audit.tracer:
            for model, rows in counted.filter(pc.field("audit") == name).to_pandas().groupby("model", sort=False):
                units = resolve_name(audit.tracer).units(rows.reset_index(drop=True))
                yield str(model), {f"{name}.{key}": own for key, own in units.items()}


def _merged(sources: Iterable[Iterable[tuple[str, Mapping[str, Units]]]]) -> Models:
    models: Models = defaultdict(dict)
    for source in sources:
        for model, figures in source:
            models[model] |= figures
    return dict(models)


def _commands_with_units() -> dict[str, str]:
    return {command.name: command.units for command in registry.commands() if command.units}


def _folder_names(results: Sequence[NamedResult]) -> list[str]:
    """The last part of each path, if that tells them apart; or else that with its place in the list."""
    names = [result.folder.rpartition("/")[2] for _, result in results]
    return [f"{name}-{place}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]
