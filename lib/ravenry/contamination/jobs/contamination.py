"""`ravenry contamination`."""

from __future__ import annotations

import heapq
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contamination.config import ContaminationConfig, ContaminationOptions
from ravenry.contamination.reading.benchmark import BenchmarkFile, read_benchmark
from ravenry.contamination.result import SCHEMA, ContaminationResult, strength
from ravenry.contract.overlaps import QUOTE, Row, add_excerpts, ask_corpus, limits_of, overlap_columns
from ravenry.corpus.census import mismatch
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Corpus
from ravenry.io.passages import Rows, file_stem, split_name
from ravenry.report.numbers import MISSING, counted, number, percent
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.search.methods import open_search
from ravenry.search.questions import Answers, Phrase, Questions

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CONTAMINATION_JOB = "contamination"
_FEWEST_DOUBTED_ITEMS, _FEWEST_DOUBTED_TOKENS = 3, 30
_SMALL_CORPUS_TOKENS = 10_000


def run_contamination(config: ContaminationConfig, spark: SparkSession | None = None) -> ContaminationResult:
    """Run `ravenry contamination`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.ContaminationConfig(corpus=["train/"], benchmark=["test.jsonl"], out="out/contamination")
        ravenry.run_contamination(config, spark).summary
    """
    run, session = Run(CONTAMINATION_JOB, config), Session(spark, config.spark_conf, brief=True)
    sources = name_benchmarks(config.benchmark)
    folder = ResultFolder(session, config.out, run.job, config.format, [*config.corpus, *sources.values()])
    result = check_benchmarks(
        session, open_corpus(session, config.corpus, config.index, config, run), sources, config, run
    )
    result.write_to(folder)
    return result


def name_benchmarks(items: Sequence[str]) -> Mapping[str, Any]:
    sources: dict[str, str] = {}
    for name, location in map(split_name, items):
        name = name or re.sub(r"[*?\[\]]", "", file_stem(location.removeprefix("table:"))).strip(".") or "benchmark"
        if re.search(r"[/\\]|^\.", name):
            raise InputError(f"A benchmark's name becomes a folder's, so it cannot be {name!r}. Leave out / and dots.")
        if name in sources:
            raise InputError(f"{sources[name]} and {location} would both be called {name!r}. Name them with NAME=PATH.")
        sources[name] = location
    return sources


def check_benchmarks(
    session: Session, corpus: Corpus, sources: Mapping[str, Any], options: ContaminationOptions, run: Run
) -> ContaminationResult:
    with run.step("Reading the benchmark"):
        benchmarks = {name: read_benchmark(session, source, options, run) for name, source in sources.items()}
        sequences = {name: _tokenize_items(name, files, corpus, run) for name, files in benchmarks.items()}
    run.inputs["corpus"] = corpus.fingerprint()
    tokens = {name: own.as_tuples() for name, own in sequences.items()}
    limits = limits_of(options)._replace(min_span=min(options.min_span, options.ngram))
    search, questions = open_search(session, corpus, run), Questions([text for own in tokens.values() for text in own])
    answers, census = ask_corpus(search, questions, limits), search.census
    assert census is not None
    rows: list[Row] = []
    shown: list[Row] = []
    for name, files in benchmarks.items():
        rows += (own := list(_rows(name, files, tokens[name], answers, options.ngram)))
        shown += heapq.nlargest(options.examples, (row for row in own if row[QUOTE]), key=strength)
        if warning := mismatch(census, sequences[name].census(0, len(sequences[name].ids)), name):
            run.warn(warning)
        if doubt := _doubt_about(name, own, census.tokens):
            run.warn(doubt)
    add_excerpts(search, shown)
    described = {"name": corpus.name, "tokens": census.tokens, "documents": census.documents}
    table = pa.Table.from_pylist(rows, SCHEMA)
    return ContaminationResult(session, run, options, benchmarks, table, described | corpus.tokenizer.describe())


def _doubt_about(name: str, rows: Sequence[Row], corpus_tokens: int) -> str | None:
    """A clean benchmark is an ordinary result, but not one whose every item is flagged or shares not even two words."""
    flagged = sum(row["contaminated"] for row in rows)
    if len(rows) >= _FEWEST_DOUBTED_ITEMS and flagged >= 0.9 * len(rows):
        return (
            f"{flagged:,} of the {len(rows):,} items of {name} are flagged. Check that the corpus does not include the "
            "benchmark's own files, and that the matches are not an instruction that all items share."
        )
    expected = 2 if corpus_tokens >= _SMALL_CORPUS_TOKENS else 1
    if sum(row["tokens"] for row in rows) >= _FEWEST_DOUBTED_TOKENS and max(row["longest"] for row in rows) < expected:
        return (
            f"No item of {name} shares {'two tokens in a row' if expected > 1 else 'even one token'} with the corpus. "
            "That usually means the wrong column, encoding or tokenizer, so do not take the benchmark for clean."
        )
    return None


def _tokenize_items(name: str, files: Sequence[BenchmarkFile], corpus: Corpus, run: Run) -> Sequences:
    texts = [item.text for file in files for item in file.items]
    run.inputs.setdefault("benchmarks", {})[name] = {
        "files": [file.path for file in files],
        **Rows(texts).fingerprint(),
    }
    sequences = Sequences.of_texts(texts, corpus.tokenizer)
    if not sequences.sizes.any():
        raise InputError(f"No item of the benchmark {name} has any words. Choose its text with --column.")
    if empty := int((sequences.sizes == 0).sum()):
        run.warn(f"{name} has {counted(empty, 'item')} with no words. Those count as clean.")
    return sequences


def _rows(
    name: str, files: Sequence[BenchmarkFile], tokens: Sequence[Phrase], answers: Answers, n: int
) -> Iterator[Row]:
    items = ((file.path, item) for file in files for item in file.items)
    for position, ((path, item), text) in enumerate(zip(items, tokens, strict=True)):
        overlap = answers.overlaps[text]
        named = {"benchmark": name, "item": position, "file": path, **item._asdict()}
        yield named | overlap_columns(text, overlap) | {"contaminated": overlap.longest >= n or overlap.whole.count > 0}


def print_summary(result: ContaminationResult, config: ContaminationConfig) -> None:
    summary = result.summary
    rows = [
        [
            name,
            ", ".join(own["columns"]) or MISSING,
            *(number(own[key]) for key in ("items", "contaminated", "clean")),
            percent(own["coverage"]["value"]),
            number(own["longest"]),
        ]
        for name, own in summary.items()
    ]
    print_table(("Benchmark", "Columns", "Items", "Flagged", "Clean", "Coverage", "Longest\noverlap"), rows, 2)
    print_line(f"Clean subset: {os.path.join(config.out, 'clean')}")
    print_report(config.out)
