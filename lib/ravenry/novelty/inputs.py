"""Reading each model's generations and pairing them with their prompts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ravenry.corpus.reading.columns import Wanted, plain
from ravenry.corpus.reading.passages import GENERATIONS, PROMPTS, Rows, file_stem, read_rows, split_name
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.passages import Texts
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


def wanted_generations(options: NoveltyOptions) -> Wanted:
    return replace(GENERATIONS, text=options.generation_column, extras=(options.prompt_column or "prompt",))


def wanted_prompts(options: NoveltyOptions) -> Wanted:
    return replace(PROMPTS, text=options.prompt_column)


def read_texts(
    session: Session, generations: Sequence[str], prompts: Sequence[str], options: NoveltyOptions, run: Run
) -> list[Texts]:
    located: dict[str, str] = {}
    for name, location in map(split_name, generations):
        name = name or file_stem(location)
        if name in located:
            raise InputError(f"{located[name]} and {location} would both be called {name!r}. Name them with NAME=FILE.")
        located[name] = location
    prompt_files: dict[str | None, str] = {}
    for name, location in map(split_name, prompts):
        if name in prompt_files:
            raise InputError(
                "--prompts is given twice for the same generations. Use NAME=FILE to give each model its own."
            )
        if name is not None and name not in located:
            raise InputError(f"--prompts {name}=... names no model. The models are: {', '.join(located)}.")
        prompt_files[name] = location

    read = partial(read_rows, session, format=options.passage_format)
    prompt_rows = {
        location: read(location, "prompts file", wanted_prompts(options)) for location in prompt_files.values()
    }
    texts = []
    for name, location in located.items():
        rows = read(location, "generations file", wanted_generations(options))
        prompt_file = prompt_files.get(name, prompt_files.get(None))
        given = (prompt_file, prompt_rows[prompt_file]) if prompt_file else None
        texts.append(paired(name, location, rows, given, options, run))
    return texts


def paired(
    name: str, location: str, rows: Rows, prompts: tuple[str, Rows] | None, options: NoveltyOptions, run: Run
) -> Texts:
    """One model's texts. Without `prompts`, they come from the generations' own prompt column, if there is one."""
    if not rows.texts:
        raise InputError(f"There are no generations in {location}: it is empty.")
    record = run.inputs.setdefault("generations", {})[name] = {"location": location, **rows.fingerprint()}
    if prompts is None:
        column = options.prompt_column or "prompt"
        if column not in rows.extras and plain(column) != "prompt":
            raise InputError(
                f"{location} has no prompts in a column {column!r}. Correct --prompt-column, or give --prompts."
            )
        prompts = location, Rows([text or "" for text in rows.extras.get(column, [""] * len(rows.texts))])
    source, prompt_rows = prompts
    if len(prompt_rows.texts) != len(rows.texts):
        raise InputError(
            f"{source} has {len(prompt_rows.texts)} prompts but {location} has {len(rows.texts)} generations. "
            "Row i of one belongs to row i of the other, and a blank line counts as a row."
        )
    if any(prompt_rows.texts):
        record["prompts"] = {"location": source, **prompt_rows.fingerprint()}
    return Texts(name, os.path.basename(location.rstrip("/")), prompt_rows.texts, rows.texts)
