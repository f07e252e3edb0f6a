"""`ravenry contamination`: check the benchmarks, sum up, and write them and the corpus without the leaks."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contamination import CONTAMINATION
from ravenry.contamination.config import ContaminationConfig, ContaminationOptions
from ravenry.contamination.method.findings import REJECTED, REWORDED, SHARED, VERBATIM, VERDICTS
from ravenry.contamination.method.gain import Scored, gain_figures
from ravenry.contamination.pipeline.checking import Checked, check_benchmarks
from ravenry.contamination.pipeline.cleaning import CorpusCleaner
from ravenry.contamination.pipeline.documents import totals_by_group
from ravenry.contamination.reading.benchmark import Benchmark, name_benchmarks
from ravenry.contamination.reading.scores import Metrics, read_with_scores
from ravenry.contamination.report import render_report
from ravenry.contamination.tables import CORPUS_COUNTS, CORPUS_FILES, DOCUMENTS, GROUPS, ITEMS, PAIRS
from ravenry.contamination.terminal import print_summary
from ravenry.contract.estimates import ratio, top_documents
from ravenry.contract.groups import doubt_field
from ravenry.contract.result import Output
from ravenry.contract.rewordings import open_deciders, search_figures, what_was_not_sought
from ravenry.contract.runner import Job, run_command
from ravenry.contract.tables import Row
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.tokens import Corpus
from ravenry.io.sources import TextSource
from ravenry.report.numbers import counted
from ravenry.report.spreadsheets import flat_csv
from ravenry.runtime.results import CLEAN_CORPUS, Draft
from ravenry.sample import FOLDER
from ravenry.search.similar.shortlist import DOUBTFUL

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame


_MEASURED = ["item", "contaminated", "verdict", "score", "tokens", "longest", "covered", "found_in"]


def contamination(job: Job, config: ContaminationConfig) -> Output:
    corpus = open_corpus(job.session, config.corpus, config.index, config, job.run)
    cleaner = CorpusCleaner.of(job.session, corpus, config.corpus, config.out) if config.clean_corpus else None
    return check_corpus(job, corpus, name_benchmarks(config.benchmark), config, cleaner)


def check_corpus(
    job: Job,
    corpus: Corpus,
    sources: Mapping[str, TextSource],
    options: ContaminationOptions,
    cleaner: CorpusCleaner | None = None,
) -> Output:
    benchmarks, scores = read_with_scores(job.session, sources, options, job.run)
    deciders = open_deciders(job, corpus, options)
    checked = check_benchmarks(job.session, corpus, benchmarks, options, deciders, job.run)
    job.run.warn_of(deciders.doubts())
    search = search_figures(options, corpus, deciders, checked.corpus["tokens"])
    search["sought"] &= options.rule == "graded"
    items = {own.name: checked.items.table.filter(pc.field("benchmark") == own.name) for own in benchmarks}
    with job.run.step("Measuring"):
        summary = {own.name: _figures(own, items[own.name], scores[own.name], options) for own in benchmarks}
    for name, figures in summary.items():
        figures |= _rewording_figures(name, items[name], checked, options) if search["sought"] else {}
        figures |= {"overruled": asdict(checked.overruled[name])} if options.verdicts else {}
    unquoted = {} if options.examples else dict.fromkeys(("source_text", "source_context"))
    tables = {ITEMS: checked.items.table, DOCUMENTS: checked.documents.table()}
    tables[PAIRS] = PAIRS.of(row | unquoted for row in checked.pairs)
    limits = _limits(search, summary, options, corpus)
    groups: dict[str, list[Row]] = {name: [] for name in summary}
    if options.by:
        tables[GROUPS] = totals_by_group(tables[DOCUMENTS])
        doubt_field(options.by, tables[GROUPS]["group"].to_pylist(), job.run)
        for row in tables[GROUPS].to_pylist():
            groups[row["benchmark"]].append(row)
    cleaned = None
    if cleaner:
        tables[CORPUS_FILES] = _write_clean_corpus(job, cleaner, checked, tables.pop(DOCUMENTS))
        cleaned = {name: sum(tables[CORPUS_FILES][name].to_pylist()) for name in CORPUS_COUNTS}
    output = Output(
        summary,
        tables,
        partial(render_report, job.run, options, checked, summary, cleaned, groups, limits),
        details={"corpus": checked.corpus, "rewordings": search} | ({"clean_corpus": cleaned} if cleaned else {}),
        files=partial(_write_files, checked, items, tables[PAIRS]),
        attributes={"cleaned": cleaned},
    )
    if isinstance(options, ContaminationConfig):
        output.terminal = partial(print_summary, summary, benchmarks, groups, cleaned, limits, options)
    return output


def _write_clean_corpus(job: Job, cleaner: CorpusCleaner, checked: Checked, listed: pa.Table | DataFrame) -> pa.Table:
    """Write the table of documents, and the corpus without them. Returns a row per file."""
    spark = job.run.spark_if_used(job.session)
    with job.run.step("Listing the documents", spark):
        stored = job.write_table(DOCUMENTS, listed)
        documents = stored.frame() if spark else stored.arrow()
        checked.documents.check_unchanged()
    with job.run.step("Writing the clean corpus", spark):
        return cleaner.write(checked, documents, job.draft.claim(CLEAN_CORPUS), job.draft.format)


def _write_files(checked: Checked, items: Mapping[str, pa.Table], pairs: pa.Table, draft: Draft) -> None:
    checked.documents.check_unchanged()  # the table of documents has just read the corpus again
    draft.write_text("pairs.csv", flat_csv(pairs))
    for benchmark in checked.benchmarks:
        clean = iter(pc.invert(items[benchmark.name]["contaminated"]).to_pylist())
        for file in benchmark.files:
            kept = list(islice(clean, len(file.items)))
            draft.write_bytes(f"clean/{benchmark.name}/{file.source.name}", file.keeping(kept))


def _figures(benchmark: Benchmark, table: pa.Table, metrics: Metrics, options: ContaminationOptions) -> dict[str, Any]:
    rows = table.select(_MEASURED).to_pandas()
    return {
        "rule": options.rule,
        "items": len(rows),
        "contaminated": int(rows.contaminated.sum()),
        "clean": int((~rows.contaminated).sum()),
        "verdicts": {verdict: int((rows.verdict == verdict).sum()) for verdict in VERDICTS},
        "short": int((rows.tokens < options.ngram).sum()),
        "rate": ratio(rows.contaminated, 1, rows["item"], options),
        "coverage": ratio(rows.covered, rows.tokens, rows["item"], options),
        "longest": int(rows.longest.max()),
        "layouts": list(dict.fromkeys(file.layout.name for file in benchmark.files if file.items)),
        "columns": list(dict.fromkeys(column for file in benchmark.files for column in file.columns)),
        "documents": top_documents(table.filter(table["contaminated"])["spans"].to_pylist()),
        "scores": {name: _gain(rows, metrics, name, options) for name in metrics},
    }


def _rewording_figures(name: str, table: pa.Table, checked: Checked, options: ContaminationOptions) -> dict[str, Any]:
    rows = table.select(_MEASURED).to_pandas()
    doubted = {row["item"] for row in checked.pairs if (row["benchmark"], row["decision"]) == (name, DOUBTFUL)}
    return {
        "verbatim_rate": ratio(rows.verdict.isin(VERBATIM), 1, rows["item"], options),
        "reworded_rate": ratio(rows.verdict == REWORDED, 1, rows["item"], options),
        "doubtful": len(doubted.intersection(rows["item"][~rows.contaminated & (rows.verdict != REJECTED)])),
        "unsought": checked.unsought[name],
    }


def _limits(
    search: Mapping[str, Any], summary: Mapping[str, Any], options: ContaminationOptions, corpus: Corpus
) -> list[str]:
    """What the search for rewordings left open, in sentences."""
    without = f"the tokenizer is {corpus.tokenizer.name}" if options.rule == "graded" else f"--rule {options.rule}"
    limits = [what_was_not_sought(search, without if options.reworded else "--no-reworded")]
    for key, wording in (
        ("unsought", "Too short or too much like other items to be found by their words if reworded: {}."),
        ("doubtful", "Kept, with a doubtful rewording in pairs.csv, which --judge or --verdicts can decide: {}."),
    ):
        counts = [f"{counted(own[key], 'item')} of {name}" for name, own in summary.items() if own.get(key)]
        limits += [wording.format(", ".join(counts))] * bool(counts)
    return limits


def _gain(rows: pd.DataFrame, metrics: Metrics, name: str, options: ContaminationOptions) -> dict[str, Any]:
    items = sorted(metrics[name])
    totals, weights = np.array([metrics[name][item] for item in items], float).T
    scored = rows.iloc[items]
    is_no_leak = scored.verdict.isin([SHARED, REJECTED])
    leak_scores = scored.score.mask(is_no_leak, 0).mask(scored.verdict == REWORDED, 1).to_numpy()
    figures = Scored(totals, weights, scored.contaminated.to_numpy(), leak_scores)
    return gain_figures(figures, options.resamples, options.seed)


def warm_up(folder: str) -> None:
    corpus, benchmark = FOLDER / "corpus.jsonl", Path(f"{folder}.txt")
    words = json.loads(corpus.read_text("utf-8").partition("\n")[0])["text"].split()
    benchmark.write_text(" ".join([*words[:20], "edited", *words[21:40]]), "utf-8")
    run_command(CONTAMINATION, ContaminationConfig(corpus=[str(corpus)], benchmark=[str(benchmark)], out=folder), None)
