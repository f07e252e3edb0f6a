"""BERTScore (Zhang et al., 2020), unweighted and not rescaled: each token meets its nearest in the other text."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch

from ravenry.models.hf.checkpoint import Checkpoint
from ravenry.models.hf.loaded import Loaded, run_with
from ravenry.runtime.devices import Share
from ravenry.runtime.waves import Finished

_TOKENS_PER_ROW = 64
_PAIRS_AT_ONCE = 512
_SPACE_IS_PART_OF_WORD = ("roberta", "longformer")


def bert_scores(
    checkpoint: Checkpoint, layer: int, pairs: Sequence[tuple[str, str]], share: Share
) -> Iterator[Finished]:
    """A task's body: the F1 of each pair at a layer of a masked model, and whether a text was cut to fit."""
    return run_with(checkpoint, share, lambda model: _scores(model, layer, pairs))


def _scores(model: Loaded, layer: int, pairs: Sequence[tuple[str, str]]) -> Iterator[Finished]:
    opening = " " * (model.network.config.model_type in _SPACE_IS_PART_OF_WORD)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        encoded = {text: model.encoder_ids(opening + text.strip()) for pair in some for text in pair}
        texts, rows = list(encoded), [ids for ids, _ in encoded.values()]
        tokens = model.batcher.requested * _TOKENS_PER_ROW
        batches = model.batcher.map(partial(_vectors, model, layer), rows, [len(row) for row in rows], tokens)
        vectors = {texts[at]: found for at, found in batches}
        for position, (one, other) in enumerate(some, start):
            yield Finished(position, [_f1(vectors[one], vectors[other]), encoded[one][1] or encoded[other][1]])


def _vectors(model: Loaded, layer: int, rows: list[list[int]]) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each row's unit vectors, and which of them are words. Start and end tokens are matched but not scored."""
    states = model.network.base_model(**model.padded(rows), output_hidden_states=True).hidden_states[layer]
    units = torch.nn.functional.normalize(model.checked(states), dim=-1).cpu()
    frame = model.tokenizer("")["input_ids"]
    return [(units[at, : len(row)], torch.tensor([id not in frame for id in row])) for at, row in enumerate(rows)]


def _f1(one: tuple[torch.Tensor, torch.Tensor], other: tuple[torch.Tensor, torch.Tensor]) -> float:
    cosines = one[0] @ other[0].T
    precision, recall = cosines.amax(1)[one[1]].mean(), cosines.amax(0)[other[1]].mean()
    return float((2 * precision * recall / (precision + recall)).nan_to_num(0))
