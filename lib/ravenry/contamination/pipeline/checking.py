"""The whole check, from the benchmarks as they were read to their graded items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.doubts import doubts_about
from ravenry.contamination.method.findings import FLAGGED
from ravenry.contamination.pipeline.documents import HoldingDocuments, ItemName
from ravenry.contamination.pipeline.items import GradedItems, graded_items
from ravenry.contamination.pipeline.reviewing import count_overruled, leak_rows, review_leaks
from ravenry.contamination.pipeline.searching import grade_items
from ravenry.contamination.reading.benchmark import Benchmark
from ravenry.contract.rewordings import Overruled, pair_row
from ravenry.contract.tables import Row
from ravenry.corpus.census import mismatch
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Corpus
from ravenry.io.passages import Rows
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.methods import ALIGNMENT_KERNELS, SEARCH_KERNELS, open_search, start_for_search
from ravenry.search.similar.deciding import Deciders
from ravenry.search.similar.shortlist import BY_WORDS


class Checked(NamedTuple):
    benchmarks: Sequence[Benchmark]
    items: GradedItems
    documents: HoldingDocuments
    tokenizer: Tokenizer
    corpus: dict[str, Any]
    """What `summary.json` says of it."""
    pairs: list[Row]
    """The rows of that table. Each also has its item's `row` among all items, and a rewording its `excerpt`."""
    unsought: Counter[str]
    """For each benchmark, how many of its kept items are too short or too alike to be sought in other words."""
    overruled: dict[str, Overruled]


def check_benchmarks(
    session: Session,
    corpus: Corpus,
    benchmarks: Sequence[Benchmark],
    options: ContaminationOptions,
    deciders: Deciders,
    run: Run,
) -> Checked:
    texts = Sequences.of_texts([item.text for own in benchmarks for item in own.items], corpus.tokenizer)
    bounds = np.append(0, texts.stops)[np.cumsum([0, *(len(own.items) for own in benchmarks)])].tolist()
    for benchmark, start, stop in zip(benchmarks, bounds, bounds[1:], strict=False):
        if start == stop:
            raise InputError(f"No item of the benchmark {benchmark.name} has any words. Choose its text with --column.")
        run.inputs.setdefault("benchmarks", {})[benchmark.name] = {
            "files": [file.source.path for file in benchmark.files],
            **Rows([item.text for item in benchmark.items]).fingerprint(),
        }
    run.inputs["corpus"] = corpus.fingerprint()
    start_for_search(session, corpus, [*SEARCH_KERNELS, *ALIGNMENT_KERNELS])
    search = open_search(session, corpus, run)
    searched = grade_items(search, [own.items for own in benchmarks], texts, options, deciders)
    every = [item for own in benchmarks for item in own.items]
    leaks = review_leaks(searched, every, deciders)
    items, census = graded_items(search, benchmarks, texts, searched, options.examples), search.census
    assert census is not None
    for benchmark, start, stop in zip(benchmarks, bounds, bounds[1:], strict=False):
        own = items.table.filter(pc.field("benchmark") == benchmark.name)
        warnings = mismatch(census, texts.census(start, stop), benchmark.name)
        run.warn_of([warnings, *doubts_about(benchmark.name, own, census.tokens, options)])
    names = [ItemName(own.name, number, item.id) for own in benchmarks for number, item in enumerate(own.items)]
    documents = HoldingDocuments(session, corpus, searched, names, options.by)
    verbatim, is_sought = {leak.row for leak in leaks}, searched.is_sought
    pairs = [row | names[row["row"]]._asdict() for row in leak_rows(leaks, searched, every, items.matches)]
    pairs += [
        pair_row(pair, every[pair.text].question, every[pair.text].passage)
        | names[pair.text]._asdict()
        | {"row": pair.text, "excerpt": pair.quotation.excerpt}
        for pair in searched.pairs
        if pair.text not in verbatim or pair.decided_by != BY_WORDS
    ]
    grades = searched.grades
    pairs.sort(key=lambda pair: (grades[pair["row"]].verdict not in FLAGGED, -grades[pair["row"]].score, pair["row"]))
    unsought = [] if is_sought is None else np.flatnonzero(~is_sought).tolist()
    kept = Counter(names[item].benchmark for item in unsought if grades[item].verdict not in FLAGGED)
    described = search.corpus_size() | corpus.tokenizer.describe()
    overruled = count_overruled(leaks, pairs, deciders)
    return Checked(benchmarks, items, documents, corpus.tokenizer, described, pairs, kept, overruled)
