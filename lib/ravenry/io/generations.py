"""Reading each model's generations and pairing them with their prompts.

Rows are taken in the order of a `passage` column if there is one. Otherwise files keep their order, and tables are
sorted by their id column. A blank line of a text file is an empty text. In a result of `ravenry generate`, a row
without text keeps its number, adds no tokens, and is counted under `skipped`.

Each value of a `model`, `model_id`, `model_name` or `setting` field is a model. If the file is given a name, or there
are several files, the names are as in `NAME (MODEL)`.

Prompts pair with generations by id, in any order, and a generation whose id has no prompt is refused. Where the two
have no id in common, they pair by position. A batch's results never do, since they come in no order.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ravenry.io import files
from ravenry.io.answers import (
    FAILED,
    GENERATIONS,
    UNANSWERED,
    UNKNOWN_ROLES,
    Answer,
    AnswerReader,
    Request,
    parse_requests,
)
from ravenry.io.columns import Wanted
from ravenry.io.config import GenerationSettings, PromptSettings
from ravenry.io.decoding_marks import split_template, without_end_tokens, without_prompts
from ravenry.io.doubts import doubts_about_texts
from ravenry.io.fields import plain
from ravenry.io.listing import TABLE_PREFIX
from ravenry.io.metadata import Meta
from ravenry.io.passages import PROMPTS, Rows, file_stem, location_of, parse_source, split_name
from ravenry.io.reasoning import split_logged
from ravenry.io.sources import TextSource, read_source, tell_counts
from ravenry.io.stored import stored_prompts, stored_texts
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import folder_path
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session

_UNNAMED = "generations"


class Texts(NamedTuple):
    """One model's rows, as they were read."""

    name: str
    file_name: str
    prompts: list[str]
    generations: list[str]
    ids: list[str | None]
    reasoning: Sequence[str | None] = ()
    """What was set aside of each generation, or came apart from it. Empty if none has any."""
    meta: Sequence[Meta] = ()
    """The short fields of each one's row, with its `turn` in a chat. Empty if none has any."""
    supplied: Sequence[str] = ()
    """Each prompt without the model's own earlier turns. Empty if no prompt has such turns."""

    def meta_of(self, number: int) -> Meta:
        return self.meta[number] if self.meta else {}


class _Prompts(NamedTuple):
    location: str
    requests: list[Request]


