"""The whole trace command: beside passim on edited quotations, beside novelty, and on duplicates and loops."""

import json
import os
import runpy
import shutil
import sys
from pathlib import Path
from statistics import mean
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.make_corpus import sample, spell, workload
from benchmarks.measure import Measured, measure, median, ravenry, report

QUOTATIONS = Path(__file__).parents[2] / "shared" / "tools" / "make_reuse.py"
MOST_GIGABYTES = 3


def trace(data: Path, corpus: str, generations: str, *flags: object) -> Measured:
    return ravenry(
        "trace", "--corpus", data / corpus, "--generations", data / generations, *flags, "--out", data / "traced"
    )


def with_cpu(measured: Measured) -> str:
    return f"{measured}, {measured.cpu_seconds:.1f} CPU s"


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def passim(data: Path, script: str) -> Measured:
    """It stops once it has the aligned ranges. They are then written as a table of alignments, to be scored alike."""
    corpus, texts = read_lines(data / "corpus.jsonl"), read_lines(data / "generations.jsonl")
    rows = [row | {"side": 0} for row in corpus] + [row | {"id": str(at), "side": 1} for at, row in enumerate(texts)]
    (data / "both.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    shutil.rmtree(out := data / "passim", ignore_errors=True)
    flags = "--fields", "side", "id", "--filterpairs", "side < side2", "--all-pairs", "--to-extents"
    measured = measure(sys.executable, script, *flags, data / "both.json", out)
    names = {"begin2": "start", "end2": "end", "id": "document", "begin": "source_start", "end": "source_end"}
    found = [
        {ours: row[theirs] for theirs, ours in names.items()}
        | {"passage": int(row["id2"]), "text": "", "source_text": ""}
        for row in pq.read_table(out / "tmp" / "extents.parquet").to_pylist()
    ]
    (out / "tables" / "alignments").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(found), out / "tables" / "alignments" / "part.parquet")
    return measured


def pad(corpus: Path, size: int) -> None:
    """Add synthetic documents until the file has this many bytes."""
    with corpus.open("a") as file:
        while file.tell() < size:
            words = map(spell, sample(9, file.tell(), 1, 3000)[0].tolist())
            file.write(json.dumps({"id": f"synthetic-{file.tell()}", "text": " ".join(words)}) + "\n")


def quotations(folder: Path, quick: bool) -> None:
    if not QUOTATIONS.exists():
        report("Edited quotations", "skipped: their novels are not in ../shared/reference")
        return
    tool, data = runpy.run_path(str(QUOTATIONS)), folder / "quotations"
    tool["make"](data, 1, each=2 if quick else 85)
    pad(data / "corpus.jsonl", 0 if quick else 10_000_000)
    ours = median([trace(data, "corpus.jsonl", "generations.jsonl") for _ in range(1 if quick else 3)])
    scores = tool["score"](data, data / "traced")
    report(f"Quotations in {(data / 'corpus.jsonl').stat().st_size / 1e6:.1f} MB: ravenry", with_cpu(ours))
    report("  recall by kind, precision and exact offsets", scores)
    if not (script := os.environ.get("PASSIM")):
        report("passim", "skipped: set PASSIM to the path of its seriatim.py")
        return
    peer = passim(data, script)
    peer_scores = {name: value for name, value in tool["score"](data, data / "passim").items() if name != "offsets"}
    report("passim", with_cpu(peer))
    report("  recall by kind and precision", peer_scores)
    recall, peer_recall = (mean(own[kind] for kind in tool["KINDS"]) for own in (scores, peer_scores))
    report("Mean recall, beside passim's (target: no lower)", f"{recall:.3f}, {peer_recall:.3f}", recall >= peer_recall)
    speed_up = peer.cpu_seconds / ours.cpu_seconds
    report("Speed-up in CPU time (target 8x)", f"{speed_up:.1f}x", speed_up >= 8)


def scale(folder: Path, quick: bool) -> None:
    small, large = (
        workload(folder, size // 1000 if quick else size, 20 if quick else 1000) for size in (103_000_000, 515_000_000)
    )
    files = (
        "--corpus",
        small / "train.txt",
        "--prompts",
        small / "prompts.txt",
        "--generations",
        small / "generations.txt",
    )
    turns = [
        (ravenry("trace", *files, "--out", small / "traced"), ravenry("novelty", *files, "--out", small / "result"))
        for _ in range(1 if quick else 3)
    ]
    ours, novelty = (median(list(runs)) for runs in zip(*turns, strict=True))
    report("103M tokens: trace", with_cpu(ours))
    report("103M tokens: novelty", with_cpu(novelty))
    ratio = ours.seconds / novelty.seconds
    report("Time of trace over novelty (target 2x or less)", f"{ratio:.2f}x", ratio <= 2)
    larger = trace(large, "train.txt", "generations.txt", "--prompts", large / "prompts.txt")
    report("515M tokens: trace (target: the same memory)", with_cpu(larger), larger.gigabytes < 1.25 * ours.gigabytes)


def repetition(folder: Path, quick: bool) -> None:
    (data := folder / "repetition").mkdir(exist_ok=True)
    passage, copies = " ".join(map(spell, sample(9, 0, 1, 50)[0].tolist())), 1000 if quick else 1_000_000
    (data / "duplicates.jsonl").write_text((json.dumps({"text": passage}) + "\n") * copies)
    (data / "passage.txt").write_text(passage)
    (data / "loop.txt").write_text(" ".join([passage] * (copies // 500)))
    (data / "word.txt").write_text("again " * (copies // 10))
    cases = {
        "A passage that a million documents hold": ("duplicates.jsonl", "passage.txt", copies),
        "A loop of 100,000 words": ("passage.txt", "loop.txt", 1),
        "That loop, against itself": ("loop.txt", "loop.txt", 1),
        "That loop, against the million documents": ("duplicates.jsonl", "loop.txt", copies),
        "One word 100,000 times, against itself": ("word.txt", "word.txt", 0),
    }
    for label, (corpus, generations, documents) in cases.items():
        measured = trace(data, corpus, generations)
        (text,) = pq.read_table(data / "traced" / "tables" / "texts").to_pylist()
        if (text["documents"], text["share"]) != (documents, min(documents, 1)):
            raise SystemExit(f"{label}: found {text['documents']} documents and a share of {text['share']}.")
        report(f"{label} (target {MOST_GIGABYTES} GB)", measured, measured.gigabytes < MOST_GIGABYTES)


def run(folder: Path, quick: bool) -> None:
    quotations(folder, quick)
    scale(folder, quick)
    repetition(folder, quick)
