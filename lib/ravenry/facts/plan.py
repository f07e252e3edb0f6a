"""The steps of this audit in a joint one."""

from functools import cache

from ravenry.contract.section import Section
from ravenry.contract.step import Step
from ravenry.facts.jobs.answer import count_answer_requests
from ravenry.facts.jobs.questions import count_question_requests
from ravenry.facts.reading.graph import open_graph


def plan_facts(section: Section) -> None:
    questions = section.step("questions")
    section.check_model(questions, "model", "generate")
    with section.checking():
        if questions.config:
            run = section.planner.scratch_run()
            open_graph(section.session, run, questions.config.kg, questions.config)
            questions.stamps["graph"], questions.calls = run.inputs, count_question_requests(questions.config)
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
    step.count = cache(lambda: count_answer_requests(step.config, section.session.get(), questions.config))
    return step
