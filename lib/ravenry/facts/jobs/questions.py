"""`ravenry facts questions`: from a knowledge graph to questions and their contexts."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.facts.config import CONTEXTS, TYPES, FactsQuestionsConfig, QuestionOptions
from ravenry.facts.jobs.extract import write_graph
from ravenry.facts.method.questions.building import CHOICES
from ravenry.facts.originals import write_questions
from ravenry.facts.pipeline.questions import questions_of
from ravenry.facts.pipeline.wording import REASONS, word_triples
from ravenry.facts.reading.graph import Graph, open_graph
from ravenry.facts.tables import QUESTIONS, REJECTED, VERSION
from ravenry.report.items import MOST_ITEMS
from ravenry.report.numbers import number
from ravenry.report.terminal import print_table
from ravenry.runtime.frames import collected
from ravenry.runtime.record import Run

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

_SHOWN_SUBJECTS = 12


def questions(job: Job, config: FactsQuestionsConfig) -> Output:
    run = job.run
    graph = open_graph(job.session, run, config.kg, config)
    pieces, rejected = word_with_model(job, graph, config)
    triples, summary = write_graph(job, graph, config)
    with (
        run.step("Building questions", job.spark()),
        questions_of(job.session, triples, graph.relations, config, pieces) as frame,
    ):
        made = job.write_table(QUESTIONS, frame).frame()
    with run.step("Counting questions", job.spark()):
        summary |= _count_questions(made, summary.pop("triples"), rejected, config.generator, run)
        examples = _examples(made, graph)
    if config.original_files:
        with run.step("Writing the original's questions", job.spark()):
            write_questions(job.draft, graph.name, made)
    shown = {"examples": examples, "rejected": rejected[:MOST_ITEMS].to_pylist(), "rejected_count": len(rejected)}
    page = job.page(
        "questions.html", graph=graph, summary=summary, types=TYPES, reasons=REASONS, table=REJECTED, **shown
    )
    return Output({graph.name: summary}, {REJECTED: rejected}, page, partial(_print_summary, summary), VERSION)


def word_with_model(job: Job, graph: Graph, options: QuestionOptions) -> tuple[pa.Table | None, pa.Table]:
    """A model's wordings of the triples, and those that were rejected. Templates need no model."""
    if not options.model:
        return None, REJECTED.of([])
    model = job.open_model(options.model, "generate", options)
    job.session.start(model.backend.preload)
    return word_triples(model, collected(graph.triples(job.spark())), graph.relations, options, job.run)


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


def _print_summary(summary: dict[str, Any]) -> None:
    rows = [[name, *map(number, counts.values())] for name, counts in summary["counts"].items()]
    print_table(("Relation", "Triples", "One\nanswer", "Several\nanswers", "True or\nfalse", "Multiple\nchoice"), rows)
