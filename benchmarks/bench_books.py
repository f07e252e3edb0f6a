"""The whole `books match` command: on the reference set, on invented books, and on text that loops."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Measured, median, ravenry, report

REFERENCE = Path(__file__).parents[2] / "shared" / "reference" / "books"
ORIGINAL_CPU_SECONDS = 242
"""What the paper's code took for one trial of the reference set, when its expected values were made."""
SPEED_UPS = {1: 10, 30: 100}
LOOPS = {
    "20 refrains of 1,000 words": ("la " * 1000 + "and so on ") * 20,
    "1,000 refrains of 10 words": ("la " * 10 + "and so on ") * 1000,
    "a refrain broken every third word": "la la di " * 3000,
}


def match(books: Path, outputs: Path, *flags: object) -> tuple[Measured, dict[str, Any]]:
    out = outputs.with_name("result")
    measured = ravenry("books", "match", "--books", books, "--outputs", f"model={outputs}", "--out", out, *flags)
    return measured, json.loads((out / "summary.json").read_text())["results"]["model"]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def json_lines(outputs: list[str]) -> str:
    return "".join(json.dumps({"prompt_id": f"p{at}", "output": text}) + "\n" for at, text in enumerate(outputs))


def reference_set(folder: Path, quick: bool) -> None:
    if not REFERENCE.is_dir():
        report("Reference set", "skipped: its data is not in ../shared/reference")
        return
    expected = json.loads((REFERENCE / "expected.json").read_text())
    for trials, target in {1: SPEED_UPS[1]}.items() if quick else SPEED_UPS.items():
        outputs = folder / f"reference-{trials}" / "outputs"
        for trial in range(trials):
            shutil.copytree(REFERENCE / "outputs", outputs / f"trial-{trial}", copy_function=shutil.copyfile)
            (outputs / f"trial-{trial}").chmod(0o755)
        runs = [match(REFERENCE / "texts", outputs) for _ in range(3 if trials == 1 and not quick else 1)]
        if any((got["matches"], got["srr"]) != (trials * expected["matches"], expected["srr"]) for _, got in runs):
            raise SystemExit("The result differs from the original's.")
        measured = median([measured for measured, _ in runs])
        ratio = trials * ORIGINAL_CPU_SECONDS / measured.seconds
        report(f"Reference set x {trials}: whole command", measured)
        report(f"  against {trials} x {ORIGINAL_CPU_SECONDS} s (target {target}x)", f"{ratio:.0f}x", ratio >= target)


def invented_books(folder: Path, quick: bool) -> None:
    """Words follow Zipf's law. Half of each output is a quotation with a changed word now and then."""
    books, words, outputs = (2, 5000, 5) if quick else (20, 100_000, 30)
    rng, weights = np.random.default_rng(0), 1 / np.arange(1, 20_001)
    vocabulary = np.array(["".join(rng.choice(list("etaoinshrdlu"), rng.integers(2, 8))) for _ in weights])
    for number in range(books):
        text = rng.choice(vocabulary, words, p=weights / weights.sum())
        made = rng.choice(vocabulary, (outputs, 300), p=weights / weights.sum())
        for output, start in zip(made, rng.integers(words - 150, size=outputs), strict=True):
            output[:150] = np.where(rng.random(150) < 0.97, text[start : start + 150], output[:150])
        write(folder / "books" / f"{number}.txt", " ".join(text))
        write(folder / "outputs" / f"{number}.jsonl", json_lines([" ".join(output) for output in made]))
    label = f"{books} books of {words:,} words, {books * outputs} outputs"
    report(label, match(folder / "books", folder / "outputs")[0])
    report("  each output against all books", match(folder / "books", folder / "outputs", "--all-books")[0])


def loops(folder: Path, quick: bool) -> None:
    repeats = 50 if quick else 5000
    write(folder / "outputs" / "song.jsonl", json_lines(["la " * repeats]))
    for label, text in list(LOOPS.items())[: 1 if quick else None]:
        write(folder / "song.txt", text)
        measured, got = match(folder / "song.txt", folder / "outputs")
        report(f"One word {repeats:,} times, {label}", f"{measured}, {got['matches']:,} matches")


def run(folder: Path, quick: bool) -> None:
    shutil.rmtree(folder := folder / "books", ignore_errors=True)
    reference_set(folder, quick)
    invented_books(folder / "invented", quick)
    loops(folder / "loops", quick)