class _Log(NamedTuple):
    """One model's answers in a source."""

    answers: list[Answer]
    rows: list[int]
    """The row of each, among all of the source's."""
    source_rows: int
    default_ids: list[str] | None = None
    """What to call the answers that have no id, where their numbers are not those of their rows."""
    is_exact: bool = False
    """Whether the texts are known to hold nothing but what the model generated."""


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
    given: dict[str | None, _Prompts] = {}
    for name, location in map(split_name, prompts):
        if name in given:
            raise InputError("--prompts is given twice for the same generations. Give each model its own: NAME=FILE.")
        if name is not None and name not in located:
            raise InputError(f"--prompts {name}=... names no model. The models are: {', '.join(located)}.")
        given[name] = _read_prompts(session, location, options, run)
    is_alone = len(generations) == 1 and split_name(generations[0])[0] is None
    return [
        _paired(own_name, location, log, given.get(name, given.get(None)), options, run)
        for name, location in located.items()
        for own_name, log in _logs(session, name, location, is_alone, options, run).items()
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
        sources = dict(generations)
    else:
        location = location_of(generations)
        sources = {_UNNAMED if location is None else default_name(session, location): generations}
    if not sources:
        raise InputError("There are no generations.")
    is_alone = not isinstance(generations, Mapping)
    logs = {name: _logs(session, name, source, is_alone, options, run) for name, source in sources.items()}
    models = [model for own in logs.values() for model in own]
    if isinstance(prompts, Mapping) and (unknown := set(prompts) - {*sources, *models}):
        raise InputError(f"There are prompts for {min(unknown)!r}, but the models are: {', '.join(models)}.")
    by_name = prompts if isinstance(prompts, Mapping) else {} if prompts is None else {"": prompts}
    read = {name: _read_prompts(session, source, options, run) for name, source in by_name.items()}
    return [
        _paired(
            model, location_of(sources[name]) or model, log, read.get(model, read.get(name, read.get(""))), options, run
        )
        for name, own in logs.items()
        for model, log in own.items()
    ]


def default_name(session: Session, location: str) -> str:
    """A file's stem, or the whole name of a table or a folder."""
    if location.startswith(TABLE_PREFIX):
        return location.removeprefix(TABLE_PREFIX)
    path = folder_path(location)
    return os.path.basename(path) if os.path.isdir(path) or read_run(session, location) else file_stem(location)


def prompts_at(session: Session, source: TextSource, options: PromptSettings, id_column: str | None = None) -> Rows:
    """Prompts to send to a model."""
    if (location := location_of(source)) and (stored := stored_prompts(session, location)) is not None:
        return stored
    wanted = replace(PROMPTS, text=options.prompt_column, id=id_column)
    return read_source(session, source, "prompts", wanted, options.passage_format, options.encoding_of_passages)


def _reading(wanted: Wanted, options: PromptSettings) -> files.Reading:
    encoding = options.encoding_of_passages
    return files.Reading(wanted, options.passage_format, "--passage-format", passages=True, encoding=encoding)


def _read_prompts(session: Session, source: TextSource, options: GenerationSettings, run: Run) -> _Prompts:
    """Prompts that were sent to a model."""
    location = location_of(source)
    if location and (stored := stored_prompts(session, location)) is not None:
        return _Prompts(location, list(map(Request, stored.texts, stored.ids or [None] * len(stored.texts))))
    parse = partial(parse_requests, column=options.prompt_column, id_column=options.passage_id_column)
    reading = _reading(replace(PROMPTS, text=options.prompt_column), options)
    parsed, counts = parse_source(session, source, "prompts file" if location else "prompts", reading, parse)
    if not parsed:
        raise InputError(f"There are no prompts in {location or 'the input'}: it is empty.")
    tell_counts(Rows(counts=counts), location or "prompts", run)
    return _Prompts(location or "prompts", [own.value for own in parsed])


def _logs(
    session: Session, name: str, source: TextSource, is_alone: bool, options: GenerationSettings, run: Run
) -> dict[str, _Log]:
    """The models in a source, by name. Those of a source that `is_alone`, and was given no name, go by their own."""
    location = location_of(source)
    if location is not None and (stored := stored_texts(session, location, run)) is not None:
        return {f"{name} ({label})" if label else name: _stored_log(rows) for label, rows in stored}
    logs = _read_logs(session, source, options, run)
    if is_alone and (len(logs) > 1 or location is None):
        return {label or name: log for label, log in logs.items()}
    return {f"{name} ({label})" if label and len(logs) > 1 else name: log for label, log in logs.items()}


def _stored_log(rows: Rows) -> _Log:
    count = len(rows.texts)
    columns = zip(rows.texts, rows.prompts, rows.reasoning or [None] * count, rows.ids or [None] * count, strict=True)
    answers = [Answer(text, prompt, reasoning, id=id) for text, prompt, reasoning, id in columns]
    return _Log(answers, list(range(count)), count, is_exact=True)


def _read_logs(session: Session, source: TextSource, options: GenerationSettings, run: Run) -> dict[str, _Log]:
    """The answers of each value of a `model` or `setting` field."""
    keep = getattr(options, "kept_fields", ())
    wanted = replace(GENERATIONS, text=options.generation_column, id=options.passage_id_column, keep=keep)
    location, parse = location_of(source), partial(AnswerReader, wanted=wanted, prompt_column=options.prompt_column)
    what = "generations file" if location else "generations"
    parsed, counts = parse_source(session, source, what, _reading(wanted, options), parse)
    named = {answer.model for answers, _ in parsed for answer in answers} - {""}
    only_model = min(named) if len(named) == 1 else ""  # which rows that name none must be of too
    by_model: dict[str, list[tuple[Answer, int]]] = {}
    for row, (answers, _) in enumerate(parsed):
        for answer in answers:
            by_model.setdefault(answer.model or only_model, []).append((answer, row))
    if not by_model:
        cause = "every request failed" if counts[FAILED] else "it is empty"
        if counts[UNANSWERED]:
            cause = f"no turn has the role `assistant`. If another column has them, name it with {wanted.text_flag}"
        raise InputError(f"There are no generations in {location or 'the input'}: {cause}.")
    if strange := counts.pop(UNKNOWN_ROLES, 0):
        consequence = "They count as part of the prompt. If they are the model's, rename their role to `assistant`."
        run.skip({UNKNOWN_ROLES: strange}, f"Not every turn in {location or 'the input'} has a usual role", consequence)
    tell_counts(Rows(counts=counts), location or "the input", run)
    are_rows = all(len(own.value) == 1 for own in parsed)
    logs = {}
    for model, own in sorted(by_model.items()):
        answers, rows = [answer for answer, _ in own], [row for _, row in own]
        default_ids = None if are_rows else [parsed[row].place for row in rows]
        logs[model] = _Log(answers, rows, len(parsed), default_ids)
    return logs


def _paired(
    name: str, location: str, log: _Log, given: _Prompts | None, options: GenerationSettings, run: Run
) -> Texts:
    """One model's texts. Without `given` prompts, they have those that came with the generations, if any did."""
    answers = log.answers if given is None else _with_prompts(log, location, given)
    if given is None:
        _check_own_prompts(answers, location, options, run)
    record = {"location": location, **Rows([answer.text for answer in answers]).fingerprint()}
    run.inputs.setdefault("generations", {})[name] = record
    if any(answer.prompt for answer in answers):
        prompts = Rows([answer.prompt or "" for answer in answers])
        record["prompts"] = {"location": given.location if given else location, **prompts.fingerprint()}
    is_tokenized = any(getattr(options, setting, None) for setting in ("eos", "raven_files"))
    is_raw = not log.is_exact and not is_tokenized
    answers = _without_prompts(answers, run) if is_raw else answers
    split = split_logged((answer.text for answer in answers), location, run)
    texts = [without_end_tokens(parts.answer) if is_raw else parts.answer for parts in split]
    reasoning = [answer.reasoning or parts.reasoning or None for answer, parts in zip(answers, split, strict=True)]
    asked = [answer.prompt or "" for answer in answers]
    for doubt in doubts_about_texts(name, asked, texts):
        run.warn(doubt)
    default_ids: Sequence[str | None] = log.default_ids or [None] * len(answers)
    has_own_turns = any(answer.supplied is not None for answer in answers)
    return Texts(
        name,
        os.path.basename(folder_path(location)),
        asked,
        texts,
        [answer.id or default for answer, default in zip(answers, default_ids, strict=True)],
        reasoning if any(reasoning) else (),
        [answer.meta for answer in answers] if any(answer.meta for answer in answers) else (),
        [own.prompt or "" if own.supplied is None else own.supplied for own in answers] if has_own_turns else (),
    )


def _without_prompts(answers: list[Answer], run: Run) -> list[Answer]:
    """Take off the prompts that a program left in front of the texts, as transformers does by default."""
    prompts = ["" if answer.is_reply else answer.prompt or "" for answer in answers]
    rests = without_prompts(prompts, [answer.text for answer in answers])
    changed = {at: answers[at]._replace(text=rest) for at, rest in rests.items()}
    for at, answer in enumerate(answers):
        if at not in changed and (parts := split_template(answer.text)):
            changed[at] = answer._replace(prompt=answer.prompt or parts[0], text=parts[1])
    if changed:
        run.skipped["prompts_in_front_of_texts"] += len(changed)
    return [changed.get(at, answer) for at, answer in enumerate(answers)]


def _with_prompts(log: _Log, location: str, given: _Prompts) -> list[Answer]:
    requests = _by_id(log, location, given) or _by_position(log, location, given)
    paired = []
    for answer, request in zip(log.answers, requests, strict=True):
        earlier = answer.earlier or ()
        later = [f"{turn}\n" for turn in request.later[: len(earlier)]]
        dialogue = "".join(f"{own}\n{asked}" for own, asked in zip(earlier, later, strict=False))
        supplied = request.text + "".join(later) if dialogue else None
        paired.append(answer._replace(prompt=request.text + dialogue, supplied=supplied, id=answer.id or request.id))
    return paired


def _by_id(log: _Log, location: str, given: _Prompts) -> list[Request] | None:
    """None if ids cannot pair them: if a side has none, or the two sides' ids are of different kinds."""
    ids, asked = [answer.id for answer in log.answers], [request.id for request in given.requests]
    by_id = {request.id: request for request in given.requests if request.id is not None}
    if by_id and ids == asked:
        return given.requests
    if by_id.keys().isdisjoint(ids) and not log.answers[0].is_of_batch:
        return None
    for id in ids:
        if id not in by_id:
            remedy = "Give the prompts that were answered, or name the column that both have with --passage-id-column."
            raise InputError(f"{given.location} has no prompt with the id {id!r}, which {location} has. {remedy}")
    for request in given.requests:
        if request.id is not None and request.text != by_id[request.id].text:
            raise InputError(
                f"{given.location} has different prompts with the id {request.id!r}. Give each its own id."
            )
    return [by_id[id or ""] for id in ids]


def _by_position(log: _Log, location: str, given: _Prompts) -> list[Request]:
    """The prompts may be as many as the answers, as the model's rows, or as all the rows of its source."""
    own_rows = {row: number for number, row in enumerate(dict.fromkeys(log.rows))}
    if len(given.requests) == log.source_rows:
        return [given.requests[row] for row in log.rows]
    if len(given.requests) == len(log.answers):
        return given.requests
    if len(given.requests) == len(own_rows):
        return [given.requests[own_rows[row]] for row in log.rows]
    raise InputError(
        f"{given.location} has {len(given.requests)} prompts but {location} has {len(log.answers)} generations. "
        "Row i of one belongs to row i of the other, and a blank line counts as a row."
    )


def _check_own_prompts(answers: list[Answer], location: str, options: GenerationSettings, run: Run) -> None:
    prompts = [answer.prompt for answer in answers]
    if (column := options.prompt_column) and plain(column) != "prompt" and all(text is None for text in prompts):
        raise InputError(
            f"{location} has no prompts in a column {column!r}. Correct --prompt-column, or give --prompts."
        )
    if all(text and text.startswith(('{"', "[{")) for text in prompts):
        run.warn(f"The prompts in {location} look like nested data, not text. Name a text with --prompt-column.")
