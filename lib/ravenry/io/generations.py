"""Reading each model's generations and pairing them with their prompts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from ravenry.io.columns import Wanted, plain
from ravenry.io.listing import TABLE_PREFIX
from ravenry.io.passages import GENERATIONS, PROMPT_NAMES, PROMPTS, Rows, file_stem, read_rows, split_name
from ravenry.io.stored import stored_prompts, stored_texts
from ravenry.report.lists import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session
from ravenry.runtime.storage import folder_path

_MODEL_COLUMNS = ("model", "setting")


class PassageSettings(Protocol):
    """The settings of any job that reads generations."""

    @property
    def generation_column(self) -> str | None: ...

    @property
    def prompt_column(self) -> str | None: ...

    @property
    def passage_format(self) -> str | None: ...


class Texts(NamedTuple):
    """One model's rows, as they were read."""

    name: str
    file_name: str
    prompts: list[str]
    generations: list[str]


def wanted_generations(options: PassageSettings) -> Wanted:
    return replace(GENERATIONS, text=options.generation_column, extras=(*_prompt_columns(options), *_MODEL_COLUMNS))


def _prompt_columns(options: PassageSettings) -> tuple[str, ...]:
    return (options.prompt_column,) if options.prompt_column else PROMPT_NAMES


def wanted_prompts(options: PassageSettings) -> Wanted:
    return replace(PROMPTS, text=options.prompt_column)


def read_texts(
    session: Session, generations: Sequence[str], prompts: Sequence[str], options: PassageSettings, run: Run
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


def split_by_model(generations: Any) -> dict[str, Any]:
    """A DataFrame's rows for each value of its `model` or `setting` column. Anything else is one model."""
    columns = generations.columns if hasattr(type(generations), "sparkSession") else ()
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


def prompts_at(session: Session, location: str, options: PassageSettings) -> Rows:
    if (stored := stored_prompts(session, location)) is not None:
        return Rows(stored)
    return read_rows(session, location, "prompts file", wanted_prompts(options), options.passage_format)


def texts_at(
    session: Session, name: str, location: str, prompts: tuple[str, Rows] | None, options: PassageSettings, run: Run
) -> list[Texts]:
    """The texts in a file or table. A result folder brings its prompts, and a sweep brings a model per setting."""
    if (stored := stored_texts(session, location, run)) is None:
        rows = read_rows(session, location, "generations file", wanted_generations(options), options.passage_format)
        return [paired(name, location, rows, prompts, options, run)]
    return [
        paired(
            f"{name} ({label})" if label else name,
            location,
            Rows(texts),
            prompts or (location, Rows(own)),
            options,
            run,
        )
        for label, own, texts in stored
    ]


def paired(
    name: str, location: str, rows: Rows, prompts: tuple[str, Rows] | None, options: PassageSettings, run: Run
) -> Texts:
    """One model's texts. Without `prompts`, they come from the generations' own prompt column, if there is one."""
    if not rows.texts:
        raise InputError(f"There are no generations in {location}: it is empty.")
    for key in _MODEL_COLUMNS:
        if len(set(values := list(filter(None, rows.extras.get(key, ()))))) > 1:
            run.warn(
                f"{location} has several values in its column {key!r} ({some(values)}), and they are pooled as {name}. "
                "To compare them, give each its own file."
            )
    record = run.inputs.setdefault("generations", {})[name] = {"location": location, **rows.fingerprint()}
    if prompts is None:
        own = next((rows.extras[column] for column in _prompt_columns(options) if column in rows.extras), None)
        if own is None and (column := options.prompt_column) and plain(column) != "prompt":
            raise InputError(
                f"{location} has no prompts in a column {column!r}. Correct --prompt-column, or give --prompts."
            )
        if own and all(text and text.startswith(('{"', "[{")) for text in own):
            run.warn(f"The prompts in {location} look like nested data, not text. Name a text with --prompt-column.")
        prompts = location, Rows([text or "" for text in own or [""] * len(rows.texts)])
    source, prompt_rows = prompts
    if len(prompt_rows.texts) != len(rows.texts):
        raise InputError(
            f"{source} has {len(prompt_rows.texts)} prompts but {location} has {len(rows.texts)} generations. "
            "Row i of one belongs to row i of the other, and a blank line counts as a row."
        )
    if any(prompt_rows.texts):
        record["prompts"] = {"location": source, **prompt_rows.fingerprint()}
    return Texts(name, os.path.basename(folder_path(location)), prompt_rows.texts, rows.texts)
