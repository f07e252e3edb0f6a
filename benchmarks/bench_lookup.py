"""The lookup index: its build and its queries beside infini-gram, whole commands beside scans, and how it scales."""

import os
import random
import shutil
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median as middle
from typing import Any

import numpy as np

from benchmarks import peer_infini_gram
from benchmarks.make_corpus import VOCABULARY, sample, workload
from benchmarks.measure import median, ravenry, report
from ravenry import open_index
from ravenry.corpus.lookup.sorting import sort_suffixes


def milliseconds(ask: Callable[[Any], object], questions: Sequence[Any]) -> float:
    """The median, once every question has been asked before."""
    times = []
    for question in [*questions, *questions]:
        start = time.perf_counter()
        ask(question)
        times.append(time.perf_counter() - start)
    return 1000 * middle(times[len(questions) :])


def questions(data: Path) -> tuple[list[str], list[str]]:
    """Phrases of 2 to 10 words of the corpus; and texts of 450 words, of which 150 are a copy with 10% changed."""
    rng = random.Random(0)
    with open(data / "train.txt", encoding="utf-8") as file:
        words = file.read(400_000).split()[:-1]
    starts = [rng.randrange(len(words) - 150) for _ in range(500)]
    generations = (data / "generations.txt").read_text().splitlines()[:20]
    texts = [
        " ".join(
            text.split()[:300] + [rng.choice(words) if rng.random() < 0.1 else own for own in words[at : at + 150]]
        )
        for text, at in zip(generations, starts, strict=False)
    ]
    return [" ".join(words[at : at + rng.randint(2, 10)]) for at in starts], texts


def build(data: Path) -> float:
    shutil.rmtree(out := data / "lookup-index", ignore_errors=True)
    measured = ravenry("index", "--corpus", data / "train.txt", "--out", out)
    size, tokens = sum(path.stat().st_size for path in out.rglob("*") if path.is_file()), open_index(out).tokens
    report(f"{tokens / 1e6:,.0f}M tokens: whole build", f"{measured}, {measured.cpu_seconds:.1f} CPU s")
    report(
        f"  bytes a token, in {len(list(out.rglob('*.arrow')))} shards (target 12)",
        f"{size / tokens:.1f}",
        size <= 12 * tokens,
    )
    return measured.cpu_seconds


def query_times(data: Path) -> tuple[float, float]:
    index, (phrases, texts) = open_index(data / "lookup-index"), questions(data)
    trace = partial(index.trace, reworded=False)  # the peer seeks only verbatim copies
    if not all(index.count(phrase)["count"] for phrase in phrases) or not all(map(trace, texts)):
        raise SystemExit("Text of the corpus was not found.")
    times = milliseconds(index.count, phrases), milliseconds(trace, texts)
    report("  a count with its documents, and a trace", "{:.3f} ms, {:.1f} ms".format(*times))
    return times


def beside_infini_gram(data: Path, cpu_seconds: float, count: float, trace: float) -> None:
    built = peer_infini_gram.build(data)
    report(
        "infini-gram's indexer (target: no less CPU)",
        f"{built}, {built.cpu_seconds:.1f} CPU s",
        cpu_seconds <= built.cpu_seconds,
    )
    engine = peer_infini_gram.open_engine(data)
    phrases, texts = (list(map(peer_infini_gram.ids_of, own)) for own in questions(data))
    peer_count = milliseconds(lambda ids: engine.count(input_ids=ids), phrases)
    report("  its count (target: no quicker)", f"{peer_count:.3f} ms", count <= peer_count)
    attribution = milliseconds(lambda ids: engine.attribute(ids, [], 1, 10, False), texts)
    report(
        "  its attribution (target 5x)", f"{attribution:.1f} ms, {attribution / trace:.1f}x", attribution >= 5 * trace
    )


def whole_commands(data: Path, repeats: int) -> None:
    index, (phrases, texts) = ("--index", data / "lookup-index"), questions(data)
    passages = "--generations", data / "generations.txt", "--out", data / "result"
    turns = [
        (
            ravenry("count", "--corpus", data / "train.txt", phrases[0]),
            ravenry("count", *index, phrases[0]),
            ravenry("trace", *index, texts[0]),
            ravenry("novelty", "--corpus", data / "train.txt", *passages),
            ravenry("novelty", *index, *passages),
        )
        for _ in range(repeats)
    ]
    scanned, count, trace, from_text, from_index = (median(list(runs)) for runs in zip(*turns, strict=True))
    report("count by a scan of the text", scanned)
    for name, own in {"count": count, "trace": trace}.items():
        ratio = scanned.seconds / own.seconds
        report(
            f"Cold {name} (target 8x, 0.5 GB)",
            f"{own.seconds:.2f} s, {own.gigabytes:.2f} GB, {ratio:.1f}x",
            ratio >= 8 and own.gigabytes < 0.5,
        )
    report("novelty from the text", from_text)
    ratio = from_text.seconds / from_index.seconds
    report("novelty from the index (target 2x)", f"{from_index}, {ratio:.1f}x", ratio >= 2)


def sorting(tokens: int) -> None:
    """The sort alone, on one core."""
    os.environ["OMP_NUM_THREADS"] = "1"
    from pydivsufsort import divsufsort

    ids = np.append(sample(0, 0, tokens // 2500, 2500).ravel() + 1, np.uint32(0))
    sort_suffixes(ids[-10:].copy(), VOCABULARY + 1)
    start = time.process_time()
    ours, between = sort_suffixes(ids.copy(), VOCABULARY + 1)[0], time.process_time()
    theirs, end = divsufsort(ids), time.process_time()
    if not np.array_equal(ours, theirs):
        raise SystemExit("The suffix array differs from pydivsufsort's.")
    ratio = (end - between) / (between - start)
    figures = f"{between - start:.1f} and {end - between:.1f} CPU s, {ratio:.1f}x"
    report(f"Sorting {tokens / 1e6:.0f}M ids, beside pydivsufsort (target 2x)", figures, ratio >= 2)


def run(folder: Path, quick: bool) -> None:
    small, large = (
        workload(folder, size // 1000 if quick else size, 20 if quick else 1000) for size in (103_000_000, 515_000_000)
    )
    sorting(25_000 if quick else 25_000_000)
    cpu_seconds, times = build(small), query_times(small)
    beside_infini_gram(small, cpu_seconds, *times)
    whole_commands(small, 1 if quick else 3)
    build(large)
    growth = [later / earlier for earlier, later in zip(times, query_times(large), strict=True)]
    report("Growth of both for five times the corpus (target 5x)", "{:.1f}x, {:.1f}x".format(*growth), max(growth) <= 5)
