"""The word tokenizer beside the whitespace one, from bytes to ids, on one core."""

import re
import time
from pathlib import Path

from benchmarks.make_corpus import workload
from benchmarks.measure import report
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import no_longs
from ravenry.corpus.vocabulary import Vocabulary

_CYRILLIC = {ord("a") + letter: 0x430 + letter for letter in range(26)}


def run(folder: Path, quick: bool) -> None:
    plain = (workload(folder, 103_000, 20) if quick else workload(folder, 10_300_000)).joinpath("train.txt").read_text()
    punctuated = re.sub(r"r ", ", ", plain[: len(plain) // 2]) + re.sub(r"s ", "s. ", plain[len(plain) // 2 :])
    for label, text in {"Plain": plain, "Punctuated": punctuated, "Cyrillic": punctuated.translate(_CYRILLIC)}.items():
        lines = text.splitlines(keepends=True)
        blocks = ["".join(lines[start : start + 6000]).encode() for start in range(0, len(lines), 6000)]
        spaces, words = (_seconds(Tokenizer(name), blocks) for name in ("whitespace", "word"))
        megabytes = sum(map(len, blocks)) / 1e6
        report(f"{label} text: whitespace, word", f"{megabytes / spaces:.0f} MB/s, {megabytes / words:.0f} MB/s")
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
