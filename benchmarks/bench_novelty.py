"""The whole novelty command beside tokengrams, and how it scales with the corpus."""

import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from benchmarks import peer_tokengrams
from benchmarks.make_corpus import workload
from benchmarks.measure import Measured, measure, median, ravenry, report

SPEED_UPS = {103_000_000: 4.0, 515_000_000: 12.0, 1_030_000_000: None}
MOST_GIGABYTES = 4


def novelty(data: Path, *flags: object) -> Measured:
    """The command on a workload's passages, with every output. `flags` name the corpus."""
    passages = "--prompts", data / "prompts.txt", "--generations", data / "generations.txt"
    return ravenry("novelty", *flags, *passages, "--raven-files", "--out", data / "result")


def training_scores(data: Path) -> np.ndarray:
    return pq.read_table(data / "result" / "tables" / "passages")["training"].combine_chunks().flatten().to_numpy()


def run(folder: Path, quick: bool) -> None:
    ours = {}
    for size, target in SPEED_UPS.items():
        tokens = size // 1000 if quick else size
        data, label = workload(folder, tokens, 20 if quick else 1000), f"{tokens / 1e6:,.0f}M tokens"
        repeats = 3 if size == min(SPEED_UPS) and not quick else 1
        ours[size] = median([novelty(data, "--corpus", data / "train.txt", "--eos", "<eos>") for _ in range(repeats)])
        report(f"{label}: ravenry, whole command", ours[size])
        if target:
            peer_tokengrams.prepare(data)
            peer = measure(sys.executable, "-m", "benchmarks.peer_tokengrams", data)
            peer = peer._replace(seconds=float(peer.output))
            report(f"{label}: tokengrams, index and queries", peer)
            if not np.array_equal(training_scores(data), np.load(data / "peer-scores.npy")):
                raise SystemExit("The scores differ from those of tokengrams.")
            ratio = peer.seconds / ours[size].seconds
            report(f"{label}: speed-up with equal scores (target {target}x)", f"{ratio:.2f}x", ratio >= target)
    smallest, *_, largest = ours.values()
    growth = largest.seconds / smallest.seconds
    report("Time for ten times the corpus (target 10x or less)", f"{growth:.2f}x", growth <= 10)
    report(
        f"Peak memory there (target {MOST_GIGABYTES} GB)",
        f"{largest.gigabytes:.2f} GB",
        largest.gigabytes < MOST_GIGABYTES,
    )
