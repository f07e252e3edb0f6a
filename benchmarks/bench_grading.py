"""The whole `facts grade` command beside another version, whose `lib` folder `RELEASE` names. `CASES` picks some."""

import json
import os
from itertools import cycle, islice
from pathlib import Path

from benchmarks.bench_items import short_answers
from benchmarks.measure import Measured, ravenry, released, report
from benchmarks.prose import NOVELS

MMLU_PRO = NOVELS.parents[1] / "facts" / "mmlu_pro_replies.jsonl"
DRIVER_GIGABYTES = 0.7


def run(folder: Path, quick: bool) -> None:
    cases = os.environ.get("CASES", "short long").split()
    (data := folder / "items").mkdir(exist_ok=True)
    if "short" in cases:
        count = 20_000 if quick else 2_000_000
        _compare(f"{count:,} short answers", 3, short_answers(data, count))
    if "long" in cases and not MMLU_PRO.exists():
        report("Long replies", "skipped: their data is not in ../shared/reference")
    elif "long" in cases:
        count = 100 if quick else 3000
        _compare(f"{count:,} long replies", 5, _long_replies(data, count))


def _long_replies(data: Path, count: int) -> Path:
    """Models' reasoned replies to MMLU-Pro. They are repeated under new ids until there are enough."""
    rows = [json.loads(line) for line in MMLU_PRO.read_text().splitlines()]
    numbered = (row | {"id": f"q{number}"} for number, row in enumerate(islice(cycle(rows), count)))
    path = data / f"replies-{count}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in numbered))
    return path


def _compare(label: str, target: float, answers: Path) -> None:
    ours = ravenry("facts", "grade", "--answers", answers, "--out", answers.with_name("grade"))
    report(f"{label} (target {DRIVER_GIGABYTES} GB)", _figures(ours), ours.driver_gigabytes < DRIVER_GIGABYTES)
    theirs = released("facts", "grade", "--answers", answers, "--out", answers.with_name("released-grade"))
    if theirs:
        ratio = theirs.seconds / ours.seconds
        report("  the other version", _figures(theirs))
        report(f"  speed-up (target {target}x)", f"{ratio:.2f}x", ratio >= target)


def _figures(measured: Measured) -> str:
    return f"{measured}, {measured.cpu_seconds:.0f} CPU s; the driver {measured.driver_gigabytes:.2f} GB"
