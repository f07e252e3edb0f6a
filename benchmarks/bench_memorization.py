"""Memorization: one forward pass beside greedy generation, and drawing windows beside a novelty run."""

import sys
import time
from pathlib import Path

from benchmarks.measure import measure, ravenry, report
from benchmarks.prose import NOVELS, prose_workload
from ravenry.contract.subjects import open_subjects
from ravenry.corpus.subwords import subwords_of
from ravenry.indexing.documents import open_text
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.pipeline.sampling import draw_samples
from ravenry.runtime.devices import Share
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

MODEL = "distilbert/distilgpt2"
_HALF, _BATCH = 50, 64


def run(folder: Path, quick: bool) -> None:
    if not NOVELS.is_dir():
        report("Skipped", "it needs the reference novels")
        return
    extraction(8 if quick else 192)
    drawing(prose_workload(folder, 10 if quick else 120), 100 if quick else 10_000)


def extraction(samples: int) -> None:
    """Both in this process, on all cores, with the model loaded."""
    import torch
    from transformers import AutoModelForCausalLM

    (subject,) = open_subjects(MemorizationOptions(model=[f"hf:{MODEL}"])).models
    (ids,) = subwords_of(subject.tokenizer.definition).encode([min(NOVELS.glob("*.txt")).read_text()[:200_000]])
    windows = torch.tensor(ids[: samples * 2 * _HALF]).reshape(samples, 2 * _HALF)
    sequences = list(map(tuple, windows.tolist()))
    list(subject.backend.run("predict", sequences[:2], Share()))
    start = time.perf_counter()
    ours = [all(own.result["greedy"][-_HALF:]) for own in sorted(subject.backend.run("predict", sequences, Share()))]
    seconds, network = time.perf_counter() - start, AutoModelForCausalLM.from_pretrained(MODEL)
    start, theirs = time.perf_counter(), []
    for batch in windows.split(_BATCH):
        given = {"input_ids": batch[:, :_HALF], "attention_mask": torch.ones_like(batch[:, :_HALF])}
        written = network.generate(**given, max_new_tokens=_HALF, do_sample=False, pad_token_id=0)
        theirs += (written == batch).all(1).tolist()
    generating = time.perf_counter() - start
    if ours != theirs:
        raise SystemExit("Extraction differs from greedy generation.")
    report(f"Greedy generation of {samples} suffixes, {_BATCH} at a time", f"{generating:.1f} s")
    ratio = generating / seconds
    report("One pass, with the membership scores (target 5x)", f"{seconds:.1f} s, {ratio:.1f}x", ratio >= 5)


def drawing(data: Path, samples: int) -> None:
    passages = "--generations", data / "generations.jsonl", "--out", data / "result"
    novelty = ravenry("novelty", "--corpus", data / "corpus", "--tokenizer", f"hf:{MODEL}", *passages)
    drawn = measure(sys.executable, "-m", __name__, data / "corpus", samples)
    report("A novelty run", f"{novelty}, {novelty.cpu_seconds:.1f} CPU s")
    ratio = drawn.seconds / novelty.seconds
    figures = f"{drawn}, {drawn.cpu_seconds:.1f} CPU s, {ratio:.1f} runs"
    report(f"Drawing and counting {samples:,} windows (target 3 runs)", figures, ratio <= 3)


def _draw(corpus: str, samples: str) -> None:
    """All that the command does before a model reads the windows."""
    options, session = MemorizationOptions(model=[f"hf:{MODEL}"], samples=int(samples)), Session(brief=True)
    record, tokenizer = Run("memorization", options), open_subjects(options).tokenizer
    documents = open_text(session, [corpus], tokenizer, options, record)
    if len(draw_samples(session, documents, None, tokenizer, options, record).samples) != options.samples:
        raise SystemExit("Too few windows were drawn.")


if __name__ == "__main__":
    _draw(*sys.argv[1:])
