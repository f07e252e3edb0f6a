"""Sentences per CPU second in causal and pll scoring of the built-in suite, against minicons. Both use float32."""

import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from benchmarks.measure import Measured, measure, ravenry, report
from ravenry.grammar.api import run_grammar_make
from ravenry.grammar.config import GrammarMakeConfig, GrammarScoreOptions
from ravenry.grammar.pipeline.scorers import SentenceScorer
from ravenry.grammar.reading.pairs import Pair
from ravenry.models.naming import NamedModel
from ravenry.runtime.devices import Share

WORKLOADS = {"causal": ("distilbert/distilgpt2", 100), "pll": ("distilbert/distilbert-base-uncased", 50)}
"""Each method's model, and its pairs per paradigm."""
TARGET, TOLERANCE = 1.5, 0.001
PEER_SHARE = 10
"""minicons shares nothing between sentences, so it runs on a tenth of each paradigm."""


def run(folder: Path, quick: bool) -> None:
    for method, (model, count) in WORKLOADS.items():
        _compare(folder, method, model, 1 if quick else count, quick)


def _compare(folder: Path, method: str, model: str, count: int, quick: bool) -> None:
    suite, out, some = folder / "grammar-pairs", folder / "grammar", folder / "grammar-sentences.txt"
    run_grammar_make(GrammarMakeConfig(out=str(suite), pairs=count, only=["quantifiers"] if quick else []))
    pairs = [Pair(**row) for row in pq.read_table(suite / "tables/pairs").to_pylist()]
    shared = [pair for pair in pairs if pair.pair < max(1, count // PEER_SHARE)]
    sentences = [sentence for pair in shared for sentence in pair.sentences]
    some.write_text("\n".join(sentences) + "\n")
    shutil.rmtree(out, ignore_errors=True)

    loop = _scoring_seconds(model, shared)
    command = ("grammar", "score", "--pairs", suite, "--model", f"hf:{model}", "--method", method, "--out", out)
    ours, our_seconds = _with_cpu_seconds(lambda: ravenry(*command))
    script = Path(__file__).with_name("peer_grammar.py")
    peer, peer_seconds = _with_cpu_seconds(lambda: measure(sys.executable, script, model, method, some))
    theirs = json.loads(peer.output)
    peer_seconds += (len(pairs) / len(shared) - 1) * theirs["loop_seconds"]
    scores = {row["sentence"]: row["score"] for row in pq.read_table(out / "tables/sentences").to_pylist()}
    difference = max(abs(scores[text] - score) for text, score in zip(sentences, theirs["scores"], strict=True))

    report(f"{method}, {model}: {2 * len(pairs):,} sentences", ours)
    report("  Largest difference from minicons", f"{difference:.5f}", difference <= TOLERANCE)
    for label, total, own, other in (
        (f"Scoring alone, {len(sentences)} sentences", len(sentences), loop, theirs["loop_seconds"]),
        ("Whole command, minicons' loop scaled up", 2 * len(pairs), our_seconds, peer_seconds),
    ):
        rates = f"{total / own:.1f} against {total / other:.1f} a CPU second: {other / own:.1f}x"
        report(f"  {label}", rates, None if quick else other / own >= TARGET)


def _scoring_seconds(model: str, pairs: list[Pair]) -> float:
    """Tokenizing and scoring on one thread, as a task does, once the model is loaded."""
    scorer = SentenceScorer.open(NamedModel(model, model), GrammarScoreOptions(model=[f"hf:{model}"]))
    list(scorer.backend.run("score_sentences", scorer.encoder.encode(["a"], scorer.method), Share(threads=1)))
    start = time.process_time()
    list(scorer.backend.run("score_sentences", list(scorer.encode(pairs).values()), Share(threads=1)))
    return time.process_time() - start


def _with_cpu_seconds(command: Callable[[], Measured]) -> tuple[Measured, float]:
    """The machine's busy time, which takes in the JVM and its workers."""
    before, measured, after = psutil.cpu_times(), command(), psutil.cpu_times()
    return measured, after.user + after.system - before.user - before.system
