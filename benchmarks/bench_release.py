"""The whole novelty command beside version 0.1, whose `lib` folder `RELEASE` names. `CASES` picks some, by name."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.make_corpus import workload
from benchmarks.measure import Measured, median, ravenry, released, report
from benchmarks.prose import NOVELS, prose_workload


def run(folder: Path, quick: bool) -> None:
    cases = os.environ.get("CASES", "word gpt2 synthetic join").split()
    for case, megabytes, tokenizer, target in (
        ("word", 1600, "word", 1.3),
        ("gpt2", 120, "hf:openai-community/gpt2", 4),
    ):
        if case in cases and NOVELS.is_dir():
            data = prose_workload(folder, 10 if quick else megabytes)
            inputs = "--corpus", data / "corpus", "--generations", data / "generations.jsonl"
            _compare(f"{megabytes:,} MB of .jsonl.gz, {case}", target, data, *inputs, "--tokenizer", tokenizer)
    if "synthetic" in cases:
        data = workload(folder, 515_000, 20) if quick else workload(folder, 515_000_000)
        corpus = "--corpus", data / "train.txt", "--eos", "<eos>"
        _compare("515M synthetic tokens", 1.2, data, *corpus, *_passages(data), "--raven-files")
    if "join" in cases:
        data = workload(folder, 103_000, 20) if quick else workload(folder, 103_000_000)
        if not (index := data / "ngram-index").exists():
            flags = "--tokenizer", "whitespace", "--no-lookup", "--line-documents", "--ngrams", 5
            ravenry("index", "--corpus", data / "train.txt", *flags, "--out", index)
        _compare(
            "The join for n up to 5", 2, data, "--index", index, *_passages(data), "--method", "join", "--max-n", 5
        )


def _passages(data: Path) -> tuple[object, ...]:
    return "--prompts", data / "prompts.txt", "--generations", data / "generations.txt"


def _compare(label: str, target: float, data: Path, *flags: object) -> None:
    """The two take turns, `REPEATS` times."""
    ours: list[Measured] = []
    theirs: list[Measured] = []
    for _ in range(int(os.environ.get("REPEATS", 1))):
        theirs += filter(None, [released("novelty", *flags, "--out", data / "released-result")])
        ours.append(ravenry("novelty", *flags, "--out", data / "result"))
    report(label, median(ours))
    if theirs:
        if not _scores(data / "result").equals(_scores(data / "released-result")):
            raise SystemExit("The scores differ from those of version 0.1.")
        ratio = median(theirs).seconds / median(ours).seconds
        report("  version 0.1", median(theirs))
        report(f"  speed-up with equal scores (target {target}x)", f"{ratio:.2f}x", ratio >= target)


def _scores(result: Path) -> pa.Table:
    return pq.read_table(result / "tables" / "passages", columns=["tokens", "training", "context", "both"])
