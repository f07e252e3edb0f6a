"""The whole `contamination` command beside decon, on prose with planted items; and on ten times as many items."""

import json
import random
import shutil
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.leaks import DECOY, Item, flagged_shares, gsm8k_items, write_corpus
from benchmarks.measure import Measured, measure, median, ravenry, report
from ravenry.report.numbers import percent

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
_PLANTED_EACH = 80


def run(folder: Path, quick: bool) -> None:
    if not REFERENCE.is_dir():
        report("Contamination", "skipped: its data is not in ../shared/reference")
        return
    shutil.rmtree(folder := folder / "contamination", ignore_errors=True)
    truth = write_corpus(REFERENCE, folder / "corpus", 3_000_000 if quick else 190_000_000, _PLANTED_EACH, 1, 8)
    report("Corpus", f"{sum(path.stat().st_size for path in folder.rglob('*.jsonl')) / 1e6:.0f} MB")
    items, has_peer = gsm8k_items(REFERENCE), shutil.which("decon") is not None
    ours, theirs = [], []
    for _ in range(1 if quick else 3):  # in turn, so that a slow spell of the machine falls on both
        ours.append(_contamination(folder, REFERENCE / "benchmarks/gsm8k_test.jsonl"))
        theirs += [run_decon(folder, items)] if has_peer else []
    rows = pq.read_table(folder / "result/tables/items", columns=["item", "contaminated"]).to_pylist()
    shares = flagged_shares(
        truth, {"gsm8k": len(items)}, {("gsm8k", row["item"]) for row in rows if row["contaminated"]}
    )
    cpu = report_times("ravenry", ours)
    if has_peer:
        speed = report_times("decon", theirs) / cpu
        report("Speed in CPU seconds (target 2x)", f"{speed:.2f}x", speed >= 2)
        peer = flagged_shares(truth, {"gsm8k": len(items)}, flagged_by_decon(folder))
        for kind, share in shares.items():
            is_leak = kind != DECOY and kind in truth.values()
            report(kind, f"{percent(share)}, decon {percent(peer[kind])}", share >= peer[kind] if is_leak else None)
    else:
        report("decon", "skipped: it is not on the PATH")
        for kind, share in shares.items():
            report(kind, percent(share))
    _many_items(folder, items, (100, 1000) if quick else (10_000, 100_000))


def report_times(name: str, runs: list[Measured]) -> float:
    cpu = sorted(own.cpu_seconds for own in runs)[len(runs) // 2]
    report(name, f"{cpu:.1f} CPU s ({', '.join(f'{own.cpu_seconds:.1f}' for own in runs)}), {median(runs)}")
    return cpu


def _contamination(folder: Path, benchmark: Path) -> Measured:
    return ravenry("contamination", "--corpus", folder / "corpus", "--benchmark", benchmark, "--out", folder / "result")


def run_decon(folder: Path, items: list[Item]) -> Measured:
    """It gets the questions alone, since with the answers it asks more of a leak."""
    shutil.rmtree(folder / "decon", ignore_errors=True)
    (evals := folder / "decon/evals").mkdir(parents=True)
    rows = (
        {"eval_key": "gsm8k", "eval_instance_index": number, "doc_id": number + 1, "question": item["question"]}
        for number, item in enumerate(items)
    )
    (evals / "gsm8k.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    config = Path(shutil.which("decon") or "").resolve().parents[2] / "config/default.yaml"  # of its checkout
    folders = "--training-dir", folder / "corpus", "--evals-dir", evals, "--report-output-dir", folder / "decon/report"
    return measure("decon", "detect", "--config", config, *folders)


def flagged_by_decon(folder: Path) -> set[tuple[str, int]]:
    lines = (line for path in (folder / "decon/report").rglob("*.jsonl") for line in path.read_bytes().splitlines())
    return {("gsm8k", json.loads(line)["eval_instance_index"]) for line in lines}


def _many_items(folder: Path, items: list[Item], sizes: tuple[int, int]) -> None:
    """GSM8K, and after it items in which each word is one that follows the word before it somewhere in GSM8K."""
    rng, following = random.Random(0), defaultdict(list)
    words = [word for item in items for word in item["question"].split()]
    for word, after in pairwise([*words, words[0]]):
        following[word].append(after)
    questions = [item["question"] for item in items]
    while len(questions) < sizes[1]:
        word = rng.choice(words)
        questions.append(" ".join(word := rng.choice(following[word]) for _ in range(46)))
    seconds = []
    for size in sizes:
        (path := folder / "items.jsonl").write_text(
            "".join(json.dumps({"question": own}) + "\n" for own in questions[:size])
        )
        report(f"{size:,} items", measured := _contamination(folder, path))
        seconds.append(measured.seconds)
    report(
        "The larger over the smaller (target 10x or less)", f"{(ratio := seconds[1] / seconds[0]):.1f}x", ratio <= 10
    )
