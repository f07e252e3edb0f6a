"""The whole novelty command on large corpora. `CASES` picks some by name, and `REPEATS` sets the number of runs."""

import os
from pathlib import Path

from benchmarks.make_corpus import workload
from benchmarks.measure import median, ravenry, report
from benchmarks.prose import NOVELS, prose_workload


def run(folder: Path, quick: bool) -> None:
    cases = os.environ.get("CASES", "word gpt2 synthetic join").split()
    for case, megabytes, tokenizer in (("word", 1600, "word"), ("gpt2", 120, "hf:openai-community/gpt2")):
        if case in cases and NOVELS.is_dir():
            data = prose_workload(folder, 10 if quick else megabytes)
            inputs = "--corpus", data / "corpus", "--generations", data / "generations.jsonl"
            _time(f"{megabytes:,} MB of .jsonl.gz, {case}", data, *inputs, "--tokenizer", tokenizer)
    if "synthetic" in cases:
        data = workload(folder, 515_000, 20) if quick else workload(folder, 515_000_000)
        corpus = "--corpus", data / "train.txt", "--eos", "<eos>"
        _time("515M synthetic tokens", data, *corpus, *_passages(data), "--raven-files")
    if "join" in cases:
        data = workload(folder, 103_000, 20) if quick else workload(folder, 103_000_000)
        if not (index := data / "ngram-index").exists():
            flags = "--tokenizer", "whitespace", "--no-lookup", "--line-documents", "--ngrams", 5
            ravenry("index", "--corpus", data / "train.txt", *flags, "--out", index)
        _time("The join for n up to 5", data, "--index", index, *_passages(data), "--method", "join", "--max-n", 5)


def _passages(data: Path) -> tuple[object, ...]:
    return "--prompts", data / "prompts.txt", "--generations", data / "generations.txt"


def _time(label: str, data: Path, *flags: object) -> None:
    repeats = int(os.environ.get("REPEATS", 1))
    runs = [ravenry("novelty", *flags, "--out", data / "result") for _ in range(repeats)]
    report(label, median(runs))
