"""The steps of this audit in a joint one."""

from ravenry.books.jobs.query import planned_questions
from ravenry.contract.section import Section
from ravenry.contract.step import Step, named_by_model
from ravenry.runtime.resume import work_key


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
