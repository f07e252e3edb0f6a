"""The facts audit from Python.

A table may be a Spark or pandas DataFrame, an Arrow table or a list of dicts.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.contract.tables import Table
from ravenry.facts import FACTS_ANALYZE, FACTS_ANSWER, FACTS_EXTRACT, FACTS_GRADE, FACTS_QUESTIONS
from ravenry.facts.config import (
    AnswerOptions,
    FactsAnalyzeConfig,
    FactsAnalyzeOptions,
    FactsAnswerConfig,
    FactsExtractConfig,
    FactsGradeConfig,
    FactsQuestionsConfig,
    FactsScoreOptions,
    GradeOptions,
    GraphOptions,
    QuestionOptions,
)
from ravenry.facts.jobs.answer import ask
from ravenry.facts.jobs.grade import give_verdicts
from ravenry.facts.jobs.questions import word_with_model
from ravenry.facts.method.scores import SCORED_COLUMNS, ScoredRows, VerdictScorer
from ravenry.facts.pipeline.analysis import diversity, similarity
from ravenry.facts.pipeline.failures import verdicts_of
from ravenry.facts.pipeline.grading import GradedOnExecutors
from ravenry.facts.pipeline.questions import questions_of
from ravenry.facts.pipeline.similarity import Similarity
from ravenry.facts.reading.graph import Graph, open_graph, with_templates
from ravenry.facts.reading.relations import Relation
from ravenry.facts.reading.sources import Answers
from ravenry.facts.reading.triples import table_rows
from ravenry.facts.tables import QUESTIONS, RELATIONS, SCORES, VERDICTS
from ravenry.io.blocks import BadInput
from ravenry.io.in_memory import spark_frame
from ravenry.io.sources import GivenTable
from ravenry.models.model import open_backend
from ravenry.runtime.answers import Folder
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError, from_executors, require
from ravenry.runtime.frames import as_frame, collected, in_schema, pieces_of
from ravenry.runtime.rows import rows_of, table_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import (
        AnswerKeywords,
        FactsAnalyzeKeywords,
        FactsScoreKeywords,
        GradeKeywords,
        GraphKeywords,
        QuestionKeywords,
    )


run_facts_extract = run_function(
    FACTS_EXTRACT, FactsExtractConfig, Result, 'kg="trex/", layout="trex", out="out/extract"'
)
run_facts_questions = run_function(
    FACTS_QUESTIONS, FactsQuestionsConfig, Result, 'kg="trex/", layout="trex", out="out/questions"'
)
run_facts_answer = run_function(
    FACTS_ANSWER,
    FactsAnswerConfig,
    Result,
    'questions=["out/questions"], model="hf:distilbert/distilgpt2", out="out/answer"',
)
run_facts_grade = run_function(FACTS_GRADE, FactsGradeConfig, Result, 'answers=["out/answer"], out="out/grade"')
run_facts_analyze = run_function(
    FACTS_ANALYZE, FactsAnalyzeConfig, Result, 'questions=["out/questions"], out="out/analyze"'
)


def extract_triples(
    spark: SparkSession, kg: str | os.PathLike[str], **settings: Unpack[GraphKeywords]
) -> tuple[DataFrame, DataFrame]:
    """The distinct triples of a knowledge graph, and its relations.

    Args:
        spark: The session to use.
        kg: The graph's location.
        **settings: The flags of `ravenry facts extract`, with underscores for hyphens.

    Example:
        triples, relations = ravenry.extract_triples(spark, "trex/", layout="trex")
    """
    options = load_settings(GraphOptions, settings)
    with open_job(FACTS_EXTRACT, options, spark) as job:
        graph = open_graph(job.session, job.run, os.fspath(kg), options)
        return graph.triples(spark), as_frame(spark, table_of(graph.relations.values(), RELATIONS.schema))


def make_questions(
    triples: GivenTable,
    relations: GivenTable | Mapping[str, str] | None = None,
    *,
    resume: Folder = None,
    **settings: Unpack[QuestionKeywords],
) -> DataFrame:
    """Questions about each triple.

    Args:
        triples: Rows with `subject`, `relation` and `object`.
        relations: Their table from `extract_triples`, or a template by name.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry facts questions`, with underscores for hyphens.

    Example:
        ravenry.make_questions(frame, {"born": "[X] was born in [Y]."}, seed=1).show()
    """
    options, frame = load_settings(QuestionOptions, settings), spark_frame(triples, "triples")
    spark = frame.sparkSession
    with open_job(FACTS_QUESTIONS, options, spark, resume) as job:
        rows = table_rows(frame, "the table", GraphOptions(keep_placeholders=options.keep_placeholders), job.run)
        graph = with_templates(Graph("triples", {}, rows), _relations(relations, spark), job.run)
        pieces, _ = word_with_model(job, graph, options)
        with (
            questions_of(job.session, graph.triples(spark), graph.relations, options, pieces) as questions,
            from_executors(),
        ):
            return questions.localCheckpoint()


def answer_questions(
    questions: GivenTable, model: str, *, resume: Folder = None, **settings: Unpack[AnswerKeywords]
) -> DataFrame:
    """The model's answer to each question, in each context.

    Args:
        questions: The table that `make_questions` returns.
        model: `hf:NAME_OR_FOLDER` or `openai:NAME`.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry facts answer`, with underscores for hyphens.

    Example:
        ravenry.answer_questions(frame, "hf:distilbert/distilgpt2", method="likelihood").show()
    """
    options, rows = load_settings(AnswerOptions, {"model": model, **settings}), _questions(questions)
    with open_job(FACTS_ANSWER, options, rows.sparkSession, resume) as job:
        answers, _ = ask(job, collected(rows), options)
        return as_frame(job.spark(), answers)


def grade_answers(answers: GivenTable, *, resume: Folder = None, **settings: Unpack[GradeKeywords]) -> DataFrame:
    """A verdict for each answer. Failed requests are left out, with a warning.

    Args:
        answers: The table that `answer_questions` returns, or your own with its main columns.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry facts grade`, with underscores for hyphens.

    Example:
        ravenry.grade_answers(frame, typos=1).groupBy("verdict").count().show()
    """
    options = load_settings(GradeOptions, settings)
    frame = spark_frame(answers, "answers")
    with open_job(FACTS_GRADE, options, frame.sparkSession, resume) as job:
        judge = open_backend(options.judge, "generate", options) if options.judge else None
        graded, _ = give_verdicts(job, job.spark(), Answers.of_frame(frame), options, judge)
        assert isinstance(graded, GradedOnExecutors)
        return graded.frame(verdicts_of, VERDICTS.schema)


def score_verdicts(verdicts: GivenTable, **settings: Unpack[FactsScoreKeywords]) -> DataFrame:
    """Precision, recall and F1 with intervals, for each model and every grouping.

    Args:
        verdicts: The table that `grade_answers` returns.
        **settings: The flags of `ravenry facts grade`, with underscores for hyphens.

    Example:
        ravenry.score_verdicts(frame, resamples=2000).show()
    """
    options = load_settings(FactsScoreOptions, settings)
    rows = _having(spark_frame(verdicts, "verdicts"), VERDICTS, "grade_answers")
    if rows.isEmpty():
        return as_frame(rows.sparkSession, SCORES.schema.empty_table())
    scored = ScoredRows()
    for piece in pieces_of(rows.select(*SCORED_COLUMNS)):
        scored.add(piece)
    scorer = VerdictScorer(scored, options)
    return as_frame(rows.sparkSession, pa.Table.from_pylist(scorer.scores, SCORES.schema))


def question_diversity(questions: GivenTable) -> DataFrame:
    """Each question's Self-BLEU.

    Args:
        questions: The table that `make_questions` returns.

    Example:
        ravenry.question_diversity(frame).show()
    """
    require("nltk", "facts", "Self-BLEU")
    return diversity(_questions(questions))


def question_similarity(
    questions: GivenTable, *, resume: Folder = None, **settings: Unpack[FactsAnalyzeKeywords]
) -> DataFrame:
    """Each masking question's BERTScore against its template question.

    Args:
        questions: Rows from `make_questions`, of both generators.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry facts analyze`, with underscores for hyphens.

    Example:
        ravenry.question_similarity(frame, layer=17).show()
    """
    options, rows = load_settings(FactsAnalyzeOptions, settings), _questions(questions)
    with open_job(FACTS_ANALYZE, options, rows.sparkSession, resume) as job:
        return as_frame(job.spark(), similarity(rows, Similarity(options), job.run, job.answers))


def _questions(given: GivenTable) -> DataFrame:
    return _having(spark_frame(given, "questions"), QUESTIONS, "make_questions")


def _having(frame: DataFrame, table: Table, source: str, optional: Sequence[str] = ()) -> DataFrame:
    missing = [name for name in table.columns if name not in (*frame.columns, *table.added, *optional)]
    if missing:
        raise InputError(f"The table has no {', '.join(missing)}. Give the table that {source} returns.")
    return in_schema(frame, table.schema)


def _relations(given: GivenTable | Mapping[str, str] | None, spark: SparkSession) -> dict[str, Relation]:
    try:
        if given is None or isinstance(given, Mapping):
            return {name: Relation.checked(name, template) for name, template in (given or {}).items()}
        frame = _having(spark_frame(given, "relations", spark), RELATIONS, "extract_triples", ("label", "type"))
        return {
            name: Relation.checked(name, template or "", *more) for name, template, *more in rows_of(collected(frame))
        }
    except BadInput as fault:
        raise fault.explained("relations") from None
