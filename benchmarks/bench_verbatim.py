"""`contamination --no-reworded` beside decon on 1 GB: GSM8K in prose, and HumanEval in the installed Python code."""

import gzip
import json
import random
import shutil
import sysconfig
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.bench_contamination import REFERENCE, flagged_by_decon, report_times, run_decon
from benchmarks.leaks import Item, gsm8k_items, write_corpus
from benchmarks.measure import ravenry, report

_FILES, _PLANTED = 8, 40


def run(folder: Path, quick: bool) -> None:
    if not REFERENCE.is_dir() or not shutil.which("decon"):
        report("Verbatim leaks", "skipped: it needs ../shared/reference, and decon on the PATH")
        return
    shutil.rmtree(folder := folder / "verbatim", ignore_errors=True)
    size = 5_000_000 if quick else 1_000_000_000
    truth = write_corpus(REFERENCE, folder / "prose/corpus", size, _PLANTED, 1, _FILES)
    planted = {item for (_, item), kind in truth.items() if kind in ("question", "question and answer")}
    _compare(folder / "prose", REFERENCE / "benchmarks/gsm8k_test.jsonl", gsm8k_items(REFERENCE), planted, 4)
    benchmark = REFERENCE / "benchmarks/HumanEval.jsonl.gz"
    items = [{"question": json.loads(line)["prompt"]} for line in gzip.decompress(benchmark.read_bytes()).splitlines()]
    planted = set(random.Random(0).sample(range(len(items)), _PLANTED))
    _write_code(folder / "code/corpus", size, [items[number]["question"] for number in sorted(planted)])
    _compare(folder / "code", benchmark, items, planted, 3)


def _write_code(folder: Path, size: int, planted: list[str]) -> None:
    """The installed packages' source files, over again until there is enough. The first few end with an item."""
    folder.mkdir(parents=True)
    sources = cycle(path for path in sorted(Path(sysconfig.get_path("purelib")).rglob("*.py")) if path.stat().st_size)
    for number in range(_FILES):
        with open(folder / f"{number}.jsonl", "w", encoding="utf-8") as file:
            while file.tell() < size // _FILES:
                text = next(sources).read_text(errors="replace") + (f"\n\n{planted.pop()}" if planted else "")
                file.write(json.dumps({"text": text}, ensure_ascii=False) + "\n")


def _compare(folder: Path, benchmark: Path, items: Sequence[Item], planted: set[int], target: int) -> None:
    report(folder.name, f"{sum(path.stat().st_size for path in folder.rglob('*.jsonl')) / 1e6:,.0f} MB")
    flags = "--corpus", folder / "corpus", "--benchmark", benchmark, "--out", folder / "result"
    ours = report_times("  ravenry", [ravenry("contamination", "--no-reworded", *flags)])
    speed = report_times("  decon", [run_decon(folder, list(items))]) / ours
    rows = pq.read_table(folder / "result/tables/items", columns=["item", "contaminated"]).to_pylist()
    found = planted & {row["item"] for row in rows if row["contaminated"]}
    by_peer = planted & {item for _, item in flagged_by_decon(folder)}
    report("  verbatim leaks found", f"{len(found)} of {len(planted)}, decon {len(by_peer)}", found >= by_peer)
    report(f"  speed in CPU seconds (target {target}x)", f"{speed:.2f}x", speed >= target)
