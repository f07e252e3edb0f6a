"""Generating with a causal or sequence-to-sequence model, for any length."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import LogitsProcessor, LogitsProcessorList

from ravenry.models.config import Decoding
from ravenry.models.hf.loaded import Loaded
from ravenry.models.hf.prompts import Prompt, decoded, encoded
from ravenry.models.hf.sampling import choose, mixed
from ravenry.models.interface import Answer, Request

TOLERANCE = 1e-3
"""Well above how far float32 logits move against each other from one batch shape to another."""

_TOKENS_PER_ROW = 512
_LONGEST_UNLIMITED = 8192


@dataclass
class _Row:
    """A text that is being generated."""

    prompt: Prompt
    stream: int
    limit: int
    new: list[int] = field(default_factory=list)
    ended: bool = False
    truncated: bool = False
    context: list[int] = field(default_factory=list)
    """What the model reads at the start of the current round."""


def generate(
    model: Loaded, requests: Sequence[Request], template: dict[str, Any] | None
) -> Iterator[tuple[int, Answer]]:
    """`template` holds the values for the chat template. None is for plain text."""
    by_decoding = defaultdict(list)
    for position, request in enumerate(requests):
        by_decoding[request.decoding].append(position)
    for decoding, positions in by_decoding.items():
        prompts = [(encoded(model, requests[at], template), requests[at].stream) for at in positions]
        lengths = [min(len(prompt.ids) + _limit(model, prompt, decoding), model.window) for prompt, _ in prompts]
        # Beam search has close calls too, and no way to repeat one. So each prompt's beams are a batch of their own.
        tokens = 1 if decoding.beams > 1 else model.batcher.requested * _TOKENS_PER_ROW
        for number, answer in model.batcher.map(partial(_batch, model, decoding), prompts, lengths, tokens):
            yield positions[number], answer


def _limit(model: Loaded, prompt: Prompt, decoding: Decoding) -> int:
    if model.has_encoder:  # a decoder that follows an encoder cannot slide
        return min(decoding.max_new_tokens or _LONGEST_UNLIMITED, model.window - 1)
    return decoding.max_new_tokens or min(max(model.window - len(prompt.ids), model.window // 2), _LONGEST_UNLIMITED)


def _batch(model: Loaded, decoding: Decoding, prompts: list[tuple[Prompt, int]]) -> list[Answer]:
    rows = [_Row(prompt, stream, _limit(model, prompt, decoding)) for prompt, stream in prompts]
    while unfinished := [row for row in rows if not row.ended and len(row.new) < row.limit]:
        by_steps = defaultdict(list)
        for row in unfinished:
            row.context, steps = _next_round(model, row)
            if not row.new:
                row.truncated = row.prompt.truncated or len(row.context) < len(row.prompt.ids)
            by_steps[steps].append(row)
        for steps, alike in by_steps.items():
            _round(model, decoding, alike, steps)
    return [_answer(model, row) for row in rows]


def _answer(model: Loaded, row: _Row) -> Answer:
    text, reason = decoded(model, row.prompt, row.new), "stop" if row.ended else "length"
    return Answer.of(text, reason, len(row.new), row.truncated, opened=row.prompt.in_reasoning)


def _next_round(model: Loaded, row: _Row) -> tuple[list[int], int]:
    """What the model reads next, and for how many steps. Both depend on this row alone.

    When the window fills, it slides so that half of it is free. Rounds that end before the text does are rounded
    down to a sixteenth of the window, so that rows of similar length stay in one batch.
    """
    ids, remaining = row.prompt.ids + row.new, row.limit - len(row.new)
    room = model.window - len(ids)
    if model.has_encoder or remaining <= room:
        return ids, remaining
    if (steps := room - room % max(model.window // 16, 1)) > 0:
        return ids, steps
    steps = min(remaining, model.window // 2)
    return model.reopened(ids[steps - model.window :]), steps


def _round(model: Loaded, decoding: Decoding, rows: list[_Row], steps: int) -> None:
    inputs = model.padded([row.context for row in rows], "right" if model.has_encoder else "left")
    start = 1 if model.has_encoder else inputs["input_ids"].shape[1]
    still_needed = min(max(decoding.min_new_tokens - len(rows[0].new), 0), steps)
    method: dict[str, Any]
    if decoding.beams > 1:
        method = {"num_beams": decoding.beams, "min_new_tokens": still_needed}
    else:
        method = {"logits_processor": LogitsProcessorList([_Chooser(model, decoding, rows, start)])}
    output = model.network.generate(
        **inputs, **method, max_new_tokens=steps, do_sample=False, use_cache=True, eos_token_id=model.ends or None
    )
    for row, ids in zip(rows, output[:, start:].tolist(), strict=True):
        end = next((at for at, token in enumerate(ids) if token in model.ends), None)
        row.new += ids[:end]
        row.ended = end is not None


class _Chooser(LogitsProcessor):
    """Makes each choice itself, and leaves the library's greedy search no other."""

    def __init__(self, model: Loaded, decoding: Decoding, rows: list[_Row], start: int) -> None:
        self._model, self._decoding, self._rows, self._start = model, decoding, rows, start
        self._streams = np.array([row.stream for row in rows], np.uint64)
        self._earlier = np.array([len(row.new) for row in rows])
        self._ends = torch.tensor(model.ends, dtype=torch.long, device=model.device)
        # In half precision nearly every choice would be close.
        self._tolerance = TOLERANCE if model.network.dtype == torch.float32 else 0.0

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.FloatTensor:
        steps = self._earlier + input_ids.shape[1] - self._start
        keys = mixed(self._streams, steps)
        tokens, close = choose(self._allowed(self._model.checked(scores), steps), self._decoding, keys, self._tolerance)
        if self._tolerance:
            running = ~torch.isin(input_ids[:, self._start :], self._ends).any(1)
            for row in (close & running).nonzero()[:, 0].tolist():
                with _one_thread():
                    logits = self._allowed(self._alone(row, input_ids[row]), steps[[row]])
                    tokens[row] = choose(logits, self._decoding, keys[[row]], 0.0).tokens[0]
        return scores.fill_(-torch.inf).scatter_(1, tokens[:, None], 0.0)  # type: ignore[return-value]

    def _allowed(self, logits: torch.Tensor, steps: np.ndarray) -> torch.Tensor:
        """No row ends before its least length."""
        if len(short := np.flatnonzero(steps < self._decoding.min_new_tokens)):
            logits[torch.from_numpy(short)[:, None].to(logits.device), self._ends] = -torch.inf
        return logits

    def _alone(self, row: int, ids: torch.Tensor) -> torch.Tensor:
        """The row's next logits, with no batch, no padding and no cache."""
        model, context = self._model, self._rows[row].context
        if model.has_encoder:
            return model.logits_at({**model.padded([context]), "decoder_input_ids": ids[None]}, [0], [-1])
        return model.logits_at(model.padded([context + ids[self._start :].tolist()]), [0], [-1])


@contextmanager
def _one_thread() -> Iterator[None]:
    """The order of a sum, and so its rounding, can depend on the number of threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
