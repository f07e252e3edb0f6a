"""`ravenry facts analyze`: Self-BLEU of each generator's questions, and BERTScore of masking against template."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.facts.config import FactsAnalyzeConfig
from ravenry.facts.pipeline.analysis import averages, diversity, similarity
from ravenry.facts.pipeline.similarity import Similarity
from ravenry.facts.reading.graph import open_questions
from ravenry.facts.tables import DIVERSITY, QUESTIONS, SIMILARITY, VERSION
from ravenry.report.numbers import decimal
from ravenry.report.terminal import print_table
from ravenry.runtime.errors import require


def analyze(job: Job, config: FactsAnalyzeConfig) -> Output:
    require("nltk", "facts", "Self-BLEU")
    sources = open_questions(job.session, config.questions, job.run)
    by_generator = {summary["generator"]: one for one in sources for summary in one.summary.values()}
    scorer = Similarity(config) if config.similarity and {"template", "masking"} <= set(by_generator) else None
    if scorer and by_generator["template"].record["seeds"] != by_generator["masking"].record["seeds"]:
        job.run.warn(
            "The template and masking questions have different seeds, so their false statements do not pair up."
        )
    spark = job.spark()
    frames = [QUESTIONS.stored(job.session, one.folder).frame() for one in sources]
    questions = reduce(lambda one, other: one.unionByName(other), frames)
    alike = {}
    if scorer:
        pairs = similarity(questions, scorer, job.run, job.answers)
        alike = averages(job.write_table(SIMILARITY, pairs).frame(), "bert_score", config)
    with job.run.step("Computing Self-BLEU", spark):
        varied = averages(job.write_table(DIVERSITY, diversity(questions)).frame(), "self_bleu", config)
    summary = {name: {"self_bleu": varied.get(name, {}), "bert_score": alike.get(name)} for name in by_generator}
    page = job.page("analyze.html", summary=summary)
    return Output(summary, page=page, terminal=partial(_print_summary, summary), details=VERSION)


def _print_summary(by_generator: dict[str, Any]) -> None:
    rows = [
        [name, kind, decimal(own["mean"], 3), decimal((summary["bert_score"] or {}).get(kind, {}).get("mean"), 3)]
        for name, summary in by_generator.items()
        for kind, own in summary["self_bleu"].items()
    ]
    print_table(("Generator", "Kind", "Self-BLEU", "BERTScore"), rows, 2)
