"""A Hugging Face tokenizer: between text, ids, and the spellings by which ravenry knows its tokens."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

_SPACE = re.compile(r"\s")
_ESCAPE = re.compile(r"<U\+([0-9A-F]{4})>")
_ANCHOR = "a"
"""Goes before the tokens to decode, since a decoder drops the space at the start of a text."""


class Subwords:
    def __init__(self, definition: str) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_str(definition)
        self._tokenizer.decoder = self._tokenizer.decoder or _implied_decoder(definition)
        self._definition = definition
        self.spelling = cache(self._spelling)

    @property
    def size(self) -> int:
        """One more than the highest id."""
        return max(self._tokenizer.get_vocab().values()) + 1

    def special_ids(self) -> list[int]:
        """The tokens that mark a document or a turn. The unknown token stands for text, so it is not among them."""
        model = json.loads(self._definition)["model"]
        added = self._tokenizer.get_added_tokens_decoder().items()
        marks = {id: token.content for id, token in added if token.special}
        return [id for id, text in marks.items() if text != model.get("unk_token") and id != model.get("unk_id")]

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [text.ids for text in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def decode(self, sequences: list[list[int]]) -> list[str]:
        return self._tokenizer.decode_batch(sequences, skip_special_tokens=False)

    def spaced(self, lines: list[str]) -> list[str]:
        """Each line as its tokens' spellings, with spaces between them."""
        return [" ".join(map(self.spelling, ids)) for ids in self.encode(lines)]

    def texts_of_ids(self) -> list[str]:
        """What each id adds in the middle of a text."""
        return [self._continued([self._tokenizer.id_to_token(id) or ""]) for id in range(self.size)]

    def text_of(self, spellings: Sequence[str]) -> str:
        """What some tokens add in the middle of a text."""
        return self._continued([_ESCAPE.sub(lambda found: chr(int(found[1], 16)), own) for own in spellings])

    def _continued(self, tokens: list[str]) -> str:
        decoder, anchored = self._tokenizer.decoder, [_ANCHOR, *tokens]
        return (decoder.decode(anchored) if decoder else " ".join(anchored)).removeprefix(_ANCHOR)

    def _spelling(self, id: int) -> str:
        """A space inside a token is shown as a visible escape, which keeps it one token."""
        token = self._tokenizer.id_to_token(id) or f"<unused-{id}>"
        return _SPACE.sub(lambda space: f"<U+{ord(space[0]):04X}>", token)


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
