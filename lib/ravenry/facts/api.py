"""The audit for notebooks: DataFrames in, DataFrames out. Keyword arguments are named like the commands' flags.

A table may be a Spark or pandas DataFrame, an Arrow table or a list of dicts.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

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
from ravenry.facts.doubts import doubt_replies, doubt_verdicts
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
from ravenry.facts.tables import ADDED_COLUMNS, QUESTIONS, RELATIONS, VERDICTS, with_columns
from ravenry.io.blocks import BadInput
from ravenry.io.in_memory import spark_frame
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
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

    Table: TypeAlias = DataFrame | pd.DataFrame | pa.Table | Sequence[Mapping[str, Any]]


def extract_triples(spark: SparkSession, kg: str | os.PathLike[str], **options: Any) -> tuple[DataFrame, DataFrame]:
    """The distinct triples of a knowledge graph, and its relations."""
    settings = load_settings(GraphOptions, options)
    graph = open_graph(Session(spark), Run("extract_triples", settings), os.fspath(kg), settings)
    return graph.triples(spark), as_frame(spark, table_of(graph.relations.values(), RELATIONS))


def make_questions(
    triples: Table, relations: Table | Mapping[str, str] | None = None, *, resume: Folder = None, **options: Any
) -> DataFrame:
    """Questions for a table of subject, relation and object. `relations` is their table, or a template by name."""
    settings = load_settings(QuestionOptions, options)
    frame, run = spark_frame(triples, "triples"), Run("make_questions", settings)
    spark = frame.sparkSession
    rows = table_rows(frame, "the table", GraphOptions(keep_placeholders=settings.keep_placeholders), run)
    graph = with_templates(Graph("triples", {}, rows), _relations(relations, spark), run)
    distinct, pieces = graph.triples(spark), None
    if settings.model:
        with locked_store(session := Session(spark), resume) as store:
            model = Model(open_backend(settings.model, "generate", settings), session, run, store)
            pieces = word_triples(model, collected(distinct), graph.relations, settings, run).pieces
        stop_for_failures(run.skipped["failed_answers"], settings.allow_failures)
    with questions_of(distinct, graph.relations, settings, pieces) as questions, from_executors():
        return questions.localCheckpoint()


def answer_questions(questions: Table, model: str, *, resume: Folder = None, **options: Any) -> DataFrame:
    """The model's answer to each question from `make_questions`, in each context."""
    settings = load_settings(AnswerOptions, {"model": model, **options})
    rows = _questions(questions)
    session, run = Session(rows.sparkSession), Run("answer_questions", settings)
    posed = choose(collected(rows), settings, run)
    backend, style = open_model(settings)
    prompts = read_prompts(session, settings.prompts, style, settings.encoding_of_passages)
    asker = Asker(posed, settings, backend, style, prompts)
    with locked_store(session, resume) as store:
        answers = asker.ask(Model(backend, session, run, store), run)
    stop_for_failures(run.skipped["failed_answers"], settings.allow_failures)
    return as_frame(session.get(), answers)


def grade_answers(answers: Table, *, resume: Folder = None, **options: Any) -> DataFrame:
    """A verdict for each answer. Failed requests are left out, with a warning."""
    settings = load_settings(GradeOptions, options)
    frame, run = spark_frame(answers, "answers"), Run("grade_answers", settings)
    spark, (given, _) = frame.sparkSession, apart(frame_answers(frame, "answers"), run)
    verdicts = graded(spark, given, settings.typos)
    if settings.judge:
        with locked_store(session := Session(spark), resume) as store:
            model = Model(open_backend(settings.judge, "generate", settings), session, run, store)
            verdicts = judged(model, verdicts, run)
        stop_for_failures(run.skipped["failed_answers"], settings.allow_failures)
    doubt_replies(given, run)
    doubt_verdicts(verdicts, run)
    return as_frame(spark, verdicts)


def score_verdicts(verdicts: Table, **options: Any) -> DataFrame:
    """Precision, recall and F1 with intervals, for each model and every grouping of the rows from `grade_answers`."""
    settings = load_settings(ScoreOptions, options)
    rows = _having(spark_frame(verdicts, "verdicts"), VERDICTS, "grade_answers", ADDED_COLUMNS["answers"])
    return as_frame(rows.sparkSession, pa.Table.from_pylist(Scorer(collected(rows), settings).scores, SCORES))


def question_diversity(questions: Table) -> DataFrame:
    """Each question's Self-BLEU."""
    require("nltk", "facts", "Self-BLEU")
    return diversity(_questions(questions))


def question_similarity(questions: Table, *, resume: Folder = None, **options: Any) -> DataFrame:
    """Each masking question's BERTScore against its template question. The table must hold both."""
    settings, rows = load_settings(AnalyzeOptions, options), _questions(questions)
    spark, run = rows.sparkSession, Run("question_similarity", settings)
    with locked_store(Session(spark), resume) as store:
        return as_frame(spark, similarity(rows, Similarity(settings), run, store))


def _questions(given: Table) -> DataFrame:
    return _having(spark_frame(given, "questions"), QUESTIONS, "make_questions", ADDED_COLUMNS["questions"])


def _having(frame: DataFrame, schema: pa.Schema, source: str, optional: Sequence[str]) -> DataFrame:
    if missing := [name for name in schema.names if name not in (*frame.columns, *optional)]:
        raise InputError(f"The table has no {', '.join(missing)}. Give the table that {source} returns.")
    return with_columns(frame, schema)


def _relations(given: Table | Mapping[str, str] | None, spark: SparkSession) -> dict[str, Relation]:
    try:
        if given is None or isinstance(given, Mapping):
            return {name: Relation.checked(name, template) for name, template in (given or {}).items()}
        frame = _having(spark_frame(given, "relations", spark), RELATIONS, "extract_triples", ("label", "type"))
        return {
            name: Relation.checked(name, template or "", *more) for name, template, *more in rows_of(collected(frame))
        }
    except BadInput as fault:
        raise fault.explained("relations") from None
