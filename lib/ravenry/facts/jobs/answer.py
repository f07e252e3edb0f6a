"""`ravenry facts answer`: a model's answer to each question, in each context."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import pyarrow as pa

from ravenry.contract.released_results import DictResult
from ravenry.facts.config import FactsAnswerConfig, FactsQuestionsConfig, QuestionOptions
from ravenry.facts.originals.writing import write_answers
from ravenry.facts.pipeline.asking import Asker, choose, open_model
from ravenry.facts.pipeline.questions import questions_of
from ravenry.facts.reading.graph import open_graph
from ravenry.facts.reading.prompts import family_of, read_prompts
from ravenry.facts.reading.questions import open_questions
from ravenry.facts.tables import QUESTIONS, write_summary
from ravenry.models.failures import stop_for_failures
from ravenry.models.interface import Status
from ravenry.models.model import PACKAGES, Model
from ravenry.report.items import spread
from ravenry.report.numbers import number
from ravenry.report.page import render_page, write_report
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.frames import Pieces, collected
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.rows import dicts_of, rows_of
from ravenry.runtime.session import Session
from ravenry.runtime.spill import in_pieces

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

ANSWER_JOB = "facts answer"


def run_facts_answer(config: FactsAnswerConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry facts answer`. The result is also a dict of the summary by model.

    Answers that an earlier run stored are not asked for again.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.FactsAnswerConfig(
            questions=["out/questions"], model="hf:distilbert/distilgpt2", out="out/answer"
        )
        ravenry.run_facts_answer(config, spark).summary
    """
    run, session = Run(ANSWER_JOB, config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, config.questions)
    posed = choose(_questions(session, config, run), config, run)
    with run.step("Checking the model"):
        backend, style = open_model(config)
    prompts = read_prompts(session, config.prompts, style, config.encoding_of_passages)
    asker = Asker(posed, config, backend, style, prompts)
    with locked_store(session, folder.location) as store:
        answers = asker.ask(Model(backend, session, run, store), run)
        statuses = Counter(rows_of(answers, ["context", "status"]))
        by_context = {name: _counts(statuses, [name]) for name in config.context}
        totals = _counts(statuses, by_context)
        summary = {**totals, "method": config.method, "prompt_style": style, "by_context": by_context}
        with folder.writing(run) as draft:
            draft.write_table("answers", Pieces(partial(in_pieces, answers)))
            if config.original_files:
                write_answers(draft, dicts_of(answers))
            write_summary(draft, {config.label: summary})
            shown = {"examples": _examples(answers), "listed": spread(answers), "answer_count": len(answers)}
            write_report(draft, render_page("ravenry.facts", "answer.html", run, summary=summary, **shown))
    stop_for_failures(totals["failed"], config.allow_failures, config.out)
    return DictResult(session, folder.location, {config.label: summary})


def count_answer_requests(
    config: FactsAnswerConfig, spark: SparkSession | None = None, planned: FactsQuestionsConfig | None = None
) -> int:
    """How many texts the job would have its model write or score.

    If the questions are not made yet, `planned` is the job that will make them. Where that job needs a model, the
    count is an upper bound, since some of the model's wordings may be rejected.
    """
    run, session = Run(ANSWER_JOB, config), Session(spark, config.spark_conf)
    if planned is None:
        questions = _questions(session, config, run)
    else:
        graph = open_graph(session, run, planned.kg, planned)
        with questions_of(graph.triples(session.get()), graph.relations, QuestionOptions(seed=planned.seed)) as frame:
            questions = collected(frame.where("answer_type != 'binary_answer'") if planned.generator == "qa" else frame)
    posed = choose(questions, config, run)
    return sum(len(one.options) for one in posed) if config.method == "likelihood" else len(posed)


def _questions(session: Session, config: FactsAnswerConfig, run: Run) -> pa.Table:
    return pa.concat_tables(one.arrow("questions", QUESTIONS) for one in open_questions(session, config.questions, run))


def _counts(statuses: Counter[tuple[str, Status]], contexts: Collection[str]) -> dict[str, int]:
    counts = {status: sum(statuses[context, status] for context in contexts) for status in get_args(Status)}
    return {"questions": sum(counts.values()), **counts}


def _examples(answers: pa.Table) -> list[tuple[tuple[str, str], dict[str, Any]]]:
    """The first answer in each context and family of prompts."""
    firsts: dict[tuple[str, str], int] = {}
    for place, (context, type, generator) in enumerate(rows_of(answers, ["context", "answer_type", "generator"])):
        firsts.setdefault((context, family_of(type, generator)), place)
    return [(kind, answers.slice(place, 1).to_pylist()[0]) for kind, place in sorted(firsts.items())]


def print_summary(result: DictResult, config: FactsAnswerConfig) -> None:
    (summary,) = result.values()
    rows = [[name, *map(number, counts.values())] for name, counts in summary["by_context"].items()]
    print_table(("Context", "Questions", "Answered", "Empty", "Refused", "Blocked", "Failed"), rows)
    print_report(config.out)
