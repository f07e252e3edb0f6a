"""The audit for notebooks: DataFrames in, DataFrames out. Keyword arguments are named like the commands' flags."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.facts.analysis.frames import diversity, similarity
from ravenry.facts.analysis.similarity import Similarity
from ravenry.facts.asking.asking import Asker, choose, open_model
from ravenry.facts.asking.prompts import read_prompts
from ravenry.facts.config import (
    AnalyzeOptions,
    AnswerOptions,
    GradeOptions,
    GraphOptions,
    QuestionOptions,
    ScoreOptions,
)
from ravenry.facts.grading.frames import graded
from ravenry.facts.grading.job import apart
from ravenry.facts.grading.judge import judged
from ravenry.facts.grading.scores import SCORES, Scorer
from ravenry.facts.grading.sources import frame_answers
from ravenry.facts.graph.reading import Graph, open_graph, with_templates
from ravenry.facts.graph.relations import Relation
from ravenry.facts.graph.triples import table_rows
from ravenry.facts.questions.frames import questions_of
from ravenry.facts.questions.wording import word_triples
from ravenry.facts.tables import QUESTIONS, RELATIONS, VERDICTS
from ravenry.io.blocks import BadInput
from ravenry.models.failures import stop_for_failures
from ravenry.models.model import Model, open_backend
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError, from_executors, require
from ravenry.runtime.frames import as_frame, collected
from ravenry.runtime.record import Run
from ravenry.runtime.resume import Folder, locked_store
from ravenry.runtime.rows import rows_of, table_of
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def extract_triples(spark: SparkSession, kg: str | os.PathLike[str], **options: Any) -> tuple[DataFrame, DataFrame]:
    """The distinct triples of a knowledge graph, and its relations."""
    settings = load_settings(GraphOptions, options)
    graph = open_graph(Session(spark), Run("extract_triples", settings), os.fspath(kg), settings)
    return graph.triples(spark), as_frame(spark, table_of(graph.relations.values(), RELATIONS))


def make_questions(
    triples: DataFrame, relations: DataFrame | Mapping[str, str] | None = None, *, resume: Folder = None, **options: Any
) -> DataFrame:
    """Questions for a table of subject, relation and object. `relations` is their table, or a template by name."""
    settings = load_settings(QuestionOptions, options)
    spark, run = triples.sparkSession, Run("make_questions", settings)
    rows = table_rows(triples, "triples", GraphOptions(), run)
    graph = with_templates(Graph("triples", {}, rows), _relations(relations or {}), run)
    distinct, pieces = graph.triples(spark), None
    if settings.model:
        with locked_store(session := Session(spark), resume) as store:
            model = Model(open_backend(settings.model, "generate", settings), session, run, store)
            pieces = word_triples(model, collected(distinct), graph.relations, settings, run).pieces
        stop_for_failures(run.skipped["failed_answers"], settings.allow_failures)
    with questions_of(distinct, graph.relations, settings, pieces) as questions, from_executors():
        return questions.localCheckpoint()


def answer_questions(questions: DataFrame, model: str, *, resume: Folder = None, **options: Any) -> DataFrame:
    """The model's answer to each question from `make_questions`, in each context."""
    settings = load_settings(AnswerOptions, {"model": model, **options})
    session, run = Session(questions.sparkSession), Run("answer_questions", settings)
    posed = choose(collected(_having(questions, QUESTIONS, "make_questions")), settings, run)
    backend, style = open_model(settings)
    asker = Asker(posed, settings, backend, style, read_prompts(session, settings.prompts, style))
    with locked_store(session, resume) as store:
        answers = asker.ask(Model(backend, session, run, store), run)
    stop_for_failures(run.skipped["failed_answers"], settings.allow_failures)
    return as_frame(session.get(), answers)


def grade_answers(answers: DataFrame, *, resume: Folder = None, **options: Any) -> DataFrame:
    """A verdict for each answer. Failed requests are left out, with a warning."""
    settings = load_settings(GradeOptions, options)
    spark, run = answers.sparkSession, Run("grade_answers", settings)
    verdicts = graded(spark, apart(frame_answers(answers, "answers"), run)[0], settings.typos)
    if settings.judge:
        with locked_store(session := Session(spark), resume) as store:
            model = Model(open_backend(settings.judge, "generate", settings), session, run, store)
            verdicts = judged(model, verdicts, run)
        stop_for_failures(run.skipped["failed_answers"], settings.allow_failures)
    return as_frame(spark, verdicts)


def score_verdicts(verdicts: DataFrame, **options: Any) -> DataFrame:
    """Precision, recall and F1 with intervals, for each model and every grouping of the rows from `grade_answers`."""
    scorer = Scorer(collected(_having(verdicts, VERDICTS, "grade_answers")), load_settings(ScoreOptions, options))
    return as_frame(verdicts.sparkSession, pa.Table.from_pylist(scorer.scores, SCORES))


def question_diversity(questions: DataFrame) -> DataFrame:
    """Each question's Self-BLEU."""
    require("nltk", "facts", "Self-BLEU")
    return diversity(_having(questions, QUESTIONS, "make_questions"))


def question_similarity(questions: DataFrame, *, resume: Folder = None, **options: Any) -> DataFrame:
    """Each masking question's BERTScore against its template question. The table must hold both."""
    settings, spark = load_settings(AnalyzeOptions, options), questions.sparkSession
    rows, run = _having(questions, QUESTIONS, "make_questions"), Run("question_similarity", settings)
    with locked_store(Session(spark), resume) as store:
        return as_frame(spark, similarity(rows, Similarity(settings), run, store))


def _having(frame: DataFrame, schema: pa.Schema, source: str) -> DataFrame:
    if missing := [name for name in schema.names if name not in frame.columns]:
        raise InputError(f"The table has no {', '.join(missing)}. Give the table that {source} returns.")
    return frame.select(*schema.names)


def _relations(given: DataFrame | Mapping[str, str]) -> dict[str, Relation]:
    try:
        if isinstance(given, Mapping):
            return {name: Relation.checked(name, template) for name, template in given.items()}
        rows = rows_of(collected(_having(given, RELATIONS, "extract_triples")))
        return {row[0]: Relation.checked(*row) for row in rows}
    except BadInput as fault:
        raise fault.explained("relations") from None
