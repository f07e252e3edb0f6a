"""Reading each model's generations and pairing them with their prompts."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ravenry.io.chat import REASONING_KEYS
from ravenry.io.columns import Wanted, plain
from ravenry.io.config import GenerationSettings, PromptSettings
from ravenry.io.doubts import doubts_about_texts
from ravenry.io.in_memory import is_spark_frame, records_of
from ravenry.io.listing import TABLE_PREFIX
from ravenry.io.passages import GENERATIONS, PROMPTS, Rows, file_stem, split_name
from ravenry.io.reasoning import split_logged
from ravenry.io.sources import TextSource, location_of, read_source, tell_counts
from ravenry.io.stored import stored_prompts, stored_texts
from ravenry.report.lists import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import folder_path
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session

_MODEL_COLUMNS = ("model", "setting")


class Texts(NamedTuple):
    """One model's rows, as they were read."""

    name: str
    file_name: str
    prompts: list[str]
    generations: list[str]
    ids: list[str | None]
    reasoning: Sequence[str | None] = ()
    """What was set aside of each generation, or came apart from it. Empty if none has any."""


def wanted_generations(options: GenerationSettings) -> Wanted:
    text, prompt, id = options.generation_column, options.prompt_column, options.passage_id_column
    return replace(GENERATIONS, text=text, prompt=prompt, id=id, extras=(*_MODEL_COLUMNS, *REASONING_KEYS))


def _rows_of(session: Session, source: TextSource, what: str, wanted: Wanted, options: PromptSettings) -> Rows:
    """The rows of any kind of source, of which there is at least one."""
    return read_source(session, source, what, wanted, options.passage_format, options.encoding_of_passages)


def read_texts(
    session: Session, generations: Sequence[str], prompts: Sequence[str], options: GenerationSettings, run: Run
) -> list[Texts]:
    """Each model's texts, from items of the form `FILE` or `NAME=FILE`."""
    located: dict[str, str] = {}
    for name, location in map(split_name, generations):
        name = name or default_name(session, location)
        if name in located:
            raise InputError(f"{located[name]} and {location} would both be called {name!r}. Name them with NAME=FILE.")
        located[name] = location
    given: dict[str | None, tuple[str, Rows]] = {}
    for name, location in map(split_name, prompts):
        if name in given:
            raise InputError("--prompts is given twice for the same generations. Give each model its own: NAME=FILE.")
        if name is not None and name not in located:
            raise InputError(f"--prompts {name}=... names no model. The models are: {', '.join(located)}.")
        given[name] = location, prompts_at(session, location, options)
    return [
        texts
        for name, location in located.items()
        for texts in texts_at(session, name, location, given.get(name, given.get(None)), options, run)
    ]


def given_texts(
    session: Session,
    generations: TextSource | Mapping[str, TextSource],
    prompts: TextSource | Mapping[str, TextSource] | None,
    options: GenerationSettings,
    run: Run,
) -> list[Texts]:
    """Each model's texts, from the arguments of a public function. A mapping is by the model's name."""
    if isinstance(generations, Mapping):
        models = dict(generations)
    elif (location := location_of(generations)) is not None:
        models = {default_name(session, location): location}
    else:
        models = split_by_model(generations)
    if not models:
        raise InputError("There are no generations.")
    if isinstance(prompts, Mapping) and (unknown := set(prompts) - set(models)):
        raise InputError(f"There are prompts for {min(unknown)!r}, but the models are: {', '.join(models)}.")
    found = []
    for name, texts in models.items():
        source = prompts.get(name) if isinstance(prompts, Mapping) else prompts
        own = None if source is None else (location_of(source) or "prompts", prompts_at(session, source, options))
        found += texts_at(session, name, texts, own, options, run)
    return found


def split_by_model(generations: Any) -> dict[str, Any]:
    """The rows for each value of a `model` or `setting` column. Anything else is one model."""
    if records := records_of(generations):
        grouped: dict[str, list[dict[str, Any]]] = {}
        for record in records:
            name = " ".join(str(record.pop(key)) for key in _MODEL_COLUMNS if key in record) or "generations"
            if "status" in record and record.get("text", "") is None:
                record["text"] = ""
            grouped.setdefault(name, []).append(record)
        return dict(sorted(grouped.items()))
    columns = generations.columns if is_spark_frame(generations) else ()
    if "status" in columns and "text" in columns:  # a refused or failed row of `generate_texts` has no text
        generations = generations.fillna({"text": ""})
    keys = [column for column in _MODEL_COLUMNS if column in columns]
    groups = sorted(generations.select(*keys).distinct().collect(), key=str) if keys else []
    models = {}
    for group in groups:
        rows = generations
        for key, value in zip(keys, group, strict=True):
            rows = rows.where(rows[key].eqNullSafe(value))
        models[" ".join(map(str, group))] = rows.drop(*keys)
    return models or {"generations": generations}


