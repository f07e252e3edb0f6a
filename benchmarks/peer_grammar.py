"""minicons on one thread, in batches of 32. Arguments: MODEL METHOD SENTENCES."""

import json
import sys
import time
from pathlib import Path

import torch
from minicons import scorer

BATCH = 32


def main(name: str, method: str, path: str) -> None:
    torch.set_num_threads(1)
    sentences = Path(path).read_text().splitlines()
    model = (scorer.IncrementalLMScorer if method == "causal" else scorer.MaskedLMScorer)(name, "cpu")
    assert model.model.dtype == torch.float32
    if not hasattr(model.tokenizer, "batch_encode_plus"):  # transformers 5 dropped this name for the ordinary call
        type(model.tokenizer).batch_encode_plus = type(model.tokenizer).__call__
    options = {"bos_token": True} if method == "causal" else {}
    start, scores = time.process_time(), []
    for first in range(0, len(sentences), BATCH):
        scores += model.sequence_score(sentences[first : first + BATCH], lambda own: own.sum().item(), **options)
    print(json.dumps({"loop_seconds": time.process_time() - start, "scores": scores}))


if __name__ == "__main__":
    main(*sys.argv[1:])
