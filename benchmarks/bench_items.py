"""The driver's memory and the time as tokens, answers, requests and a loop grow. `CASES` picks some, by name."""

import json
import os
import random
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.make_corpus import workload
from benchmarks.measure import Measured, measure, ravenry, report

DRIVER_GIGABYTES, LOOP_GIGABYTES = 1.5, 1
_PASSAGE_TOKENS = 1000


def run(folder: Path, quick: bool) -> None:
    cases, scale = os.environ.get("CASES", "tokens answers requests loop").split(), 100 if quick else 1
    (data := folder / "items").mkdir(exist_ok=True)
    corpus = workload(folder, 10_300_000 // scale, 20) / "train.txt"
    if "tokens" in cases:
        _growth("generated tokens", 5_000_000 // scale, lambda count: _novelty(data, corpus, count))
    if "answers" in cases:
        _growth("graded answers", 200_000 // scale, lambda count: _grade(data, count))
    if "requests" in cases:
        _growth("requests to a model", 100_000 // scale, lambda count: _generate(data, count))
    if "loop" in cases:
        _loop(data, 200_000 // scale)


def _growth(what: str, count: int, command: Callable[[int], Measured]) -> None:
    small, large = command(count), command(10 * count)
    for size, own in ((count, small), (10 * count, large)):
        figures = f"{own}; the driver {own.driver_gigabytes:.2f} GB"
        report(f"{size:,} {what} (target {DRIVER_GIGABYTES} GB)", figures, own.driver_gigabytes < DRIVER_GIGABYTES)
    growth = large.seconds / small.seconds
    report("  time for ten times as many (target 10x or less)", f"{growth:.1f}x", growth <= 10)


def _novelty(data: Path, corpus: Path, tokens: int) -> Measured:
    """The passages are short runs of the corpus. One in a hundred is long enough to be a span."""
    if not (texts := data / f"generations-{tokens}.txt").exists():
        words, chance = corpus.read_text().split(), random.Random(0)
        with open(texts, "w") as file:
            for _ in range(tokens // _PASSAGE_TOKENS):
                passage: list[str] = []
                for size in chance.choices((1, 2, 3, 12), (30, 40, 29, 1), k=_PASSAGE_TOKENS * 2 // 3):
                    passage += words[(start := chance.randrange(len(words))) : start + size]
                print(*passage[:_PASSAGE_TOKENS], file=file)
    return ravenry("novelty", "--corpus", corpus, "--generations", texts, "--out", data / "novelty")


def _grade(data: Path, count: int) -> Measured:
    return ravenry("facts", "grade", "--answers", short_answers(data, count), "--out", data / "grade")


def short_answers(data: Path, count: int) -> Path:
    """A file of answers in this folder, which is written if it is not there."""
    if not (answers := data / f"answers-{count}.jsonl").exists():
        chance = random.Random(0)
        with open(answers, "w") as file:
            for number in range(count):
                print(json.dumps(_answer(number, chance)), file=file)
    return answers


def _answer(number: int, chance: random.Random) -> dict[str, object]:
    """Four questions about each subject, in 20 relations."""
    subject, towns = number // 4, [f"Town T{town}" for town in chance.sample(range(50_000), 4)]
    row = {"id": f"q{number}", "relation": f"P{subject % 20}", "subject_id": f"S{subject}"}
    if number % 4 == 0:
        question, reply = f"Person N{subject} was born in {towns[0]}.", chance.choice(["Yes.", "Yes.", "No."])
        return row | {"answer_type": "binary_answer", "question": question, "answers": ["correct"], "predicted": reply}
    reply = chance.choice([towns[0], f"It was {towns[0]}.", towns[1], "I don't know."])
    type, choices = ("multi_choices", sorted(towns)) if number % 4 == 1 else ("single_answer", [])
    asked = {"answer_type": type, "question": f"Person N{subject} was born in [MASK].", "choices": choices}
    return {**row, **asked, "answers": towns[:1], "predicted": reply}


def _generate(data: Path, count: int) -> Measured:
    prompts, out = data / f"prompts-{count}.txt", data / "generate"
    prompts.write_text("".join(f"Tell the story of traveller number {number}.\n" for number in range(count)))
    shutil.rmtree(out, ignore_errors=True)
    return measure(sys.executable, "-m", "benchmarks.instant_model", "--prompts", prompts, "--out", out)


def _loop(data: Path, tokens: int) -> None:
    (data / "run.txt").write_text("ha " * (tokens // 20))
    (data / "loop.txt").write_text("ha " * tokens)
    own = ravenry("novelty", "--corpus", data / "run.txt", "--generations", data / "loop.txt", "--out", data / "loop")
    spans, summary = pq.read_table(data / "loop" / "tables" / "spans"), (data / "loop" / "summary.json").stat().st_size
    figures = f"{own}; the driver {own.driver_gigabytes:.2f} GB; {len(spans)} span; a summary of {summary / 1e6:.1f} MB"
    report(f"A loop of {tokens:,} tokens (target {LOOP_GIGABYTES} GB)", figures, own.driver_gigabytes < LOOP_GIGABYTES)
