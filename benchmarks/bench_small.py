"""Whole commands on 10 MB of prose with no Java, and a cold count from an index, beside a release if one is given."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.leaks import write_corpus
from benchmarks.measure import Measured, measure, median, ravenry, released, report

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
_PHRASE = "out of the window"
_TEXTS, _WORDS = 100, 200
_SAME_READING = {
    "count": ("--tokenizer", "word"),
    "novelty": ("--tokenizer", "word"),
    "trace": ("--tokenizer", "plain", "--no-reworded"),
    "contamination": ("--tokenizer", "prose", "--no-reworded"),
}
"""The flags under which a result can be checked against that of release 0.1. Timed runs have no such flags."""


def run(folder: Path, quick: bool) -> None:
    if not REFERENCE.is_dir():
        report("Small input", "skipped: its data is not in ../shared/reference")
        return
    shutil.rmtree(folder := folder / "small", ignore_errors=True)
    write_corpus(REFERENCE, corpus := folder / "corpus", 3_000_000 if quick else 9_600_000, 10, 1, 1)
    report("Corpus", f"{sum(path.stat().st_size for path in corpus.rglob('*.jsonl')) / 1e6:.1f} MB")
    texts = _write_texts(corpus, folder / "texts.jsonl")
    commands: dict[str, Sequence[object]] = {
        "count": [_PHRASE],
        "trace": ["--generations", texts],
        "novelty": ["--generations", texts],
        "contamination": ["--benchmark", REFERENCE / "benchmarks/gsm8k_test.jsonl"],
    }
    for name, flags in commands.items():
        _compare(folder, name, [name, "--corpus", corpus, *flags], 1 if quick else 3)
    _cold_count(folder, corpus, 1 if quick else 7)


def _write_texts(corpus: Path, path: Path) -> Path:
    """Half of each text is a copy, and the other half has the same words backwards."""
    lines = next(corpus.rglob("*.jsonl")).read_text().splitlines()[:_TEXTS]
    copies = [json.loads(line)["text"].split()[: _WORDS // 2] for line in lines]
    path.write_text("".join(json.dumps({"text": " ".join(words + words[::-1])}) + "\n" for words in copies))
    return path


def _without_java(*arguments: object) -> Measured:
    return measure("env", "PATH=", "JAVA_HOME=/none", sys.executable, "-m", "ravenry", *arguments)


def _compare(folder: Path, name: str, command: Sequence[object], repeats: int) -> None:
    ours, theirs = list[Measured](), list[Measured]()
    for _ in range(repeats):
        ours.append(_without_java(*command, "--out", folder / name))
        theirs += filter(None, [released(*command, "--out", folder / f"released-{name}")])
    report(name, median(ours), median(ours).gigabytes < 0.6)
    if not theirs:
        return
    _without_java(*command, *_SAME_READING[name], "--out", folder / name)
    released(*command, *_SAME_READING[name][:2], "--out", folder / f"released-{name}")
    found, expected = (_finding(name, folder / own) for own in (name, f"released-{name}"))
    ratio = median(theirs).seconds / median(ours).seconds
    report("  the release", f"{median(theirs)}; it finds {expected}, and this version {found}")
    report("  speed-up (target 3x)", f"{ratio:.1f}x", ratio >= 3)


def _finding(name: str, result: Path) -> object:
    table, column = {
        "count": ("counts", "count"),
        "trace": ("alignments", "passage"),
        "novelty": ("spans", "length"),
        "contamination": ("items", "contaminated"),
    }[name]
    rows = pq.read_table(result / "tables" / table)
    return (pc.count_distinct if name == "trace" else pc.sum)(rows[column]).as_py()


def _cold_count(folder: Path, corpus: Path, repeats: int) -> None:
    ravenry("index", "--corpus", corpus, "--out", folder / "index")
    released("index", "--corpus", corpus, "--lookup", "--out", folder / "released-index")
    ours, theirs = list[Measured](), list[Measured]()
    for _ in range(repeats):
        ours.append(_without_java("count", "--index", folder / "index", _PHRASE))
        theirs += filter(None, [released("count", "--index", folder / "released-index", _PHRASE)])
    report("A cold count from an index", f"{median(ours).seconds:.2f} s")
    if theirs:
        share = median(ours).seconds / median(theirs).seconds
        report("  of the release's time (target 50%)", f"{share:.0%} of {median(theirs).seconds:.2f} s", share <= 0.5)
