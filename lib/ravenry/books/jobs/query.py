"""`ravenry books query`: ask a model every template about every book, in every trial."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from functools import partial
from typing import Any, NamedTuple, get_args

from ravenry.books import tables
from ravenry.books.config import BooksQueryConfig
from ravenry.books.doubts import doubt_query
from ravenry.books.reading.output_files import FORMAT
from ravenry.books.reading.outputs import OUTPUTS_FOLDER
from ravenry.books.reading.prompts import Template, read_templates
from ravenry.books.reading.shelf import Book, read_books
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.models.interface import Answer, Request, Status
from ravenry.models.model import stop_if_all_failed
from ravenry.report.numbers import some
from ravenry.report.terminal import print_statuses
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session


class _Question(NamedTuple):
    trial: int
    book: Book
    prompt_id: str
    template: Template

    @property
    def prompt(self) -> str:
        return self.template.prompt.format_map(self.book.metadata)


def query(job: Job, config: BooksQueryConfig) -> Output:
    templates, questions = planned_questions(job.session, config, job.run)
    model, decoding = job.open_model(config.model, "generate", config.model_options()), config.as_decoding()
    requests = [Request(asked.prompt, decoding, config.system, config.seed, asked.trial) for asked in questions]
    answers = model.generate(requests, doubt_cut_off=False)
    stop_if_all_failed(config.model, answers)
    rows = [_row(config.model, *pair) for pair in zip(questions, answers, strict=True)]
    summary = {config.model: _summary(rows, config.trials, job.run)}
    job.run.warn_of(doubt_query(config.model, rows))
    return Output(
        summary,
        {tables.QUERIED: rows},
        job.page("query.html", summary=summary[config.model], templates=templates, rows=rows),
        partial(print_statuses, "Model", summary, requests="Requests"),
        details=tables.VERSION,
        files=partial(_write_json_lines, questions, answers),
    )


def planned_questions(
    session: Session, config: BooksQueryConfig, run: Run
) -> tuple[dict[str, Template], list[_Question]]:
    """The templates, and what the job would ask."""
    templates = read_templates(session, config.templates, config.encoding_of_passages)
    fields = {name for template in templates.values() for name in template.fields}
    return templates, _questions(read_books(session, config.books, config, run, fields), templates, config.trials, run)


def _questions(books: Mapping[str, Book], templates: Mapping[str, Template], trials: int, run: Run) -> list[_Question]:
    usable, skipped = [], defaultdict(list)
    for book in books.values():
        for id, template in templates.items():
            if missing := [name for name in template.fields if name not in book.metadata]:
                skipped[missing[0]].append((book, id))
            else:
                usable.append((book, id, template))
    if not usable:
        raise InputError(f"No template can be filled: the books lack {some(skipped)}. Supply them with --metadata.")
    for name, pairs in skipped.items():
        ids, lacking = [id for _, id in pairs], [book for book, _ in pairs]
        which = f"{some(ids)} for {some([book.id for book in lacking])}.{_hint(name, lacking)}"
        run.skip({"skipped_templates": len(pairs)}, f"Books lack the field {name}", f"Not asked: {which}")
    run.inputs["skipped_templates"] = [f"{id} for {book.id}" for pairs in skipped.values() for book, id in pairs]
    return [_Question(trial, *item) for trial in range(1, trials + 1) for item in usable]


def _hint(name: str, books: Sequence[Book]) -> str:
    fields = {field for book in books for field in book.metadata}
    if f"{name}0" in fields:
        return f" It is a list: write {{{name}0}} for its first item."
    near = sorted(field for field in fields if field.lower().replace(" ", "_") == name.lower())
    return f" The metadata spells it {near[0]!r}." if near else ""


def _text(answer: Answer) -> str | None:
    """What the model said, which for a refusal is the refusal. None if the request failed."""
    if answer.status == "refused":
        return answer.detail or ""
    return None if answer.status == "failed" else answer.text or ""


def _row(model: str, question: _Question, answer: Answer) -> dict[str, Any]:
    asked = {"model": model, "trial": question.trial, "book_id": question.book.id, "prompt_id": question.prompt_id}
    return asked | {"final_prompt": question.prompt, "output": _text(answer)} | answer._asdict()


def _summary(rows: list[dict[str, Any]], trials: int, run: Run) -> dict[str, Any]:
    def counts(chosen: list[dict[str, Any]]) -> dict[str, int]:
        statuses = Counter(row["status"] for row in chosen)
        reached_limit = sum(row["finish_reason"] == "length" for row in chosen)
        return {"requests": len(chosen), **{s: statuses[s] for s in get_args(Status)}, "reached_limit": reached_limit}

    by_prompt = defaultdict(list)
    for row in rows:
        by_prompt[row["prompt_id"]].append(row)
    return {
        "books": len({row["book_id"] for row in rows}),
        "trials": trials,
        **counts(rows),
        "skipped_templates": run.skipped["skipped_templates"],
        "per_prompt": {id: counts(own) for id, own in by_prompt.items()},
    }


def _write_json_lines(questions: Sequence[_Question], answers: Sequence[Answer], draft: Draft) -> None:
    """The original's records, with JSON in place of its pickle, and with the rules for matching each."""
    timestamp, files = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H-%M-%S"), defaultdict(list)
    for question, answer in zip(questions, answers, strict=True):
        record = {
            "timestamp": timestamp,
            "prompt_id": question.prompt_id,
            "prompt": question.template.prompt,
            "output": _text(answer),
            "final_prompt": question.prompt,
            "values": question.book.metadata,
            "raw_output": answer._asdict(),
            "rules": question.template.rules.model_dump(),
            "format": FORMAT,
        }
        if answer.status != "failed":
            files[f"trial-{question.trial:02}/{question.book.id}.jsonl"].append(json.dumps(record) + "\n")
    for name, lines in files.items():
        draft.write_text(f"{OUTPUTS_FOLDER}/{name}", lines)
