"""Reading each model's generations with their prompts, or its `.sentences` file."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from ravenry.corpus.detokenize import with_line_breaks
from ravenry.corpus.reading.blocks import BadInput
from ravenry.corpus.reading.listing import list_inputs
from ravenry.corpus.reading.passages import GENERATIONS, PROMPTS, Rows, file_stem, read_rows, split_name
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session
from ravenry.syntax.formats.parsed import read_place
from ravenry.syntax.parses import BadParse, Sentence
from ravenry.syntax.parsing.config import ParseOptions
from ravenry.syntax.parsing.passages import Split
from ravenry.syntax.sources import file_lines

_RESULT_TABLES = {"generate": "generations", "prompts": "prompts"}
_SETTING = "setting"


class Unsplit(NamedTuple):
    prompts: list[str]
    generations: list[str]


def read_generations(session: Session, options: ParseOptions, run: Run) -> dict[str, Unsplit | Split]:
    """Each model's text by its name."""
    located: dict[str, str] = {}
    for given, location in map(split_name, options.generations):
        if (name := given or file_stem(location)) in located:
            raise InputError(f"{located[name]} and {location} would both be called {name!r}. Name them with NAME=FILE.")
        located[name] = location
    prompts = dict(map(split_name, options.prompts))
    if len(prompts) < len(options.prompts):
        raise InputError("--prompts is given twice for the same generations. Use NAME=FILE to give each its own.")
    if stray := [name for name in prompts if name is not None and name not in located]:
        raise InputError(f"--prompts {stray[0]}=... names no model. The models are: {', '.join(located)}.")
    if prompts and not located:
        raise InputError("--prompts needs --generations.")
    models: dict[str, Unsplit | Split] = {}
    for name, location in located.items():
        if location.lower().endswith(".sentences"):
            models[name] = split = _read_sentences(session, location)
            record = {"sentences": Rows([sentence.text for sentence in split.sentences]).fingerprint()}
        else:
            rows = _read(session, location, "generations", options)
            texts = _paired(session, location, rows, prompts.get(name, prompts.get(None)), options)
            models |= _by_setting(name, texts, rows.extras.get(_SETTING, []))
            record = {side: Rows(own).fingerprint() for side, own in texts._asdict().items()}
        run.inputs.setdefault("generations", {})[name] = {"location": location, **record}
    return models


def _read(session: Session, location: str, what: str, options: ParseOptions) -> Rows:
    """The rows of a file or table. A result of `ravenry generate` or `ravenry prompts` brings its newline token."""
    record = read_run(session, location) or {}
    table = _RESULT_TABLES.get(record.get("job", ""))
    extras = (options.prompt_column or "prompt", *[_SETTING] * bool(table))
    wanted = replace(GENERATIONS, text=options.generation_column, extras=extras)
    if what == "prompts":
        wanted = replace(PROMPTS, text=options.prompt_column)
    if table is None:
        return read_rows(session, location, f"{what} file", wanted, options.passage_format)
    rows = read_rows(session, f"{location.rstrip('/')}/tables/{table}", f"{what} table", wanted)
    eos = record["settings"].get("eos")
    for texts in (rows.texts, rows.extras.get("prompt", [])):
        texts[:] = [with_line_breaks(text or "", eos) for text in texts]
    return rows


def _paired(session: Session, location: str, rows: Rows, prompt_file: str | None, options: ParseOptions) -> Unsplit:
    if not rows.texts:
        raise InputError(f"There are no generations in {location}: it is empty.")
    if prompt_file is None:
        column = options.prompt_column or "prompt"
        if options.prompt_column and column not in rows.extras:
            raise InputError(f"{location} has no prompts in a column {column!r}. Correct it, or give --prompts.")
        return Unsplit([text or "" for text in rows.extras.get(column, [""] * len(rows.texts))], rows.texts)
    prompts = _read(session, prompt_file, "prompts", options).texts
    if len(prompts) != len(rows.texts):
        raise InputError(
            f"{prompt_file} has {len(prompts)} prompts but {location} has {len(rows.texts)} generations. "
            "Rows pair up by number, and a blank line counts as a row."
        )
    return Unsplit(prompts, rows.texts)


def _by_setting(name: str, texts: Unsplit, settings: list[str | None]) -> dict[str, Unsplit]:
    """A sweep of decoding settings is a model per setting."""
    if len(set(settings)) < 2:
        return {name: texts}
    return {
        f"{name} ({label})": Unsplit(*(list(compress(side, (own == label for own in settings))) for side in texts))
        for label in dict.fromkeys(settings)
    }


def _read_sentences(session: Session, location: str) -> Split:
    sentences, passages = [], set()
    for file in list_inputs(session, [location], "generations file").files:
        for number, line in (line for line in file_lines(session, file.path) if line[1].strip()):
            text, *fields = line.rstrip().rsplit("\t", 3)
            try:
                place = read_place(fields)
            except BadParse as problem:
                raise BadInput(str(problem), number).explained(file.path) from None
            passages.add(place.passage)
            sentences += [Sentence(" ".join(text.split()), place=place)] if text.strip() else []
    return Split(sentences, Counter(passages=len(passages)))
