"""Input that is nothing like a corpus of prose: its cost beside prose, huge records, and repetitive pastes."""

import io
import json
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.bench_explorer import Server, serving
from benchmarks.measure import ravenry, report
from benchmarks.strange import BENCHMARKS, KINDS, corpus_of, generations_in
from ravenry import cli

_TINY_BYTES = 20_000
_REFRAIN = "one two three four five six seven "


def run(folder: Path, quick: bool) -> None:
    if not BENCHMARKS[0].exists():
        report("Strange input", "skipped: its data is not in ../shared/reference")
        return
    (folder := folder / "strange").mkdir(exist_ok=True)
    commands = {
        "contamination": ["contamination", *(f"--benchmark={path}" for path in BENCHMARKS)],
        "trace": ["trace", f"--generations={generations_in(folder)}"],
    }
    size = 1_000_000 if quick else 20_000_000
    for name, command in commands.items():
        _kinds_of_text(name, [*command, f"--out={folder / name}"], folder, size)
    _layouts(folder, size)
    _huge_records([*commands["contamination"], f"--out={folder / 'contamination'}"], folder, 3 * size)
    _pastes(folder, 50_000 if quick else 500_000)


def _cpu_seconds(command: list[str], corpus: Path) -> float:
    """Give the lesser of two runs in this process. The corpora are so small that no Spark starts."""
    seconds = []
    for _ in range(2):
        start = time.process_time()
        with redirect_stdout(io.StringIO()), redirect_stderr(errors := io.StringIO()):
            status = cli.run([*command, f"--corpus={corpus}"])
        if status:
            sys.exit(errors.getvalue())
        seconds.append(time.process_time() - start)
    return min(seconds)


def _kinds_of_text(name: str, command: list[str], folder: Path, size: int) -> None:
    fixed, costs = _cpu_seconds(command, corpus_of("prose", folder, _TINY_BYTES)), {}
    for kind in KINDS:
        corpus = corpus_of(kind, folder, 4 * size if kind == "prose" else size)
        costs[kind] = (_cpu_seconds(command, corpus) - fixed) / corpus.stat().st_size
        ratio = costs[kind] / costs["prose"]
        figure = f"{costs[kind] * 1e9:.0f} CPU s per GB, {ratio:.1f}x prose"
        report(f"{name} on {kind}", figure, None if kind == "prose" else ratio <= 5)


def _layouts(folder: Path, size: int) -> None:
    """The same prose as records, as records with a title, and as a file for each document."""
    plain, command = corpus_of("prose", folder, size), ["count", "call me Ishmael"]
    texts = [json.loads(line)["text"] for line in plain.read_bytes().splitlines()]
    titled, files = folder / "titled.jsonl", folder / f"files-{size}"
    rows = ({"title": f"Chapter {number} of the book", "text": text} for number, text in enumerate(texts))
    titled.write_bytes("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
    if not files.exists():
        files.mkdir()
        for number, text in enumerate(texts):
            (files / f"{number}.txt").write_bytes(text.encode())
    fixed = _cpu_seconds(command, corpus_of("prose", folder, _TINY_BYTES))
    records, with_title, in_files = (_cpu_seconds(command, own) - fixed for own in (plain, titled, files))
    report("count on records with a title", f"{with_title / records:.1f}x those without")
    figure = f"{in_files / records:.1f}x records"
    report(f"count on a file for each document of {size / len(texts) / 1000:.1f} kB", figure, in_files <= 3 * records)


def _huge_records(command: list[str], folder: Path, size: int) -> None:
    """One line, with an item in its middle. The memory of a run on next to nothing is taken off."""
    item = json.loads(BENCHMARKS[1].read_text().splitlines()[0])
    fixed = ravenry(*command, "--corpus", corpus_of("prose", folder, _TINY_BYTES)).gigabytes
    for kind, suffixes in (("prose", ("jsonl", "txt", "parquet")), ("digits", ("jsonl",))):
        some = " ".join(islice(KINDS[kind](random.Random(0)), 500)).replace("\n", " ").encode()
        half = (some * (size // len(some) + 1))[: size // 2].decode(errors="ignore")
        text = f"{half} {item['question']} {half}"
        for suffix in suffixes:
            path = folder / f"huge.{suffix}"
            if suffix == "parquet":
                pq.write_table(pa.table({"text": [text]}), path)
            else:
                path.write_bytes(
                    (json.dumps({"text": text}, ensure_ascii=False) if suffix == "jsonl" else text).encode()
                )
            times = (ravenry(*command, "--corpus", path).gigabytes - fixed) * 1e9 / size
            report(f"Memory for {size / 1e6:.0f} MB of {kind} in one record, .{suffix}", f"{times:.1f}x", times <= 15)


def _pastes(folder: Path, turns: int) -> None:
    texts = "la " * turns, _REFRAIN * turns
    (folder / "loops.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    shutil.rmtree(folder / "index", ignore_errors=True)
    ravenry("index", "--corpus", folder / "loops.jsonl", "--out", folder / "index")
    pastes = {"90 characters of la": "la " * 30, "99,000 of la": "la " * 33_000, "a refrain": _REFRAIN * 40}
    with serving("--index", folder / "index") as server:
        for name, paste in pastes.items():
            statuses, seconds, gigabytes = _twenty_at_once(server, paste)
            figure = f"{statuses.count(200)} answered, slowest {seconds:.1f} s, {gigabytes:.2f} GB"
            report(f"Twenty pastes at once: {name}", figure, seconds <= 5 and gigabytes < 1 and 500 not in statuses)


def _twenty_at_once(server: Server, paste: str) -> tuple[list[int], float, float]:
    start = time.perf_counter()
    with server.peak_megabytes() as samples, ThreadPoolExecutor(20) as pool:
        statuses = [status for status, _ in pool.map(lambda _: server.request("trace", {"text": paste}), range(20))]
    return statuses, time.perf_counter() - start, max(samples) / 1000
