"""Reading a knowledge graph in any layout, and the results of the steps that read one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract.result import Result, find_step, open_step
from ravenry.facts import FACTS_EXTRACT, FACTS_QUESTIONS
from ravenry.facts.config import GraphOptions
from ravenry.facts.reading.layouts import Fact, FileLayout, layout_of
from ravenry.facts.reading.placeholders import Placeholders
from ravenry.facts.reading.relations import GOOGLE_RE, Relation, read_relations
from ravenry.facts.reading.triples import distinct_triples, table_rows
from ravenry.facts.tables import FORMAT, RELATIONS, TRIPLES, note_step
from ravenry.io.blocks import Faults
from ravenry.io.cells import row_id
from ravenry.io.listing import TABLE_PREFIX, Listing, list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import file_stem
from ravenry.io.rows import Values
from ravenry.io.spark_tables import open_table
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import as_frame, collected
from ravenry.runtime.paths import folder_path
from ravenry.runtime.record import Run
from ravenry.runtime.rows import table_of
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class Graph(NamedTuple):
    name: str
    relations: dict[str, Relation]
    """Those that have data, in order of name."""
    rows: pa.Table | DataFrame
    """`TRIPLES`, with any repeats."""

    def triples(self, spark: SparkSession) -> DataFrame:
        return distinct_triples(as_frame(spark, self.rows) if isinstance(self.rows, pa.Table) else self.rows)

    def distinct(self, *columns: str) -> pa.Table:
        """The distinct values of some columns, on the driver. Rows from files need no Spark for it."""
        if isinstance(self.rows, pa.Table):
            return self.rows.group_by(columns).aggregate([])
        return collected(self.rows.select(*columns).distinct())


def open_graph(session: Session, run: Run, location: str, options: GraphOptions) -> Graph:
    given = _relations_at(session, options.relations, options) if options.relations else None
    jobs = FACTS_EXTRACT.name, FACTS_QUESTIONS.name
    stored = None if location.startswith(TABLE_PREFIX) else find_step(session, location, jobs, FORMAT)
    if stored:
        note_step(stored, run, warnings=stored.record["job"] == FACTS_EXTRACT.name and given is None)
        own = {row["relation"]: Relation(**row) for row in RELATIONS.stored(session, location).arrow().to_pylist()}
        relations = {name: (given or {}).get(name, relation) for name, relation in own.items()}
        triples = TRIPLES.stored(session, location).frame()
        if "keep_placeholders" not in stored.record["settings"]:  # an earlier ravenry did not look for them
            triples = table_rows(triples, location, options, run)
        return Graph(next(iter(stored.summary)), relations, triples)
    if options.layout is None:
        raise InputError(f"Say how {location} is stored, with --layout trex, google_re, wiki_bio, umls or table.")
    listing, layout = list_inputs(session, [location], "knowledge graph"), layout_of(options)
    run.inputs["kg"] = listing.fingerprint()
    root = f"{folder_path(location)}/"
    name = location.removeprefix(TABLE_PREFIX) if location.startswith(TABLE_PREFIX) else file_stem(root)
    # Each file goes by its path from the graph's folder, without its suffixes.
    stems = {
        file.path: os.path.join(os.path.dirname(file.path.removeprefix(root)), file_stem(file.path))
        for file in listing.files
    }
    if own_file := next((path for path, stem in stems.items() if stem == layout.relations), None):
        given = given or _relations_at(session, own_file, options)
    data = {
        path: stem
        for path, stem in stems.items()
        if path not in (own_file, options.relations and folder_path(options.relations))
        and os.path.basename(stem).upper() not in ("README", "LICENSE")
    }
    if options.layout == "table":
        rows = _table(session, run, listing, data, layout, options)
        return with_templates(Graph(name, {}, rows), given or {}, run)
    if given is None and options.layout != "google_re":
        raise InputError(
            f"{location} has no {layout.relations}.jsonl, which the {options.layout} layout needs. "
            "Give the graph's own folder, or name the file with --relations."
        )
    return _folder(session, run, Graph(name, given or GOOGLE_RE, None), data, layout, options)


def with_templates(graph: Graph, given: Mapping[str, Relation], run: Run) -> Graph:
    """Give each relation of a table its template, or else a generic one."""
    if not (names := sorted(graph.distinct("relation")["relation"].to_pylist())):
        raise InputError(f"The knowledge graph {graph.name} holds no triple.")
    if lacking := [name for name in names if name not in given]:
        example = Relation.generic(lacking[0]).template
        run.warn(f"No template was given for {some(lacking)}, so one like {example!r} is used. See --relations.")
    return graph._replace(relations={name: given.get(name) or Relation.generic(name) for name in names})


def _relations_at(session: Session, location: str, options: GraphOptions) -> dict[str, Relation]:
    files = list_inputs(session, [location], "relations file").files
    if len(files) != 1:
        raise InputError(f"--relations takes one file, and {location} is not one.")
    typed = options.layout not in ("wiki_bio", "umls", "ctd")
    return read_relations(session, files[0].path, options.encoding_of_corpus, typed)


def _table(
    session: Session, run: Run, listing: Listing, paths: Iterable[str], layout: FileLayout, options: GraphOptions
) -> pa.Table | DataFrame:
    rows = _rows(session, run, dict.fromkeys(paths), layout, options)
    frames = [table_rows(open_table(session.get(), table), table.name, options, run) for table in listing.tables]
    if not frames:
        return rows
    return reduce(lambda one, other: one.unionByName(other), frames, as_frame(session.get(), rows))


def _folder(
    session: Session, run: Run, graph: Graph, stems: Mapping[str, str], layout: FileLayout, options: GraphOptions
) -> Graph:
    matches = {path: layout.data.fullmatch(stem) for path, stem in stems.items() if suffixes(path)[0] != "text"}
    files = {path: found[1] for path, found in matches.items() if found and found[1] in graph.relations}
    rows = _rows(session, run, files, layout, options)
    if not (names := sorted(pc.unique(rows["relation"]).to_pylist())):
        raise InputError(
            f"The knowledge graph {graph.name} holds no triple of {some(graph.relations)}. "
            f"The {options.layout} layout keeps them in files named like {layout.example}. Check --kg and --layout."
        )
    if unread := [stems[path] for path in stems if path not in files]:
        run.skip({"other_files": len(unread)}, "Files belong to no listed relation", f"Not read: {some(unread)}.")
    if empty := [name for name in graph.relations if name not in names]:
        run.skip({"relations_without_data": len(empty)}, "Relations have no data", f"Skipped: {some(empty)}.")
    return Graph(graph.name, {name: graph.relations[name] for name in names}, rows)


def _rows(
    session: Session, run: Run, files: Mapping[str, str | None], layout: FileLayout, options: GraphOptions
) -> pa.Table:
    faults, placeholders = Faults(options.skip_bad_records), Placeholders()

    def parse(values: Values) -> list[tuple[Fact, str | None]]:
        return [(fact, row_id(values.get("id"))) for fact in layout.parse(values)]

    def facts() -> Iterator[tuple[Any, ...]]:
        positions = count()
        for path, of_file in files.items():
            rows = layout.fields.read_file(session, path, options.encoding_of_corpus, parse, faults)
            for (relation, subject_id, subject, object_id, object, *more), id in chain.from_iterable(rows):
                if options.keep_placeholders or placeholders.allows(subject_id, subject, object_id, object):
                    entities = subject_id or subject, subject, object_id or object, object
                    yield relation or of_file, *entities, *more, next(positions), id

    with run.step("Reading the graph"):
        rows = table_of(facts(), TRIPLES.schema)
    run.skip(faults.counts, "Bad rows of the graph were skipped", "A fact that is lost may be drawn as a false one.")
    placeholders.report("the graph", run)
    return rows


def open_questions(session: Session, folders: Sequence[str], run: Run) -> list[Result]:
    """Two results may not be of one graph and one generator, since their questions would share ids."""
    seen: dict[tuple[str, str], Result] = {}
    for folder in folders:
        stored = open_step(session, folder, FACTS_QUESTIONS.name, FORMAT)
        ((graph, summary),) = stored.summary.items()
        if (earlier := seen.setdefault((graph, summary["generator"]), stored)) is not stored:
            both = f"{earlier.folder} and {folder} both hold the {summary['generator']} questions of {graph}"
            raise InputError(f"{both}. Give one of them.")
        note_step(stored, run)
    return list(seen.values())
