"""`ravenry facts answer`: a model's answer to each question, in each context."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Any, get_args

import pyarrow as pa

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.facts.config import AnswerOptions, FactsAnswerConfig, FactsQuestionsConfig, QuestionOptions
from ravenry.facts.originals import write_answers
from ravenry.facts.pipeline.asking import Asker, choose, open_model
from ravenry.facts.pipeline.questions import questions_of
from ravenry.facts.reading.graph import open_graph, open_questions
from ravenry.facts.reading.prompts import family_of, read_prompts
from ravenry.facts.tables import ANSWERS, QUESTIONS, VERSION
from ravenry.models.interface import Status
from ravenry.report.items import spread
from ravenry.report.terminal import print_statuses
from ravenry.runtime.frames import Pieces, collected
from ravenry.runtime.record import Run
from ravenry.runtime.rows import dicts_of, rows_of
from ravenry.runtime.session import Session
from ravenry.runtime.spill import in_pieces


def answer(job: Job, config: FactsAnswerConfig) -> Output:
    answers, style = ask(job, _questions(job.session, config, job.run), config)
    statuses = Counter(rows_of(answers, ["context", "status"]))
    by_context = {name: _counts(statuses, [name]) for name in config.context}
    summary = {
        **_counts(statuses, by_context),
        "method": config.method,
        "prompt_style": style,
        "by_context": by_context,
    }
    shown = {"examples": _examples(answers), "listed": spread(answers), "answer_count": len(answers)}
    return Output(
        {config.label: summary},
        {ANSWERS: Pieces(partial(in_pieces, answers))},
        job.page("answer.html", summary=summary, **shown),
        partial(print_statuses, "Context", by_context, questions="Questions"),
        details=VERSION,
        files=(lambda draft: write_answers(draft, dicts_of(answers))) if config.original_files else None,
    )


def ask(job: Job, questions: pa.Table, options: AnswerOptions) -> tuple[pa.Table, str]:
    """Returns the answers, and the style of the prompts."""
    posed = choose(questions, options, job.run)
    with job.run.step("Checking the model"):
        backend, style = open_model(options)
    prompts = read_prompts(job.session, options.prompts, style, options.encoding_of_passages)
    return Asker(posed, options, backend, style, prompts).ask(job.model(backend), job.run), style


def count_answer_requests(session: Session, run: Run, config: FactsAnswerConfig, planned: FactsQuestionsConfig) -> int:
    """How many texts the job would have its model write or score.

    `planned` is the job that will make the questions. Where that job needs a model, the count is an upper bound, since
    some of the model's wordings may be rejected.
    """
    graph = open_graph(session, run, planned.kg, planned)
    triples = graph.triples(session.get())
    with questions_of(session, triples, graph.relations, QuestionOptions(seed=planned.seed)) as frame:
        questions = collected(frame.where("answer_type != 'binary_answer'") if planned.generator == "qa" else frame)
    posed = choose(questions, config, run)
    return sum(len(one.options) for one in posed) if config.method == "likelihood" else len(posed)


def _questions(session: Session, config: FactsAnswerConfig, run: Run) -> pa.Table:
    steps = open_questions(session, config.questions, run)
    return pa.concat_tables(QUESTIONS.stored(session, step.folder).arrow() for step in steps)


def _counts(statuses: Counter[tuple[str, Status]], contexts: Collection[str]) -> dict[str, int]:
    counts = {status: sum(statuses[context, status] for context in contexts) for status in get_args(Status)}
    return {"questions": sum(counts.values()), **counts}


def _examples(answers: pa.Table) -> list[tuple[tuple[str, str], dict[str, Any]]]:
    """The first answer in each context and family of prompts."""
    firsts: dict[tuple[str, str], int] = {}
    for place, (context, type, generator) in enumerate(rows_of(answers, ["context", "answer_type", "generator"])):
        firsts.setdefault((context, family_of(type, generator)), place)
    return [(kind, answers.slice(place, 1).to_pylist()[0]) for kind, place in sorted(firsts.items())]
