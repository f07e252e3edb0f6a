"""Generating 40 tokens for 600 prompts with distilgpt2, against a transformers loop over single prompts."""

import json
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.measure import measure, ravenry, report
from ravenry.models.model import open_backend
from ravenry.sample import FOLDER

MODEL, TOKENS, TOP_K, TARGET = "distilbert/distilgpt2", 40, 40, 3
PEER_SHARE = 5
"""The loop takes the same time for every prompt, so it runs on every fifth one."""


def run(folder: Path, quick: bool) -> None:
    count, out = 10 if quick else 600, folder / "generate"
    words = (FOLDER / "held-out.txt").read_text().split()
    prompts = [" ".join(words[9 * row : 9 * row + 4 + row % 17]) for row in range(count)]
    (everything := folder / "prompts.txt").write_text("\n".join(prompts) + "\n")
    (some := folder / "some-prompts.txt").write_text("\n".join(prompts[::PEER_SHARE]) + "\n")
    open_backend(f"hf:{MODEL}", "generate")  # so that neither side waits for the download
    shutil.rmtree(out, ignore_errors=True)

    lengths = ("--min-new-tokens", TOKENS, "--max-new-tokens", TOKENS)
    command = ("generate", "--model", f"hf:{MODEL}", "--prompts", everything, *lengths, "--top-k", TOP_K, "--out", out)
    ours = ravenry(*command)
    assert pq.read_table(out / "tables/generations")["tokens"].to_pylist() == [TOKENS] * count
    report(f"ravenry generate, {count} prompts of 4 to 20 words", ours)
    report("The same again, from stored answers", ravenry(*command))

    peer = measure(sys.executable, Path(__file__).with_name("peer_generate.py"), MODEL, some, TOKENS, TOP_K)
    seconds = peer.seconds + (PEER_SHARE - 1) * json.loads(peer.output)["loop_seconds"]
    report(f"transformers loop, {count // PEER_SHARE} of the prompts", peer)
    report("The same, with its loop scaled to all the prompts", f"{seconds:.1f} s")
    report("Speed-up", f"{seconds / ours.seconds:.1f}x", None if quick else seconds / ours.seconds >= TARGET)
