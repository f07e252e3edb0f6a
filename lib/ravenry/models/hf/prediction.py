"""How a causal model foresees each token of a sequence, from one forward pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import torch

from ravenry.models.hf.loaded import Loaded
from ravenry.models.interface import Predictions

_TOKENS_PER_ROW = 24
"""The logits of a batch take far more memory than the rest of it."""
_LEAST_LOGPROB = -1e4
_LEAST_VARIANCE = 1e-12


def predict(model: Loaded, sequences: Sequence[tuple[int, ...]]) -> Iterator[tuple[int, Predictions]]:
    tokens = model.batcher.requested * _TOKENS_PER_ROW
    return model.batcher.map(partial(_batch, model), sequences, list(map(len, sequences)), tokens)


def _batch(model: Loaded, sequences: list[tuple[int, ...]]) -> list[Predictions]:
    places = [(row, place) for row, ids in enumerate(sequences) for place in range(len(ids) - 1)]
    rows, columns = map(list, zip(*places, strict=True))
    logits = model.logits_at(model.padded([ids[:-1] for ids in sequences]), rows, columns)
    by_row = logits.split([len(ids) - 1 for ids in sequences])
    return [_predictions(own, ids[1:]) for own, ids in zip(by_row, sequences, strict=True)]


def _predictions(logits: torch.Tensor, tokens: Sequence[int]) -> Predictions:
    targets, table = torch.tensor(tokens, device=logits.device), logits.log_softmax(-1).clamp_min_(_LEAST_LOGPROB)
    logprobs = table.gather(1, targets[:, None])[:, 0]
    weighted = table.exp().mul_(table)
    mean = weighted.sum(-1)
    variance = (weighted.mul_(table).sum(-1) - mean.square()).clamp_min(_LEAST_VARIANCE)
    greedy = logits.argmax(-1) == targets
    return Predictions(logprobs.tolist(), greedy.tolist(), ((logprobs - mean) / variance.sqrt()).tolist())
