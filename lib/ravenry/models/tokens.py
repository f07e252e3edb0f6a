"""How a causal model's input is made of tokens. Local and served models share this, so that their scores agree.

Scores are natural log-probabilities per token. A text with no prompt follows the start token, so its first token is
scored. Where one token would span prompt and text (`Ans` + `wer`), the text is tokenized alone. A long text is read in
overlapping windows. If the tokenizer puts a start token before a text, each window has it in place of its first token.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ravenry.models.interface import Continuation
from ravenry.runtime.errors import InputError

NO_WINDOW = 1 << 24


class Window(NamedTuple):
    """Tokens that are read together. Those from `first` on are scored."""

    ids: list[int]
    first: int


def opening_of(tokenizer: Any) -> list[int]:
    """The special tokens that the tokenizer puts before a text."""
    marked = tokenizer("a", return_special_tokens_mask=True)
    mask = marked["special_tokens_mask"]
    return marked["input_ids"][: mask.index(0)] if 0 in mask else []


def declared_window(config: Any) -> int | None:
    own = config.get_text_config()
    positions = getattr(own, "max_position_embeddings", None) or getattr(own, "max_seq_len", None)
    return positions if positions and positions > 0 else None


class Tokens:
    """A tokenizer, and how many tokens its model reads at once. `starts` may stand in for a start token."""

    def __init__(self, name: str, tokenizer: Any, window: int, starts: Sequence[int | None]) -> None:
        self.name, self.tokenizer, self.window, self._starts = name, tokenizer, window, starts

    @cached_property
    def start(self) -> int:
        """The token that stands before a text with no prompt."""
        for token in (self.tokenizer.bos_token_id, *self._starts):
            if token is not None:
                return token
        raise InputError(f"{self.name} has no start or end token, so it needs a prompt that is not empty.")

    @cached_property
    def opening(self) -> list[int]:
        return opening_of(self.tokenizer)

    def plain_ids(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def context_ids(self, ids: list[int]) -> list[int]:
        """A causal model's input for a prompt's `plain_ids`: opened as in training, never closed and never empty."""
        return [*self.opening, *ids] or [self.start]

    def reopened(self, ids: list[int]) -> list[int]:
        """A stretch from the middle of a text, with the opening in place of its first tokens.

        A model that always saw a start token in training predicts very badly without one.
        """
        return [*self.opening, *ids[len(self.opening) :]]

    def windows(self, item: Continuation) -> list[Window]:
        """Together they score each token of the text once."""
        prompt, joined = self.plain_ids(item.prompt), self.plain_ids(item.prompt + item.text)
        # Where a token would span the join, as in "Ans" + "wer", the text is tokenized alone.
        splits_cleanly = len(joined) > len(prompt) and joined[: len(prompt)] == prompt
        context = self.context_ids(prompt)
        ids = context + (joined[len(prompt) :] if splits_cleanly else self.plain_ids(item.text))
        size = min(item.window or self.window, self.window)
        stride = item.stride if item.stride and item.stride < size else size // 2
        stride = max(min(stride, size - len(self.opening) - 1), 1)  # a scored token keeps the one before it
        windows, scored, start = [], len(context), 0
        while scored < len(ids):
            stop = min(start + size, len(ids))
            if stop > scored:
                windows.append(Window(self.reopened(ids[start:stop]), scored - start))
                scored = stop
            start += stride
        return windows
