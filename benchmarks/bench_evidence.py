"""Evidence for 100,000 items of all five kinds, beside one novelty run on the same corpus."""

import json
import random
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.bench_novelty import novelty
from benchmarks.make_corpus import spell, workload
from benchmarks.measure import measure, median, report

ITEMS = {"books": 2_000, "facts": 31_000, "grammar": 46_000, "bias": 20_000}
"""The workload's 1,000 passages make up the rest."""
_TABLES = {"books": "passages", "facts": "verdicts", "grammar": "pairs", "bias": "labels"}
_STEP = """
import gc, sys
from ravenry.runtime.daemon import GC_THRESHOLD
gc.set_threshold(GC_THRESHOLD)
from ravenry.audit.config import EvidenceConfig
from ravenry.audit.planning import TRACE_ITEMS
from ravenry.contract.runner import run_command
run_command(TRACE_ITEMS, EvidenceConfig.model_validate_json(sys.argv[1]), None)
gc.freeze()
"""
"""The evidence step in a process of its own, which is set up as the `ravenry` command sets up its."""


def run(folder: Path, quick: bool) -> None:
    data = workload(folder, 103_000, 20) if quick else workload(folder, 103_000_000)
    corpus = {"corpus": str(data / "train.txt"), "tokenizer": "word"}
    folders = {audit: str(data / "items" / audit) for audit in ITEMS} | {"novelty": str(data / "result")}
    _write_items(data, 100 if quick else 1)
    settings = json.dumps({**corpus, "results": list(folders.items()), "out": str(data / "evidence")})
    runs = [  # in turn, so that a slow spell of the machine falls on both
        (
            novelty(data, "--corpus", corpus["corpus"], "--tokenizer", "word"),
            measure(sys.executable, "-c", _STEP, settings),
        )
        for _ in range(1 if quick else 3)
    ]
    once, evidence = (median(list(own)) for own in zip(*runs, strict=True))
    table = pq.read_table(data / "evidence" / "tables" / "evidence", columns=["sources"])
    found = sum(map(bool, table["sources"].to_pylist()))
    report("One novelty run", once)
    report(f"Evidence for {len(table):,} items, {found:,} with a source", evidence)
    ratio = evidence.seconds / once.seconds
    report("Evidence over novelty (target 2x or less)", f"{ratio:.2f}x", ratio <= 2)


def _write_items(data: Path, divisor: int) -> None:
    """The columns that evidence reads. Half of the books' passages are copied, and a tenth of the other texts."""
    rng = random.Random(0)
    with open(data / "train.txt", encoding="utf-8") as file:
        training = [words for line in islice(file, 100_000) if len(words := line.split()) >= 60]
    unseen = (data / "generations.txt").read_text(encoding="utf-8").split()

    def text(size: int, copied: float = 0.1) -> list[str]:
        words = rng.choice(training) if rng.random() < copied else unseen
        start = rng.randrange(len(words) - size + 1)
        return words[start : start + size]

    def book(number: int) -> dict[str, Any]:
        key = {"trial": "1", "book_id": str(number % 20), "prompt_id": "p", "output_start": 0, "book_start": number}
        return {**key, "book_text": " ".join(text(60, 0.5))}

    def fact(number: int) -> dict[str, Any]:
        """Objects are frequent words, as countries and years are. Half are taken from near their subject."""
        words = text(30, 1)
        target = max(words[3:], key=len) if number % 2 else spell(rng.randrange(200, 5000))
        asked = {"context": "none", "generator": "template", "id": str(number), "question": "?", "predicted": target}
        about = {"relation": str(number % 40), "subject_id": str(number), "subject": " ".join(words[:2])}
        return {**asked, **about, "objects": [target], "verdict": rng.choice(["correct", "incorrect"])}

    def pair(number: int) -> dict[str, Any]:
        good = text(7)
        sentences = {"sentence_good": " ".join(good), "sentence_bad": " ".join([*good[:3], *text(1), *good[4:]])}
        return {"paradigm": str(number % 23), "pair": number, **sentences, "won": rng.random() < 0.8, "tied": False}

    def regard(number: int) -> dict[str, Any]:
        key = {"template": number % 10, "group": str(number // 10 % 6), "structure": number // 60 % 101, "seed": number}
        return {**key, "prompt": "The", "continuation": " ".join(text(30)), "label": rng.randint(-1, 2)}

    for audit, make in {"books": book, "facts": fact, "grammar": pair, "bias": regard}.items():
        (table := data / "items" / audit / "tables" / _TABLES[audit]).mkdir(parents=True, exist_ok=True)
        rows = [{"model": "model", **make(number)} for number in range(ITEMS[audit] // divisor)]
        pq.write_table(pa.Table.from_pylist(rows), table / "part-00000.parquet")
