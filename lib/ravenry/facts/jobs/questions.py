"""`ravenry facts questions`: from a knowledge graph to questions and their contexts."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from ravenry.contract.released_results import DictResult
from ravenry.facts.config import CONTEXTS, TYPES, FactsQuestionsConfig
from ravenry.facts.jobs.extract import write_graph
from ravenry.facts.method.questions.building import CHOICES
from ravenry.facts.originals.writing import write_questions
from ravenry.facts.pipeline.questions import questions_of
from ravenry.facts.pipeline.wording import REASONS, word_triples
from ravenry.facts.reading.graph import QUESTIONS_JOB, Graph, open_graph
from ravenry.facts.tables import REJECTED, write_and_reopen, write_summary
from ravenry.models.failures import stop_for_failures
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.report.items import MOST_ITEMS
from ravenry.report.numbers import number
from ravenry.report.page import render_page, write_report
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.frames import collected
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

_SHOWN_SUBJECTS = 12


def run_facts_questions(config: FactsQuestionsConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry facts questions`. The result is also a dict of the summary by graph.

    A model is not asked again for what an earlier run stored.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.FactsQuestionsConfig(kg="trex/", layout="trex", out="out/questions")
        ravenry.run_facts_questions(config, spark).summary
    """
    run, session = Run(QUESTIONS_JOB, config, PACKAGES if config.model else ()), Session(spark, config.spark_conf)
    folder = ResultFolder(session, config.out, run.job, config.format, [config.kg])
    graph = open_graph(session, run, config.kg, config)
    pieces, rejected = None, REJECTED.empty_table()
    if config.model:
        with run.step("Checking the model"):
            backend = open_backend(config.model, "generate", config)
        session.start(backend.preload)
        with locked_store(session, folder.location) as store:
            table = collected(graph.triples(run.spark(session)))
            pieces, rejected = word_triples(Model(backend, session, run, store), table, graph.relations, config, run)
    spark = run.spark(session)
    with folder.writing(run) as draft:
        triples, summary = write_graph(session, run, draft, graph, config)
        with run.step("Building questions", spark), questions_of(triples, graph.relations, config, pieces) as frame:
            questions = write_and_reopen(session, draft, "questions", frame, config.format)
        with run.step("Counting questions", spark):
            summary |= _count_questions(questions, summary.pop("triples"), rejected, config.generator, run)
            examples = _examples(questions, graph)
        draft.write_table("rejected", rejected)
        if config.original_files:
            with run.step("Writing the original's questions", spark):
                write_questions(draft, graph.name, questions)
        write_summary(draft, {graph.name: summary})
        shown = {
            "examples": examples,
            "rejected": rejected[:MOST_ITEMS].to_pylist(),
            "rejected_count": len(rejected),
            "reasons": REASONS,
        }
        page = render_page("ravenry.facts", "questions.html", run, graph=graph, summary=summary, types=TYPES, **shown)
        write_report(draft, page)
    stop_for_failures(summary["rejected"].get("failed", 0), config.allow_failures, config.out)
    return DictResult(session, folder.location, {graph.name: summary})


def count_question_requests(config: FactsQuestionsConfig, spark: SparkSession | None = None) -> int:
    """How many requests the job would make of its model: one per triple, or none for templates."""
    if config.model is None:
        return 0
    graph = open_graph(Session(spark, config.spark_conf), Run(QUESTIONS_JOB, config), config.kg, config)
    return len(graph.distinct("relation", "subject_id", "object_id"))


def _count_questions(
    questions: DataFrame, triples: dict[str, int], rejected: pa.Table, generator: str, run: Run
) -> dict[str, Any]:
    from pyspark.sql import functions as F

    sums = [F.count(column).alias(column) for column in ("relation", *CONTEXTS[1:])]
    groups = collected(questions.groupBy(F.col("relation").alias("name"), "answer_type").agg(*sums)).to_pylist()
    counts = {name: {"triples": size, **dict.fromkeys(TYPES, 0)} for name, size in triples.items()}
    for group in groups:
        counts[group["name"]][group["answer_type"]] = group["relation"]
    made = {type: sum(own[type] for own in counts.values()) for type in TYPES}
    worded = sum(triples.values()) - len(rejected)
    skipped = {
        "false_statements": 0 if generator == "qa" else 2 * worded - made["binary_answer"],
        "choice_questions": worded - made["multi_choices"],
    }
    run.skip(
        {kind: count for kind, count in skipped.items() if count},
        "Relations have too few false objects for some questions",
        f"A false statement needs one, and a choice question {CHOICES - 1}.",
    )
    return {
        "generator": generator,
        "questions": sum(made.values()),
        "counts": counts,
        "contexts": {name: sum(group[name] for group in groups) for name in CONTEXTS[1:]},
        "rejected": dict(sorted(Counter(rejected["reason"].to_pylist()).items())),
        "skipped": skipped,
    }


def _examples(questions: DataFrame, graph: Graph) -> list[list[dict[str, Any]]]:
    """The first questions of the first subject of each of a few relations."""
    from pyspark.sql import functions as F

    shown = questions.where(F.col("relation").isin(list(graph.relations)[:_SHOWN_SUBJECTS]))
    firsts = shown.groupBy("relation").agg(F.min("subject_id").alias("subject_id"))
    chosen = shown.join(F.broadcast(firsts), ["relation", "subject_id"]).orderBy("relation", "id")
    rows = collected(chosen.limit(100 * _SHOWN_SUBJECTS)).to_pylist()
    return [own[:4] for name in graph.relations if (own := [row for row in rows if row["relation"] == name])]


def print_summary(result: DictResult, config: FactsQuestionsConfig) -> None:
    (summary,) = result.values()
    rows = [[name, *map(number, counts.values())] for name, counts in summary["counts"].items()]
    print_table(("Relation", "Triples", "One\nanswer", "Several\nanswers", "True or\nfalse", "Multiple\nchoice"), rows)
    print_report(config.out)
