"""Building the index beside plain Spark, its size, and novelty runs from it."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.dataset as ds

from benchmarks.bench_novelty import novelty, training_scores
from benchmarks.make_corpus import workload
from benchmarks.measure import measure, median, ravenry, report

K = 5


def run(folder: Path, quick: bool) -> None:
    small, large = (workload(folder, n // 100, 20) if quick else workload(folder, n) for n in (10_300_000, 103_000_000))
    _ngram_tables(small, large)
    _novelty_runs(large, 1 if quick else 3)


def _ngram_tables(small: Path, large: Path) -> None:
    """Each line is a document, because that is all that plain Spark's NGram can do."""
    flags = "--tokenizer", "whitespace", "--no-lookup", "--line-documents", "--ngrams", K
    ours = [
        ravenry("index", "--corpus", data / "train.txt", *flags, "--out", data / "ngram-index")
        for data in (small, large)
    ]
    peer = measure(sys.executable, "-m", "benchmarks.peer_spark_ngrams", small / "train.txt", K, small / "peer-ngrams")
    if _digest(small / "ngram-index" / "tables" / "ngrams") != _digest(small / "peer-ngrams"):
        raise SystemExit("The n-gram table differs from plain Spark's.")
    report("10M tokens: ravenry index --ngrams 5", ours[0])
    report("10M tokens: plain Spark", peer)
    ratio, growth = peer.seconds / ours[0].seconds, ours[1].seconds / ours[0].seconds
    report("Speed-up with equal tables (target 2x)", f"{ratio:.2f}x", ratio >= 2)
    report("103M tokens: ravenry index --ngrams 5", ours[1])
    report("Time for ten times the corpus (target 10x or less)", f"{growth:.2f}x", growth <= 10)
    for n in (2, K):
        joined = novelty(large, "--index", large / "ngram-index", "--method", "join", "--max-n", n)
        report(f"103M tokens: novelty by join, n up to {n}", joined)


def _novelty_runs(data: Path, repeats: int) -> None:
    text, index = data / "train.txt", data / "index"
    built = ravenry("index", "--corpus", text, "--eos", "<eos>", "--no-lookup", "--out", index)
    report("103M tokens: ravenry index", built)
    share = sum(file.stat().st_size for file in (index / "tables" / "tokens").rglob("*.parquet")) / text.stat().st_size
    report("Token shards over the text's size (target 60%)", f"{share:.0%}", share < 0.6)
    ways = {
        "text": ("--corpus", text, "--eos", "<eos>"),
        "index": ("--index", index),
        "text, word tokenizer": ("--corpus", text, "--eos", "<eos>", "--tokenizer", "word"),
    }
    runs: dict[str, list] = {name: [] for name in ways}
    expected = None
    for _ in range(repeats):  # in turn, so that a slow spell of the machine falls on all of them
        for name, flags in ways.items():
            runs[name].append(novelty(data, *flags))
            expected = training_scores(data) if expected is None else expected
            if not np.array_equal(training_scores(data), expected):
                raise SystemExit(f"The scores from {name} differ.")
    for name, measured in runs.items():
        report(f"103M tokens: novelty from {name}", median(measured))
    ratio = median(runs["index"]).seconds / median(runs["text"]).seconds
    report("Index over text (target 1x or less)", f"{ratio:.2f}x", ratio <= 1)


def _digest(folder: Path) -> tuple[int, int]:
    """The number of rows, and a sum of their hashes, which does not depend on their order."""
    rows = total = 0
    for batch in ds.dataset(folder).to_batches(columns=["n", "ngram", "count"]):
        rows += len(batch)
        total += int(pd.util.hash_pandas_object(batch.to_pandas(), index=False, categorize=False).to_numpy().sum())
    return rows, total % 2**64
