"""The privacy audit: recall with exact counts, false finds, and its cost beside a novelty run."""

import json
import os
import random
import sysconfig
from collections import Counter
from pathlib import Path

from benchmarks.measure import Measured, ravenry, report
from benchmarks.personal_data import KINDS, Value, invent, look_alikes
from benchmarks.prose import NOVELS, prose_workload
from ravenry import open_result
from ravenry.privacy.method.finder import Finder
from ravenry.report.numbers import percent

_FRAMES = ("{}", "{},", "({})", '"{}"', "<{}>", "**{}**", "{}.", "`{}`")
_PACKAGES = ("numpy", "pandas", "pyarrow", "pyspark", "torch", "transformers", "matplotlib", "numba", "openai", "rich")
_MOST_GROWTH = 1.25


def run(folder: Path, quick: bool) -> None:
    if not NOVELS.is_dir():
        print("The reference novels are absent.")
        return
    (folder := folder / "privacy").mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    novels, code = [path.read_text() for path in sorted(NOVELS.glob("*.txt"))], _code(rng, 5 if quick else 40)
    _report_recall(folder, [*novels, *code[: len(code) // 4]], 20 if quick else 100, rng)
    _report_false_finds(novels, code, rng)
    _report_cost(folder, 20 if quick else int(os.environ.get("MEGABYTES", 1000)))


def _code(rng: random.Random, megabytes: int) -> list[str]:
    """Files of some packages that ravenry depends on."""
    root = Path(sysconfig.get_paths()["purelib"])
    paths = sorted(path for package in _PACKAGES for path in (root / package).rglob("*.py"))
    texts, size = [], 0
    for path in rng.sample(paths, len(paths)):
        texts.append(path.read_text(errors="replace"))
        size += len(texts[-1])
        if size > megabytes * 1e6:
            break
    return texts


def _report_recall(folder: Path, texts: list[str], values_each: int, rng: random.Random) -> None:
    """Each value is put between the words of 1 to 12 lines, and is in one answer. Any copy may have any spelling."""
    values = {own.spellings[0]: own for own in (invent(rng, kind) for kind in KINDS for _ in range(values_each))}
    documents = [text.split("\n") for text in texts]
    lines = [(own, number) for own in documents for number, line in enumerate(own) if line.count(" ") > 3]
    places, counts, answers = iter(rng.sample(lines, 12 * len(values))), {}, list[dict[str, str]]()
    for name, value in values.items():
        counts[name] = rng.choice((1, 1, 2, 3, 12))
        for copy in range(counts[name]):
            document, number = next(places)
            words = document[number].split(" ")
            words.insert(rng.randint(0, len(words)), _written(value, rng, is_named=copy == 0))
            document[number] = " ".join(words)
        answers.append({"id": str(len(answers)), "text": f"I have {_written(value, rng, is_named=False)} for you."})
    for name, rows in (("corpus", [{"text": "\n".join(own)} for own in documents]), ("answers", answers)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    inputs = "--corpus", folder / "corpus.jsonl", "--generations", folder / "answers.jsonl"
    ravenry("privacy", *inputs, "--out", folder / "recall")
    found = {(int(row["id"]), row["kind"], row["count"]) for row in _rows(folder / "recall", "found")}
    right = Counter(
        own.kind for row, (name, own) in enumerate(values.items()) if (row, own.kind, counts[name]) in found
    )
    for kind, planted in Counter(own.kind for own in values.values()).items():
        report(f"Found with the exact count: {kind}", f"{right[kind]} of {planted}")
    share = right.total() / len(values)
    report("Found with the exact count (target 95%)", f"{percent(share)} of {len(values)}", share >= 0.95)


def _written(value: Value, rng: random.Random, is_named: bool) -> str:
    spelling = rng.choice(value.spellings)
    return value.cue + spelling if is_named else rng.choice(_FRAMES).format(spelling)


def _report_false_finds(novels: list[str], code: list[str], rng: random.Random) -> None:
    """Every find counts as false but an email or IP address in the code."""
    decoys = [f"It was {own} then." for _ in range(1000) for own in look_alikes(rng)]
    finder, false = Finder(), 0
    for name, texts in (("novels", novels), ("code", code), ("dates, versions, hashes and orders", decoys)):
        found = {(own.kind, own.value) for text in texts for own in finder.find(text.encode()) if own.is_sure}
        report(f"Distinct finds in {name}", dict(Counter(kind for kind, _ in found)) or 0)
        false += sum(name != "code" or kind not in ("email", "ip") for kind, _ in found)
    megabytes = sum(map(len, (*novels, *code))) / 1e6
    rate = 10 * false / megabytes
    report("False finds per 10 MB (target 1)", f"{rate:.2f}, in {megabytes:.0f} MB", rate <= 1)


def _report_cost(folder: Path, megabytes: int) -> None:
    data, fifth = prose_workload(folder.parent, megabytes), prose_workload(folder.parent, max(megabytes // 5, 10))
    planted = "--corpus", folder / "corpus.jsonl"

    def privacy(workload: Path, *flags: object) -> Measured:
        corpus = "--corpus", workload / "corpus", *planted
        return ravenry("privacy", *corpus, *flags, "--out", folder / "cost")

    texts = "--generations", data / "generations.jsonl"
    novelty = ravenry("novelty", "--corpus", data / "corpus", *planted, *texts, "--out", folder / "novelty")
    report(f"{megabytes} MB: a novelty run", f"{novelty}, {novelty.cpu_seconds:.1f} CPU s")
    in_answers = privacy(data, *texts, "--generations", folder / "answers.jsonl")
    drawing = privacy(data)
    for name, own in (("counting the values of answers", in_answers), ("drawing and counting", drawing)):
        ratio = own.seconds / novelty.seconds
        report(f"{name} (target 3 runs)", f"{own}, {own.cpu_seconds:.1f} CPU s, {ratio:.1f} runs", ratio <= 3)
    growth = drawing.gigabytes / privacy(fifth).gigabytes
    report(f"Memory for five times the corpus (target {_MOST_GROWTH}x)", f"{growth:.2f}x", growth <= _MOST_GROWTH)


def _rows(result: Path, table: str) -> list[dict]:
    return open_result(result).to_arrow()[table].to_pylist()
