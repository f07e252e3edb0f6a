"""Both analyses over a table of questions, and their averages.

Self-BLEU is each question's BLEU against all others of its generator, relation and kind, over 1- to 3-grams with NLTK's
smoothing method 1. Lower is more varied. BERTScore is the unrescaled F1 of each masking question against the template
question with its id. Both are averaged per relation, and then over relations.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ravenry.contract.headlines import Estimate
from ravenry.facts.config import FactsScoreOptions
from ravenry.facts.method.self_bleu import self_bleu
from ravenry.facts.pipeline.similarity import Similarity
from ravenry.facts.tables import DIVERSITY
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.frames import collected, spark_schema
from ravenry.runtime.intervals import percentile_intervals, resample_ratios
from ravenry.runtime.record import Run

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_GROUP = ["generator", "relation", "kind"]


def with_kinds(questions: DataFrame) -> DataFrame:
    """Choice questions are left out, since they repeat the text of the others."""
    from pyspark.sql import functions as F

    short = F.when(F.col("generator") == "qa", "wh_question").otherwise("blank")
    kind = F.when(F.col("answer_type") == "binary_answer", "true_false").otherwise(short)
    return questions.where("answer_type != 'multi_choices'").withColumn("kind", kind).select(*_GROUP, "id", "question")


def diversity(questions: DataFrame) -> DataFrame:
    """Each question's BLEU against the others of its generator, relation and kind. Null if there are none."""
    return with_kinds(questions).groupBy(*_GROUP).applyInArrow(_with_self_bleu, spark_schema(DIVERSITY.schema))


def _with_self_bleu(group: pa.Table) -> pa.Table:
    scores = self_bleu(group["question"].to_pylist()) if len(group) > 1 else [None]
    return group.append_column("self_bleu", pa.array(scores, pa.float64()))


def similarity(questions: DataFrame, scorer: Similarity, run: Run, store: AnswerStore | None = None) -> pa.Table:
    """Each masking question's BERTScore against the template question with its id."""
    rows = with_kinds(questions)
    templates = rows.where("generator = 'template'").selectExpr("id", "question AS template_question")
    pairs = collected(rows.where("generator = 'masking'").join(templates, "id").orderBy("relation", "id"))
    texts = list(zip(pairs["question"].to_pylist(), pairs["template_question"].to_pylist(), strict=True))
    return pairs.append_column(
        "bert_score", pa.array(scorer.scores(rows.sparkSession, texts, run, store), pa.float64())
    )


def averages(scores: DataFrame, column: str, options: FactsScoreOptions) -> dict[str, dict[str, Any]]:
    """By generator and kind: the mean of each relation, and the mean of those with an interval over relations."""
    from pyspark.sql import functions as F

    # Decimals add exactly, so the means do not depend on the partitioning.
    total = F.sum(F.col(column).cast("decimal(20, 15)")).alias("total")
    sums = scores.where(F.col(column).isNotNull()).groupBy(*_GROUP).agg(total, F.count("*").alias("questions"))
    groups: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for row in collected(sums.orderBy(*_GROUP)).to_pylist():
        figures = {"questions": row["questions"], "mean": float(row["total"] / row["questions"])}
        groups[row["generator"]][row["kind"]][row["relation"]] = figures
    return {
        name: {kind: _over_relations(own, options) for kind, own in kinds.items()} for name, kinds in groups.items()
    }


def _over_relations(relations: dict[str, Any], options: FactsScoreOptions) -> dict[str, Any]:
    means = np.array([[own["mean"]] for own in relations.values()])
    samples = resample_ratios(
        len(means), lambda block: (means[block], np.ones_like(means[block])), options.resamples, options.seed
    )
    return {
        "questions": sum(own["questions"] for own in relations.values()),
        **Estimate(float(means.mean()), percentile_intervals(samples)[0] if len(means) > 1 else None).as_entry("mean"),
        "by_relation": relations,
    }
