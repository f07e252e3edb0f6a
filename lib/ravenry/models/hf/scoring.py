"""Log-probabilities of a text after its prompt, under a causal or sequence-to-sequence model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import torch

from ravenry.models.hf.loaded import Loaded
from ravenry.models.interface import Continuation, Scores
from ravenry.runtime.errors import InputError

_TOKENS_PER_ROW = 48
_TEXTS_AT_ONCE = 1024


class _Pass(NamedTuple):
    """One row of a forward pass: the logits at `places` are read for the tokens `targets`."""

    ids: list[int]
    places: Sequence[int]
    targets: Sequence[int]
    source: Sequence[int] = ()
    """The encoder's input, if `ids` are for a decoder."""


class _Plan(NamedTuple):
    passes: list[_Pass]
    truncated: bool = False


def score(model: Loaded, items: Sequence[Continuation]) -> Iterator[tuple[int, Scores]]:
    return _scored(model, ((_plan_decoder if model.has_encoder else _plan_causal)(model, item) for item in items))


def _plan_causal(model: Loaded, item: Continuation) -> _Plan:
    return _Plan([_Pass(ids[:-1], range(first - 1, len(ids) - 1), ids[first:]) for ids, first in model.windows(item)])


def _plan_decoder(model: Loaded, item: Continuation) -> _Plan:
    source, truncated = model.encoder_ids(item.prompt)
    targets, settings = model.plain_ids(item.text), model.network.generation_config
    opening = [token for token in (settings.decoder_start_token_id, settings.forced_bos_token_id) if token is not None]
    ids = (opening or [model.start]) + targets
    if len(ids) - 1 > model.window:
        raise InputError(
            f"The text {item.text[:40]!r}... has {len(ids) - 1:,} tokens, "
            f"and {model.name} can score {model.window:,}. Shorten it."
        )
    places = range(len(ids) - 1 - len(targets), len(ids) - 1)
    return _Plan([_Pass(ids[:-1], places, targets, source)] if targets else [], truncated)


def _scored(model: Loaded, plans: Iterable[_Plan]) -> Iterator[tuple[int, Scores]]:
    """Each text's scores, once its last pass is done. Passes of different texts share batches."""
    numbered = enumerate(plans)
    while some := dict(islice(numbered, _TEXTS_AT_ONCE)):
        owners = [(position, number) for position, plan in some.items() for number in range(len(plan.passes))]
        passes = [some[position].passes[number] for position, number in owners]
        lengths = [len(one.ids) + len(one.source) for one in passes]
        yield from ((position, Scores([], plan.truncated)) for position, plan in some.items() if not plan.passes)
        parts: dict[int, dict[int, list[float]]] = {position: {} for position in some}
        tokens = model.batcher.requested * _TOKENS_PER_ROW
        for at, logprobs in model.batcher.map(partial(_batch, model), passes, lengths, tokens):
            position, number = owners[at]
            done, plan = parts[position], some[position]
            done[number] = logprobs
            if len(done) == len(plan.passes):
                yield position, Scores([value for number in sorted(done) for value in done[number]], plan.truncated)


def _batch(model: Loaded, passes: list[_Pass]) -> list[list[float]]:
    inputs = model.padded([one.ids for one in passes])
    if model.has_encoder:
        inputs = {**model.padded([one.source for one in passes]), "decoder_input_ids": inputs["input_ids"]}
    rows = [row for row, one in enumerate(passes) for _ in one.places]
    logits = model.logits_at(inputs, rows, [place for one in passes for place in one.places])
    targets = torch.tensor([token for one in passes for token in one.targets], device=logits.device)
    logprobs = -torch.nn.functional.cross_entropy(logits, targets, reduction="none")
    return [part.tolist() for part in logprobs.cpu().split([len(one.places) for one in passes])]
