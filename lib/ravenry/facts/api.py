"""The audit for notebooks: DataFrames in, DataFrames out.

A table may be a Spark or pandas DataFrame, an Arrow table or a list of dicts.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.facts.config import (
    AnswerOptions,
    FactsAnalyzeOptions,
    FactsScoreOptions,
    GradeOptions,
    GraphOptions,
    QuestionOptions,
)
from ravenry.facts.doubts import Doubts
from ravenry.facts.method.scores import SCORED_COLUMNS, SCORES, ScoredRows, VerdictScorer
from ravenry.facts.pipeline.analysis import diversity, similarity
from ravenry.facts.pipeline.asking import Asker, choose, open_model
from ravenry.facts.pipeline.failures import Failures, verdicts_of
from ravenry.facts.pipeline.grading import grade_on_executors
from ravenry.facts.pipeline.judge import with_judgements
from ravenry.facts.pipeline.questions import questions_of
from ravenry.facts.pipeline.similarity import Similarity
from ravenry.facts.pipeline.wording import word_triples
from ravenry.facts.reading.graph import Graph, open_graph, with_templates
from ravenry.facts.reading.prompts import read_prompts
from ravenry.facts.reading.relations import Relation
from ravenry.facts.reading.sources import Answers
from ravenry.facts.reading.triples import table_rows
from ravenry.facts.tables import ADDED_COLUMNS, QUESTIONS, RELATIONS, VERDICTS, with_columns
from ravenry.io.blocks import BadInput
from ravenry.io.in_memory import spark_frame
from ravenry.io.sources import GivenTable
from ravenry.models.failures import stop_for_failures
from ravenry.models.model import Model, open_backend
from ravenry.runtime.answers import Folder, locked_store
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError, from_executors, require
from ravenry.runtime.frames import as_frame, collected, pieces_of
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of, table_of
from ravenry.runtime.session import Session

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
    graph = open_graph(Session(spark), Run("extract_triples", options), os.fspath(kg), options)
    return graph.triples(spark), as_frame(spark, table_of(graph.relations.values(), RELATIONS))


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
    options = load_settings(QuestionOptions, settings)
    frame, run = spark_frame(triples, "triples"), Run("make_questions", options)
    spark = frame.sparkSession
    rows = table_rows(frame, "the table", GraphOptions(keep_placeholders=options.keep_placeholders), run)
    graph = with_templates(Graph("triples", {}, rows), _relations(relations, spark), run)
    distinct, pieces = graph.triples(spark), None
    if options.model:
        with locked_store(session := Session(spark), resume, resumed=True) as store:
            model = Model(open_backend(options.model, "generate", options), session, run, store)
            pieces = word_triples(model, collected(distinct), graph.relations, options, run).pieces
        stop_for_failures(run.skipped["failed_answers"], options.allow_failures)
    with questions_of(distinct, graph.relations, options, pieces) as questions, from_executors():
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
    options = load_settings(AnswerOptions, {"model": model, **settings})
    rows = _questions(questions)
    session, run = Session(rows.sparkSession), Run("answer_questions", options)
    posed = choose(collected(rows), options, run)
    backend, style = open_model(options)
    prompts = read_prompts(session, options.prompts, style, options.encoding_of_passages)
    asker = Asker(posed, options, backend, style, prompts)
    with locked_store(session, resume, resumed=True) as store:
        answers = asker.ask(Model(backend, session, run, store), run)
    stop_for_failures(run.skipped["failed_answers"], options.allow_failures)
    return as_frame(session.get(), answers)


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
    frame, run = spark_frame(answers, "answers"), Run("grade_answers", options)
    spark, found = frame.sparkSession, Answers.of_frame(frame)
    graded = grade_on_executors(spark, found, options.typos)
    found.tell(graded.tallies, run)
    failures, doubts = Failures(), Doubts()
    if options.judge:
        with locked_store(session := Session(spark), resume, resumed=True) as store:
            model = Model(open_backend(options.judge, "generate", options), session, run, store)
            graded = graded.replaced_by(with_judgements(model, graded.pieces(), options, run))
        stop_for_failures(run.skipped["failed_answers"], options.allow_failures)
    graded.add_to(failures, doubts)
    failures.tell(run)
    doubts.tell(run)
    return graded.frame(verdicts_of, VERDICTS)


def score_verdicts(verdicts: GivenTable, **settings: Unpack[FactsScoreKeywords]) -> DataFrame:
    """Precision, recall and F1 with intervals, for each model and every grouping.

    Args:
        verdicts: The table that `grade_answers` returns.
        **settings: The flags of `ravenry facts grade`, with underscores for hyphens.

    Example:
        ravenry.score_verdicts(frame, resamples=2000).show()
    """
    options = load_settings(FactsScoreOptions, settings)
    rows = _having(spark_frame(verdicts, "verdicts"), VERDICTS, "grade_answers", ADDED_COLUMNS["verdicts"])
    if rows.isEmpty():
        return as_frame(rows.sparkSession, SCORES.empty_table())
    scored = ScoredRows()
    for piece in pieces_of(rows.select(*SCORED_COLUMNS)):
        scored.add(piece)
    scorer = VerdictScorer(scored, options)
    return as_frame(rows.sparkSession, pa.Table.from_pylist(scorer.scores, SCORES))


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
    spark, run = rows.sparkSession, Run("question_similarity", options)
    with locked_store(Session(spark), resume, resumed=True) as store:
        return as_frame(spark, similarity(rows, Similarity(options), run, store))


def _questions(given: GivenTable) -> DataFrame:
    return _having(spark_frame(given, "questions"), QUESTIONS, "make_questions", ADDED_COLUMNS["questions"])


def _having(frame: DataFrame, schema: pa.Schema, source: str, optional: Sequence[str]) -> DataFrame:
    if missing := [name for name in schema.names if name not in (*frame.columns, *optional)]:
        raise InputError(f"The table has no {', '.join(missing)}. Give the table that {source} returns.")
    return with_columns(frame, schema)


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
