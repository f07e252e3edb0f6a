"""A Hugging Face tokenizer: between text, ids, and the spellings by which ravenry knows its tokens."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.subword_cuts import safe_neighbours

_SPACE = re.compile(r"\s")
_ESCAPE = re.compile(r"<U\+([0-9A-F]{4})>")
_ANCHOR = "a"
"""Goes before the tokens to decode, since a decoder drops the space at the start of a text."""


class Subwords:
    def __init__(self, definition: str) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_str(definition)
        self._decoder = self._tokenizer.decoder = self._tokenizer.decoder or _implied_decoder(definition)
        self._definition = definition
        self.spelling = cache(lambda id: spelling_of(self._tokenizer.id_to_token(id)))

    def tokens_by_id(self) -> list[str]:
        vocabulary = self._tokenizer.get_vocab()
        tokens = [""] * (max(vocabulary.values()) + 1)
        for token, id in vocabulary.items():
            tokens[id] = token
        return [token or f"<unused-{id}>" for id, token in enumerate(tokens)]

    def special_ids(self) -> list[int]:
        """The tokens that mark a document or a turn. The unknown token stands for text, so it is not among them."""
        unknown = getattr(self._tokenizer.model, "unk_token", "<unk>")
        added = self._tokenizer.get_added_tokens_decoder().items()
        return [id for id, token in added if token.special and token.content != unknown]

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [text.ids for text in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def offsets(self, texts: list[str]) -> list[list[tuple[int, int]]]:
        """The characters that each token of each text came from."""
        return [text.offsets for text in self._tokenizer.encode_batch(texts, add_special_tokens=False)]

    def decode(self, sequences: list[list[int]]) -> list[str]:
        return self._tokenizer.decode_batch(sequences, skip_special_tokens=False)

    def spaced(self, lines: list[str]) -> list[str]:
        """Each line as its tokens' spellings, with spaces between them."""
        return [" ".join(map(self.spelling, ids)) for ids in self.encode(lines)]

    def safe_neighbours(self) -> NDArray[np.uint8] | None:
        """Beside which characters a line may be cut at a space, if any."""
        normalizer = self._tokenizer.normalizer
        return safe_neighbours(self._definition, normalizer.normalize_str if normalizer else None)

    def text_of(self, spellings: Sequence[str]) -> str:
        """What some tokens add in the middle of a text."""
        return self.continued([_ESCAPE.sub(lambda found: chr(int(found[1], 16)), own) for own in spellings])

    def continued(self, tokens: list[str]) -> str:
        """The same for tokens as the vocabulary has them."""
        anchored = [_ANCHOR, *tokens]
        return (self._decoder.decode(anchored) if self._decoder else " ".join(anchored)).removeprefix(_ANCHOR)


def spelling_of(token: str) -> str:
    """A space inside a token is shown as a visible escape, which keeps it one token."""
    return _SPACE.sub(_escaped, token)


def _escaped(space: re.Match[str]) -> str:
    return f"<U+{ord(space[0]):04X}>"


@cache
def subwords_of(definition: str) -> Subwords:
    return Subwords(definition)


def _implied_decoder(definition: str) -> Any:
    """A tokenizer that someone trained only to encode may have no decoder. Its way of splitting implies one."""
    from tokenizers import decoders

    splitting = json.dumps(json.loads(definition)["pre_tokenizer"])
    if '"ByteLevel"' in splitting:
        return decoders.ByteLevel()
    return decoders.Metaspace() if '"Metaspace"' in splitting else None
