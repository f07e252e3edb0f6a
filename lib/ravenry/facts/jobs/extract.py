"""`ravenry facts extract`: a knowledge graph of any layout as one table of distinct triples."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.facts.config import FactsExtractConfig
from ravenry.facts.originals import write_tuples
from ravenry.facts.reading.graph import Graph, open_graph
from ravenry.facts.tables import RELATIONS, TRIPLES, VERSION
from ravenry.report.numbers import number
from ravenry.report.terminal import print_table
from ravenry.runtime.frames import collected

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def extract(job: Job, config: FactsExtractConfig) -> Output:
    graph = open_graph(job.session, job.run, config.kg, config)
    _, summary = write_graph(job, graph, config)
    rows = [[name, number(count)] for name, count in summary["triples"].items()]
    page = job.page("extract.html", graph=graph, summary=summary)
    return Output({graph.name: summary}, {}, page, partial(print_table, ("Relation", "Triples"), rows), VERSION)


def write_graph(job: Job, graph: Graph, config: FactsExtractConfig) -> tuple[DataFrame, dict[str, Any]]:
    """Write the tables of triples and relations. Returns the triples as written, and their counts."""
    from pyspark.sql import functions as F

    spark, run = job.spark(), job.run
    with run.step("Extracting triples", spark):
        triples = job.write_table(TRIPLES, graph.triples(spark)).frame()
        relations = [relation._asdict() for relation in graph.relations.values()]
        job.draft.write_table(RELATIONS.name, RELATIONS.of(relations))
        sizes = collected(triples.groupBy("relation").count()).sort_by("relation").to_pydict()
        entities = triples.select(F.explode(F.array("subject_id", "object_id"))).distinct().count()
        facts, rows = sum(sizes["count"]), len(graph.rows) if isinstance(graph.rows, pa.Table) else graph.rows.count()
    if rows > facts:
        run.skip({"repeated_triples": rows - facts}, "The graph repeats triples", "Each counts once.")
    summary = {"entities": entities, "relations": len(relations), "facts": facts}
    if config.original_files:
        with run.step("Writing the original's tuples", spark):
            write_tuples(job.draft, graph.name, graph.relations, triples, summary)
    return triples, summary | {"triples": dict(zip(sizes["relation"], sizes["count"], strict=True))}
