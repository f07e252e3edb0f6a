"""This audit beside others: its steps in a joint audit, and the items that `ravenry compare` pairs."""

from functools import cache

from ravenry.contract.result import Result
from ravenry.contract.section import Section
from ravenry.contract.step import Step
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.facts.jobs.answer import count_answer_requests
from ravenry.facts.reading.graph import open_graph


def plan_facts(section: Section) -> None:
    questions = section.step("questions")
    section.check_model(questions, "model", "generate")
    with section.checking():
        if questions.config:
            run = section.planner.scratch_run()
            graph = open_graph(section.session, run, questions.config.kg, questions.config)
            questions.stamps["graph"] = run.inputs
            if questions.config.model:
                questions.calls = len(graph.distinct("relation", "subject_id", "object_id"))
    answers = [_plan_answers(section, model, questions) for model in section.models()]
    gathers = {"answers": {step.out: step for step in answers}}
    grade = section.step("grade", {"kg": None, "layout": None}, gathers=gathers, helps=True)
    section.check_model(grade, "judge", "generate")
    if "judge" in grade.stamps:
        grade.count = lambda: sum(step.most_calls() for step in answers)
    section.report_from(grade)
    section.trace(grade)


def _plan_answers(section: Section, model: str, questions: Step) -> Step:
    step = section.step("answer", {"questions": questions.out, "name": model}, model=model, needs=[questions])
    ranks = step.config and step.config.method == "likelihood"
    section.check_model(step, "model", "score" if ranks else "generate")
    step.count = cache(
        lambda: count_answer_requests(section.session, section.planner.scratch_run(), step.config, questions.config)
    )
    return step


def read_units(result: Result) -> ModelUnits:
    """F1 is the correct answers over the mean of those asked for and those given. A subject is one unit."""
    columns, order = ["question", "subject_id", "predicted", "verdict"], ["context", "generator", "id"]
    for model, rows in rows_by_model(result, "verdicts", columns, order):
        question = rows.question.where(rows.question.fillna("") != "", rows.id)
        identity = rows[["context", "generator"]].assign(question=question)
        counted = (1 + (rows.verdict != "abstain")) / 2
        subjects = rows.subject_id.fillna(question)
        is_correct = rows.verdict == "correct"
        yield model, {"f1": Units.of(identity, question, is_correct, counted, unit=subjects, reply=rows.predicted)}
