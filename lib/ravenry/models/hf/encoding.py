"""Tokenizing sentences without the model's weights, so that the driver can check them and find the equal ones."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import transformers

from ravenry.models.api.endpoint import Endpoint
from ravenry.models.hf.chat_template import ChatTemplate
from ravenry.models.hf.checkpoint import Checkpoint, load_tokenizer, loader_of
from ravenry.models.interface import Backend, Scoring, Sentence
from ravenry.models.tokens import opening_of
from ravenry.runtime.errors import InputError


class Encoder:
    """For a back end that was opened to score sentences, or to predict tokens."""

    def __init__(self, backend: Backend | Checkpoint) -> None:
        if isinstance(backend, Endpoint) and backend.served:
            tokens = backend.served.tokens
            self._tokenizer, window = tokens.tokenizer, tokens.window - len(tokens.context_ids([]))
        else:
            assert isinstance(backend, Checkpoint)
            self._tokenizer, window = _tokenizer_and_window(backend)
        self.window = window
        """The most tokens that a sentence may have."""
        unknown = self._tokenizer.unk_token_id
        self.unknown = None if unknown == self._tokenizer.eos_token_id else unknown
        """The token for text that the tokenizer cannot spell."""

    @property
    def opening(self) -> list[int]:
        """The special tokens that go before a text."""
        return opening_of(self._tokenizer)

    @property
    def chat_template(self) -> ChatTemplate | None:
        return ChatTemplate.of(self._tokenizer)

    def definition(self) -> str:
        """The tokenizer as JSON, for tasks that have no transformers."""
        if not self._tokenizer.is_fast:
            raise InputError(f"hf:{self._tokenizer.name_or_path} has no fast tokenizer. Save it with a tokenizer.json.")
        return json.dumps(
            json.loads(self._tokenizer.backend_tokenizer.to_str()) | {"truncation": None, "padding": None}
        )

    def encode(self, texts: Sequence[str], scoring: Scoring) -> list[Sentence]:
        tokenizer, name = self._tokenizer, f"hf:{self._tokenizer.name_or_path}"
        if not texts:
            return []
        if scoring == "causal":
            encoded = tokenizer(list(texts), add_special_tokens=False, return_attention_mask=False)
            return [Sentence(tuple(ids), scoring) for ids in encoded["input_ids"]]
        if scoring != "holistic" and tokenizer.mask_token_id is None:
            raise InputError(f"The tokenizer of {name} has no mask token, which {scoring} needs.")
        if scoring == "pll-word-l2r" and not tokenizer.is_fast:
            raise InputError(f"The tokenizer of {name} cannot tell where words start. Use pll.")
        encoded = tokenizer(list(texts), return_special_tokens_mask=True, return_attention_mask=False)
        sentences = []
        for row, (ids, specials) in enumerate(zip(encoded["input_ids"], encoded["special_tokens_mask"], strict=True)):
            words = encoded.word_ids(row) if scoring == "pll-word-l2r" else range(len(ids))
            numbers = tuple(None if special else word for word, special in zip(words, specials, strict=True))
            sentences.append(Sentence(tuple(ids), scoring, numbers))
        return sentences


def _tokenizer_and_window(checkpoint: Checkpoint) -> tuple[Any, int]:
    import torch

    from ravenry.models.hf.loaded import window_of

    where: dict[str, Any] = {"revision": checkpoint.commit, "trust_remote_code": False}
    tokenizer = load_tokenizer(checkpoint.source, checkpoint.commit)
    config = transformers.AutoConfig.from_pretrained(checkpoint.source, **where)
    with torch.device("meta"):
        outline = loader_of(config, checkpoint.kind).from_config(config)
    return tokenizer, window_of(outline, tokenizer, checkpoint.kind == "causal")
