"""One GPU against the same machine's CPU: speeds, and how far the results agree. It calls the back ends without Spark.

python -m benchmarks.gpu [--causal hf:NAME] [--classifier hf:NAME] [--spacy NAME]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from benchmarks.measure import machine, report
from ravenry.models.config import Decoding, ModelOptions
from ravenry.models.interface import Continuation, Method, Request
from ravenry.models.model import open_backend
from ravenry.runtime.devices import Share
from ravenry.sample import FOLDER

RUNS: Any = (("cpu", "float32"), ("cuda", "float32"), ("cuda", "bfloat16"))
WORDS = (FOLDER / "held-out.txt").read_text().split()


def texts(count: int, words: int) -> list[str]:
    starts = (number * (len(WORDS) - words) // count for number in range(count))
    return [" ".join(WORDS[start : start + words]) for start in starts]


def timed(compute: Callable[[list[Any]], list[Any]], items: list[Any]) -> tuple[list[Any], float]:
    """The results, and items per second once the model is loaded and warm."""
    compute(items[:64])
    start = time.perf_counter()
    return compute(items), len(items) / (time.perf_counter() - start)


def answered(name: str, method: Method, options: ModelOptions) -> Callable[[list[Any]], list[Any]]:
    backend = open_backend(name, method, options)
    return lambda items: [one.result for one in sorted(backend.run(method, items, Share()))]


def equal(key: str, ours: list[Any], cpu: list[Any]) -> str:
    return f"{sum(one[key] == other[key] for one, other in zip(ours, cpu, strict=True))} of {len(cpu)} equal"


def gap(ours: list[Any], cpu: list[Any]) -> str:
    pairs = (zip(one["logprobs"], other["logprobs"], strict=True) for one, other in zip(ours, cpu, strict=True))
    return f"largest gap per token {max(abs(a - b) for own in pairs for a, b in own):.2g}"


def compare(label: str, name: str, method: Method, items: list[Any], agreement: Callable[..., str]) -> None:
    cpu: list[Any] = []
    for device, precision in RUNS:
        results, rate = timed(answered(name, method, ModelOptions(device=device, precision=precision)), items)
        cpu = cpu or results
        report(f"{label}, {device}, {precision}", f"{rate:,.1f} per s, {agreement(results, cpu)}")


def parsing(name: str) -> None:
    from ravenry.syntax.config import ParserSettings
    from ravenry.syntax.pipeline.parsing.parsers import Pipeline

    pipeline, cpu = Pipeline.of(ParserSettings(spacy_model=name)), list[Any]()
    for device in ("cpu", "cuda"):
        rows, rate = timed(pipeline.load(device).rows, texts(5000, 20))
        cpu = cpu or rows
        same = sum(one == other and not one["error"] for one, other in zip(rows, cpu, strict=True))
        report(f"Parsing, {device}", f"{rate:,.0f} per s, {same} of {len(cpu)} equal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--causal", "--classifier", "--spacy"):
        parser.add_argument(flag)
    arguments = parser.parse_args()
    print(machine(), torch.cuda.get_device_name(), sep="; ")
    if arguments.causal:
        for decoding in (Decoding(max_new_tokens=32), Decoding(max_new_tokens=32, top_k=40, temperature=0.7)):
            requests = [Request(text, decoding) for text in texts(128, 16)]
            compare(f"Generating, {decoding.label}", arguments.causal, "generate", requests, partial(equal, "text"))
        compare("Scoring", arguments.causal, "score", [Continuation("", text) for text in texts(256, 100)], gap)
    if arguments.classifier:
        compare("Labelling", arguments.classifier, "classify", texts(5000, 31), partial(equal, "label"))
    if arguments.spacy:
        parsing(arguments.spacy)


if __name__ == "__main__":
    main()
