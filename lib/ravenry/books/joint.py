"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs."""

import pandas as pd

from ravenry.books.jobs.query import planned_questions
from ravenry.contract.result import Result
from ravenry.contract.section import Section
from ravenry.contract.step import Step, named_by_model
from ravenry.contract.units import ModelUnits, Units
from ravenry.runtime.resume import work_key

_FIGURES = {"srr": "srr_corrected", "srr_published": "srr", "recovered": "recovered"}


def plan_books(section: Section) -> None:
    queries = [_plan_query(section, model) for model in section.models()]
    match = section.step("match", gathers={"outputs": named_by_model(queries)})
    section.report_from(match)
    section.trace(match)


def _plan_query(section: Section, model: str) -> Step:
    step = section.step("query", model=model)
    section.check_model(step, "model", "generate")
    with section.checking():
        if step.config:
            _, questions = planned_questions(section.session, step.config, section.planner.scratch_run())
            shelf = {question.book.id: question.book for question in questions}
            step.calls = len(questions)
            step.stamps["books"] = work_key([(book.digest, book.metadata) for book in shelf.values()])
    return step


def read_units(result: Result) -> ModelUnits:
    for model, entry in result.summary.items():
        books = pd.DataFrame([{"id": id, **figures} for id, figures in entry["per_book"].items()])
        books = books[books.srr_corrected.notna()]  # or else a book that was not asked about would count as 0
        yield model, {key: Units.of(books[["id", "words"]], books.title, books[name]) for key, name in _FIGURES.items()}
