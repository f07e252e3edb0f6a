"""Choosing tokens so that a text does not depend on the batch it was generated in.

Two things could make it depend. Random numbers: here each is a hash of the request, the step and the token, and the
token with the highest score plus Gumbel noise is an exact sample. Rounding: batches of other shapes give logits that
differ in their last digits, so `choose` reports every choice that so small a difference could have changed, and the
caller repeats it from logits computed alone.

That difference is 0.001. Beam search runs one prompt at a time for the same reason. None of this holds in half
precision, where rounding is much coarser.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ravenry.models.config import Decoding

Keys = NDArray[np.uint64]
_BLOCK = 256


class Choice(NamedTuple):
    tokens: torch.Tensor
    close: torch.Tensor
    """Whether each choice was a close call."""


def mixed(keys: Keys, values: NDArray | int) -> Keys:
    """Independent keys, one for each value: the output of Steele, Lea and Flood's SplitMix64 at that position."""
    state = keys + (np.atleast_1d(values).astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def choose(logits: torch.Tensor, decoding: Decoding, keys: Keys, tolerance: float) -> Choice:
    """A token for each row. It is close if moving logits against each other by `tolerance` might give another."""
    if not decoding.samples:
        return _best(logits, tolerance)
    temperature, size = decoding.temperature or 1.0, logits.shape[1]
    tolerance /= temperature
    kept = min(decoding.top_k or size, size)
    ids = None
    if kept < size:  # a few more than k, to see those that might have been among them
        logits, ids = logits.topk(min(kept + 8 + kept // 32, size))
    scores = (logits - logits.amax(1, keepdim=True)) / temperature
    tokens, close = scores.new_zeros(len(scores), dtype=torch.long), scores.new_zeros(len(scores), dtype=torch.bool)
    # Top-p needs no sorting: draw from all the tokens, and draw again where the token is outside the nucleus.
    rows, attempt = torch.arange(len(scores), device=scores.device), 0
    while len(rows):
        draw_keys = mixed(keys[rows.cpu().numpy()], attempt)
        if ids is None:
            places, unsure = _draw_from_all(scores, draw_keys, tolerance)
        else:
            places, unsure = _draw_from_top(scores, ids[rows], kept, draw_keys, tolerance)
        tokens[rows] = places if ids is None else ids[rows, places]
        close[rows] |= unsure
        if decoding.top_p in (None, 1):
            break
        outside, unsure = _outside_nucleus(scores[:, :kept], scores.gather(1, places[:, None]), decoding, tolerance)
        close[rows] |= unsure
        rows, scores, attempt = rows[outside], scores[outside], attempt + 1
    return Choice(tokens, close)


def _best(scores: torch.Tensor, tolerance: float) -> Choice:
    if scores.shape[1] == 1 or not tolerance:
        return Choice(scores.argmax(1), scores.new_zeros(len(scores), dtype=torch.bool))
    values, places = scores.topk(2)
    return Choice(places[:, 0], values[:, 0] - values[:, 1] < tolerance)


def _draw(scores: torch.Tensor, ids: NDArray, keys: Keys, tolerance: float) -> Choice:
    uniform = ((mixed(keys[:, None], ids) >> np.uint64(12)) + 0.5) / (1 << 52)
    noise = torch.from_numpy((-np.log(-np.log(uniform))).astype(np.float32))
    return _best(scores + noise.to(scores.device), tolerance)


def _draw_from_all(scores: torch.Tensor, keys: Keys, tolerance: float) -> Choice:
    """A block of the vocabulary, then a token in it, which takes hundreds of random numbers and not one per token."""
    blocks = torch.nn.functional.pad(scores, (0, -scores.shape[1] % _BLOCK), value=-torch.inf).unflatten(
        1, (-1, _BLOCK)
    )
    block = _draw(blocks.logsumexp(2), np.arange(blocks.shape[1]), mixed(keys, 0), tolerance)
    token = _draw(blocks[range(len(blocks)), block.tokens], np.arange(_BLOCK), mixed(keys, 1), tolerance)
    return Choice(block.tokens * _BLOCK + token.tokens, block.close | token.close)


def _draw_from_top(scores: torch.Tensor, ids: torch.Tensor, kept: int, keys: Keys, tolerance: float) -> Choice:
    """One of the first `kept` of the sorted scores, or one that ties with the last of them."""
    possible = (scores >= scores[:, kept - 1, None] - tolerance) & scores.isfinite()
    places, close = _draw(scores.masked_fill(~possible, -torch.inf), ids.cpu().numpy(), keys, tolerance)
    on_the_edge = scores.gather(1, places[:, None])[:, 0] - scores[:, kept] < tolerance
    return Choice(places, close | on_the_edge | possible[:, -1])


def _outside_nucleus(
    scores: torch.Tensor, drawn: torch.Tensor, decoding: Decoding, tolerance: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Whether the likelier tokens already fill the nucleus, and whether that is a close call."""
    probabilities, top_p = scores.softmax(1), decoding.top_p or 1.0
    surely_above = (probabilities * (scores > drawn + tolerance)).sum(1)
    possibly_above = (probabilities * (scores >= drawn - tolerance)).sum(1) - (drawn[:, 0] - scores.logsumexp(1)).exp()
    slack = tolerance * top_p * (1 - top_p)
    return surely_above >= top_p, (surely_above < top_p + slack) & (possibly_above >= top_p - slack)
