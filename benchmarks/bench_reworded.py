"""`contamination` on rephrased and translated items; and its speed and memory on unrelated prose, beside decon."""

import json
import os
import shutil
from pathlib import Path

from benchmarks import leaks
from benchmarks.bench_contamination import REFERENCE, report_times, run_decon
from benchmarks.measure import Measured, ravenry, report
from benchmarks.rephrased import BENCHMARKS, tied_shares, write_corpus
from ravenry.report.numbers import percent

_SEEDS = (11, 12, 13)


def run(folder: Path, quick: bool) -> None:
    """`EMBEDDER` may name a sentence model, and `MEGABYTES` the size of the prose."""
    if not REFERENCE.is_dir():
        report("Rewordings", "skipped: its data is not in ../shared/reference")
        return
    shutil.rmtree(folder := folder / "reworded", ignore_errors=True)
    _recall(folder, _SEEDS[:1] if quick else _SEEDS)
    _speed(folder, 3 if quick else int(os.environ.get("MEGABYTES", 1000)))


def _recall(folder: Path, seeds: tuple[int, ...]) -> None:
    flags = [f"--benchmark={name}={REFERENCE / path}" for name, path in BENCHMARKS.items()]
    flags += [f"--embedder={name}" for name in filter(None, [os.environ.get("EMBEDDER")])]
    shares = []
    for seed in seeds:
        truth = write_corpus(REFERENCE, folder / "planted", seed)
        ravenry("contamination", "--corpus", folder / "planted", *flags, "--out", folder / "recall")
        shares.append(tied_shares(truth, folder / "recall"))
    for kind in shares[0]:
        report(kind, ", ".join(percent(own[kind]) for own in shares))


def _speed(folder: Path, megabytes: int) -> None:
    """The larger corpus is the same files five times over."""
    leaks.write_corpus(REFERENCE, folder / "corpus", megabytes * 1_000_000, 0, seed=1, files=8)
    report("Prose", f"{sum(path.stat().st_size for path in (folder / 'corpus').rglob('*.jsonl')) / 1e6:.0f} MB")
    verbatim = report_times("ravenry --no-reworded", [_contamination(folder, "corpus", "--no-reworded")])
    ours = report_times("ravenry", [once := _contamination(folder, "corpus")])
    report("Its CPU time over that of --no-reworded", f"{ours / verbatim:.2f}x")
    report(
        "Items flagged", json.loads((folder / "result/summary.json").read_text())["results"]["gsm8k"]["contaminated"]
    )
    if shutil.which("decon"):
        speed = report_times("decon", [run_decon(folder, leaks.gsm8k_items(REFERENCE))]) / ours
        report("Speed in CPU seconds (target 1.5x)", f"{speed:.2f}x", speed >= 1.5)
    else:
        report("decon", "skipped: it is not on the PATH")
    for copy in range(5):
        shutil.copytree(folder / "corpus", folder / "larger" / str(copy), copy_function=os.link)
    report_times("Five times the corpus", [larger := _contamination(folder, "larger")])
    growth = larger.gigabytes / once.gigabytes
    report("Its memory over that of the first (target 1.2x or less)", f"{growth:.2f}x", growth <= 1.2)


def _contamination(folder: Path, corpus: str, *flags: str) -> Measured:
    benchmark = f"gsm8k={REFERENCE / BENCHMARKS['gsm8k']}"
    return ravenry(
        "contamination", "--corpus", folder / corpus, "--benchmark", benchmark, *flags, "--out", folder / "result"
    )
