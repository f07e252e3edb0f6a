"""Parsing beside a loop over single sentences, and how the analysis scales with the training parses."""

import json
import random
import re
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.measure import Measured, measure, ravenry, report
from ravenry.sample import novelty_inputs

SPEED_UP, MOST_GROWTH, FLAT = 3, 10, 1.1
_WITH_OWN_PEAK = (
    "import resource, sys, ravenry.cli; ravenry.cli.main(); "
    "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


def sentences(count: int) -> list[str]:
    """Distinct sentences, each the first half of one in the bundled sample and the second half of another."""
    corpus = novelty_inputs()["corpus"][0].read_text(encoding="utf-8")
    text = " ".join(json.loads(line)["text"] for line in corpus.splitlines())
    whole = [words for sentence in re.split(r"(?<=[.?!])\s", text) if 6 <= len(words := sentence.split()) <= 45]
    rng, made = random.Random(0), dict[str, None]()
    while len(made) < count:
        first, second = rng.sample(whole, 2)
        made[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    return list(made)


def run(folder: Path, quick: bool) -> None:
    data, size = folder / "syntax", 2_000 if quick else 100_000
    shutil.rmtree(data, ignore_errors=True)  # stored parses would be reused
    data.mkdir()
    made = sentences(size + size // 20)
    (data / "train.txt").write_text("\n".join(made[:size]) + "\n", encoding="utf-8")
    placed = (f"{text}\t{number // 25}\t0\t{number % 25}\n" for number, text in enumerate(made[size:]))
    (data / "model.sentences").write_text("".join(placed), encoding="utf-8")
    report("Words per sentence", f"{sum(len(text.split()) for text in made) / len(made):.1f}")
    _parsing(data, size)
    _analysis(data, size)


def _parsing(data: Path, size: int) -> None:
    ours = ravenry("parse", "--corpus", data / "train.txt", "--splitter", "lines", "--out", data / "training")
    report(f"Parsing {size:,} sentences: ravenry, whole command", ours)
    subset = size // 40
    for blas, target in (("numpy", None), ("default", SPEED_UP)):
        loop = measure(sys.executable, "-m", "benchmarks.peer_syntax", data / "train.txt", subset, blas)
        seconds = float(loop.output) * size / subset
        report(f"A loop with spaCy's {blas} BLAS, scaled from {subset:,}", f"{seconds:.1f} s")
        ratio = seconds / ours.seconds
        report(
            f"Speed-up{f' (target {target}x)' if target else ''}", f"{ratio:.2f}x", ratio >= target if target else None
        )
    rows = pq.read_table(data / "training" / "tables" / "training", columns=["sentence", "tags", "heads"]).to_pylist()
    parses = {row["sentence"]: [row["tags"], row["heads"]] for row in rows}
    same = sum(parses.get(text) == parse for text, parse in json.loads((data / "train.peer.json").read_text()).items())
    report("Sentences with the loop's tags and heads", f"{same:,} of {subset:,}")


def _analysis(data: Path, size: int) -> None:
    ravenry("parse", "--generations", data / "model.sentences", "--splitter", "lines", "--out", data / "generations")
    for copy in range(10):
        shutil.copytree(data / "training" / "tables" / "training", data / "tenfold" / str(copy))
    runs: list[tuple[Measured, float]] = []
    for times, training in ((1, data / "training"), (10, data / "tenfold")):
        sides = "--training", training, "--generations", data / "generations"
        ours = measure(sys.executable, "-c", _WITH_OWN_PEAK, "syntax", *sides, "--out", data / "result")
        runs.append((ours, int(ours.output.split()[-1]) / 1e9))
        report(f"Analysis of {times * size:,} training parses, whole command", f"{ours}; driver {runs[-1][1]:.2f} GB")
    (small, small_driver), (large, large_driver) = runs
    growth, memory = large.seconds / small.seconds, large_driver / small_driver
    report(f"Time for ten times the parses (target {MOST_GROWTH}x or less)", f"{growth:.2f}x", growth <= MOST_GROWTH)
    report("Python driver's peak memory there (target flat)", f"{memory:.2f}x", memory <= FLAT)
