"""Scoring whole sentences that are already tokenized. What sentences have in common is computed once.

Under a causal model, sentences that start alike become one tree, read in one row of a batch: an attention mask lets
each token see only its own ancestors. Under a masked model, sentences that differ only in the masked token share a row.

Each causal model is first tried on a small tree. One that gives other scores for it, such as a recurrent or an ALiBi
model, reads one sentence to a row.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from ravenry.models.hf.batches import is_out_of_memory
from ravenry.models.hf.loaded import Loaded
from ravenry.models.interface import Scores, Sentence

_TREE_TOKENS = 96
"""Attention costs more in a wider row. This is also less than any model's sliding window."""
_TOKENS_PER_ROW = 16
_SENTENCES_AT_ONCE = 4096
_CACHED_LOGITS = 1 << 19
_TOLERANCE = {torch.float32: 0.001, torch.float16: 0.05, torch.bfloat16: 0.25}
_reads_trees: WeakKeyDictionary[Loaded, bool] = WeakKeyDictionary()


class _Read(NamedTuple):
    """The logits at `place` give the probability of `token`, the `number`th scored one of a sentence."""

    place: int
    token: int
    sentence: int
    number: int


@dataclass
class _Row:
    ids: list[int] = field(default_factory=list)
    reads: list[_Read] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    """In a tree, the place of the token before each one; -1 for the first."""

    @property
    def branches(self) -> bool:
        return any(parent != place - 1 for place, parent in enumerate(self.parents))


def score_sentences(model: Loaded, sentences: Sequence[Sentence]) -> Iterator[tuple[int, Scores]]:
    """Each sentence's position and scores, once its last row is done."""
    for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
        some = dict(enumerate(sentences[start : start + _SENTENCES_AT_ONCE], start))
        rows = _masked_rows(model, {at: one for at, one in some.items() if one.scoring != "causal"})
        if causal := {at: one.ids for at, one in some.items() if one.scoring == "causal" and one.ids}:
            rows += _trees(model, causal, _TREE_TOKENS if reads_trees(model) else 0)
        yield from _finished(model, rows, some)


def reads_trees(model: Loaded) -> bool:
    """Whether the model obeys a tree's mask and positions. Recurrent and ALiBi models do not, so each is tried."""
    if model not in _reads_trees:
        length = min(_TREE_TOKENS // 3, model.window - len(model.context_ids([])))
        tokens = np.random.default_rng(0).integers(len(model.tokenizer) // 2, size=(3, length)).tolist()
        trial = {at: tokens[0][: 1 + at] + own[1 + at :] for at, own in enumerate(tokens)}
        chains = dict(_finished(model, _trees(model, trial, 0), trial))
        try:
            trees = dict(_finished(model, _trees(model, trial, _TREE_TOKENS), trial))
        except Exception as error:  # a model refuses such a mask in many ways
            if is_out_of_memory(error):
                raise
            trees = {}
        tolerance = _TOLERANCE[model.network.dtype]
        _reads_trees[model] = bool(trees) and all(
            np.allclose(trees[at].logprobs, chains[at].logprobs, rtol=0, atol=tolerance) for at in trial
        )
    return _reads_trees[model]


def _trees(model: Loaded, sentences: dict[int, Any], most_tokens: int) -> list[_Row]:
    """In sorted order, a sentence shares most with the one before it. A sentence that fits no tree starts its own."""
    opening, rows = model.context_ids([]), [_Row()]
    path: list[int] = []
    for at in sorted(sentences, key=sentences.__getitem__):
        ids, row = [*opening, *sentences[at][:-1]], rows[-1]
        shared = 0
        while shared < min(len(path), len(ids)) and row.ids[path[shared]] == ids[shared]:
            shared += 1
        path = path[:shared]
        if row.ids and shared < len(ids) and len(row.ids) + len(ids) - shared > most_tokens:
            rows.append(row := _Row())
            path = []
        for token in ids[len(path) :]:
            row.parents.append(path[-1] if path else -1)
            path.append(len(row.ids))
            row.ids.append(token)
        places = path[len(opening) - 1 :]
        row.reads += [_Read(places[number], token, at, number) for number, token in enumerate(sentences[at])]
    return rows


def _masked_rows(model: Loaded, sentences: dict[int, Sentence]) -> list[_Row]:
    """After Huebner et al. (holistic), Salazar et al. (pll), and Kauf and Ivanova (pll-word-l2r)."""
    reads: dict[tuple[int, ...], list[_Read]] = {}
    mask = model.tokenizer.mask_token_id
    for at, (ids, scoring, words) in sentences.items():
        places = [place for place in range(len(ids)) if scoring == "holistic" or words[place] is not None]
        for number, place in enumerate(places):
            shown = list(ids)
            if scoring != "holistic":
                for later in range(place, len(ids) if scoring == "pll-word-l2r" else place + 1):
                    shown[later] = mask if words[later] == words[place] else ids[later]
            reads.setdefault(tuple(shown), []).append(_Read(place, ids[place], at, number))
    return [_Row(list(ids), own) for ids, own in reads.items()]


def _finished(model: Loaded, rows: list[_Row], sentences: Iterable[int]) -> Iterator[tuple[int, Scores]]:
    missing = dict.fromkeys(sentences, 0)
    for read in (read for row in rows for read in row.reads):
        missing[read.sentence] += 1
    logprobs = {at: [0.0] * count for at, count in missing.items()}
    yield from ((at, Scores([])) for at, count in missing.items() if not count)
    lengths, tokens = [len(row.ids) for row in rows], model.batcher.requested * _TOKENS_PER_ROW
    for position, values in model.batcher.map(partial(_batch, model), rows, lengths, tokens):
        for (_, _, at, number), value in zip(rows[position].reads, values, strict=True):
            logprobs[at][number] = value
            missing[at] -= 1
            if not missing[at]:
                yield at, Scores(logprobs.pop(at))


def _batch(model: Loaded, rows: list[_Row]) -> list[list[float]]:
    inputs = model.padded([row.ids for row in rows])
    if any(row.branches for row in rows):
        inputs |= _tree_inputs(model, rows, inputs["input_ids"].shape[1])
    places: dict[tuple[int, int], int] = {}
    at = [places.setdefault((number, read.place), len(places)) for number, row in enumerate(rows) for read in row.reads]
    logits = model.logits_at(inputs, [number for number, _ in places], [place for _, place in places])
    step = max(1, _CACHED_LOGITS // logits.shape[1]) if model.device == "cpu" else len(logits)
    totals = torch.cat([part.logsumexp(-1) for part in logits.split(step)])
    logprobs = logits[at, [read.token for row in rows for read in row.reads]] - totals[at]
    return [part.tolist() for part in logprobs.cpu().split([len(row.reads) for row in rows])]


def _tree_inputs(model: Loaded, rows: list[_Row], width: int) -> dict[str, torch.Tensor]:
    """Each token sees itself and its ancestors, and its position is its depth. Padding sees only itself."""
    sees = np.tile(np.eye(width, dtype=bool), (len(rows), 1, 1))
    for own, row in zip(sees, rows, strict=True):
        for place, parent in enumerate(row.parents):
            if parent >= 0:
                own[place] |= own[parent]
    kind, visible = model.network.dtype, torch.from_numpy(sees).to(model.device)
    mask = torch.zeros(visible.shape, dtype=kind, device=model.device).masked_fill_(~visible, torch.finfo(kind).min)
    return {"attention_mask": mask[:, None], "position_ids": visible.sum(-1) - 1}
