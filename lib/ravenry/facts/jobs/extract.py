"""`ravenry facts extract`: a knowledge graph of any layout as one table of distinct triples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contract.released_results import DictResult
from ravenry.facts.config import FactsExtractConfig
from ravenry.facts.originals.writing import write_tuples
from ravenry.facts.reading.graph import EXTRACT_JOB, Graph, open_graph
from ravenry.facts.tables import RELATIONS, write_and_reopen, write_summary
from ravenry.report.numbers import number
from ravenry.report.page import render_page, write_report
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.frames import collected
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def run_facts_extract(config: FactsExtractConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry facts extract`. The result is also a dict of the summary by graph.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.FactsExtractConfig(kg="trex/", layout="trex", out="out/extract")
        ravenry.run_facts_extract(config, spark).summary
    """
    run, session = Run(EXTRACT_JOB, config), Session(spark, config.spark_conf)
    folder = ResultFolder(session, config.out, run.job, config.format, [config.kg])
    graph = open_graph(session, run, config.kg, config)
    run.spark(session)
    with folder.writing(run) as draft:
        _, summary = write_graph(session, run, draft, graph, config)
        write_summary(draft, {graph.name: summary})
        write_report(draft, render_page("ravenry.facts", "extract.html", run, graph=graph, summary=summary))
    return DictResult(session, folder.location, {graph.name: summary})


def write_graph(
    session: Session, run: Run, draft: Draft, graph: Graph, config: FactsExtractConfig
) -> tuple[DataFrame, dict[str, Any]]:
    """Write the tables of triples and relations. Returns the triples as written, and their counts."""
    from pyspark.sql import functions as F

    spark = session.get()
    with run.step("Extracting triples", spark):
        triples = write_and_reopen(session, draft, "triples", graph.triples(spark), config.format)
        relations = [relation._asdict() for relation in graph.relations.values()]
        draft.write_table("relations", pa.Table.from_pylist(relations, RELATIONS))
        sizes = collected(triples.groupBy("relation").count()).sort_by("relation").to_pydict()
        entities = triples.select(F.explode(F.array("subject_id", "object_id"))).distinct().count()
        facts, rows = sum(sizes["count"]), len(graph.rows) if isinstance(graph.rows, pa.Table) else graph.rows.count()
    if rows > facts:
        run.skip({"repeated_triples": rows - facts}, "The graph repeats triples", "Each counts once.")
    summary = {"entities": entities, "relations": len(relations), "facts": facts}
    if config.original_files:
        with run.step("Writing the original's tuples", spark):
            write_tuples(draft, graph.name, graph.relations, triples, summary)
    return triples, summary | {"triples": dict(zip(sizes["relation"], sizes["count"], strict=True))}


def print_summary(result: DictResult, config: FactsExtractConfig) -> None:
    (summary,) = result.values()
    print_table(("Relation", "Triples"), [[name, number(count)] for name, count in summary["triples"].items()])
    print_report(config.out)
