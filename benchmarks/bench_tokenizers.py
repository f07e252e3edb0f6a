"""The compiled tokenizers: from bytes to ids on one core, and `standard` beside `word` in a whole novelty run."""

import re
import time
from pathlib import Path

from benchmarks.make_corpus import workload
from benchmarks.measure import median, ravenry, report
from benchmarks.prose import NOVELS, prose_workload
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import no_longs
from ravenry.corpus.vocabulary import Vocabulary

_CYRILLIC = {ord("a") + letter: 0x430 + letter for letter in range(26)}


def run(folder: Path, quick: bool) -> None:
    _from_bytes_to_ids(folder, quick)
    if NOVELS.is_dir():
        _whole_runs(prose_workload(folder, 10 if quick else 1600), 1 if quick else 3)


def _whole_runs(data: Path, repeats: int) -> None:
    inputs = "--corpus", data / "corpus", "--generations", data / "generations.jsonl", "--out", data / "result"
    turns = [
        [ravenry("novelty", *inputs, "--tokenizer", name) for name in ("standard", "word")] for _ in range(repeats)
    ]
    standard, word = (median(list(runs)) for runs in zip(*turns, strict=True))
    report("Novelty on real prose: standard", f"{standard}, {standard.cpu_seconds:.1f} CPU s")
    report("Novelty on real prose: word", f"{word}, {word.cpu_seconds:.1f} CPU s")
    ratio = standard.seconds / word.seconds
    report("Cost of standard (target 1.15x or less)", f"{ratio:.2f}x", ratio <= 1.15)


def _from_bytes_to_ids(folder: Path, quick: bool) -> None:
    plain = (workload(folder, 103_000, 20) if quick else workload(folder, 10_300_000)).joinpath("train.txt").read_text()
    punctuated = re.sub(r"r ", ", ", plain[: len(plain) // 2]) + re.sub(r"s ", "s. ", plain[len(plain) // 2 :])
    for label, text in {"Plain": plain, "Punctuated": punctuated, "Cyrillic": punctuated.translate(_CYRILLIC)}.items():
        lines = text.splitlines(keepends=True)
        blocks = ["".join(lines[start : start + 6000]).encode() for start in range(0, len(lines), 6000)]
        standard, spaces, words = (_seconds(Tokenizer(name), blocks) for name in ("standard", "whitespace", "word"))
        megabytes = sum(map(len, blocks)) / 1e6
        rates = ", ".join(f"{megabytes / seconds:.0f} MB/s" for seconds in (standard, spaces, words))
        report(f"{label} text: standard, whitespace, word", rates)
        report(f"{label} text: cost of word (target 2x or less)", f"{words / spaces:.2f}x", words <= 2 * spaces)


def _seconds(tokenizer: Tokenizer, blocks: list[bytes]) -> float:
    vocabulary = Vocabulary.of(Sequences.of_texts([block.decode() for block in blocks[:3]], tokenizer).words, None)
    timings = []
    for _ in range(5):
        start = time.perf_counter()
        for block in blocks:
            vocabulary.lookup(tokenizer.tokenize(block, no_longs())[0])
        timings.append(time.perf_counter() - start)
    return min(timings)