def default_name(session: Session, location: str) -> str:
    """A file's stem, or the whole name of a table or a folder."""
    if location.startswith(TABLE_PREFIX):
        return location.removeprefix(TABLE_PREFIX)
    path = folder_path(location)
    return os.path.basename(path) if os.path.isdir(path) or read_run(session, location) else file_stem(location)


def prompts_at(session: Session, source: TextSource, options: PromptSettings, id_column: str | None = None) -> Rows:
    if (location := location_of(source)) and (stored := stored_prompts(session, location)) is not None:
        return stored
    return _rows_of(session, source, "prompts", replace(PROMPTS, text=options.prompt_column, id=id_column), options)


def texts_at(
    session: Session,
    name: str,
    source: TextSource,
    prompts: tuple[str, Rows] | None,
    options: GenerationSettings,
    run: Run,
) -> list[Texts]:
    """The texts of a source. A result folder brings its prompts, and a sweep brings a model per setting."""
    location = location_of(source)
    if location is None or (stored := stored_texts(session, location, run)) is None:
        rows = _rows_of(session, source, "generations", wanted_generations(options), options)
        return [_paired(name, location or name, rows, prompts, options, run)]
    return [
        _paired(f"{name} ({label})" if label else name, location, rows, prompts, options, run) for label, rows in stored
    ]


def _paired(
    name: str, location: str, rows: Rows, prompts: tuple[str, Rows] | None, options: GenerationSettings, run: Run
) -> Texts:
    """One model's texts. Without `prompts`, they have those that came with the generations, if any did."""
    tell_counts(rows, location, run)
    for key in _MODEL_COLUMNS:
        if len(set(values := list(filter(None, rows.extras.get(key, ()))))) > 1:
            run.warn(
                f"{location} has several values in its column {key!r} ({some(values)}), and they are pooled as {name}. "
                "To compare them, give each its own file."
            )
    record = run.inputs.setdefault("generations", {})[name] = {"location": location, **rows.fingerprint()}
    source, prompt_rows = prompts or (location, _own_prompts(location, rows, options, run))
    tell_counts(prompt_rows, source, run)
    if len(prompt_rows.texts) != len(rows.texts):
        raise InputError(
            f"{source} has {len(prompt_rows.texts)} prompts but {location} has {len(rows.texts)} generations. "
            "Row i of one belongs to row i of the other, and a blank line counts as a row."
        )
    if rows.ids != prompt_rows.ids and Counter(rows.ids) == Counter(prompt_rows.ids):
        row = next(row for row, (one, other) in enumerate(zip(rows.ids, prompt_rows.ids, strict=True)) if one != other)
        raise InputError(
            f"{source} and {location} have the same ids in different orders: row {row + 1} has "
            f"{prompt_rows.ids[row]!r} in one and {rows.ids[row]!r} in the other. Rows pair up by number, so sort both."
        )
    if any(prompt_rows.texts):
        record["prompts"] = {"location": source, **prompt_rows.fingerprint()}
    split = split_logged(rows.texts, location, run)
    answers = [parts.answer for parts in split]
    places = rows.reasoning, *(rows.extras.get(key) for key in REASONING_KEYS), [parts.reasoning for parts in split]
    reasoning = [next(filter(None, own), None) for own in zip(*filter(None, places), strict=True)]
    for doubt in doubts_about_texts(name, prompt_rows.texts, answers):
        run.warn(doubt)
    ids = rows.ids or prompt_rows.ids or [None] * len(rows.texts)
    return Texts(
        name,
        os.path.basename(folder_path(location)),
        prompt_rows.texts,
        answers,
        ids,
        reasoning if any(reasoning) else (),
    )


def _own_prompts(location: str, rows: Rows, options: GenerationSettings, run: Run) -> Rows:
    if not rows.prompts and (column := options.prompt_column) and plain(column) != "prompt":
        raise InputError(
            f"{location} has no prompts in a column {column!r}. Correct --prompt-column, or give --prompts."
        )
    if rows.prompts and all(text and text.startswith(('{"', "[{")) for text in rows.prompts):
        run.warn(f"The prompts in {location} look like nested data, not text. Name a text with --prompt-column.")
    return Rows([text or "" for text in rows.prompts or [""] * len(rows.texts)])
