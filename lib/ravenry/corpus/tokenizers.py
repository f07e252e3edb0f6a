"""Tokenizers. Each says where text may be cut, so that no result depends on where a file is split.

- `standard` takes runs of letters, marks and digits, and splits Chinese, Japanese, Thai, Lao, Khmer and Myanmar by
  character. It ignores letter case, Unicode's compatible forms (NFKC), punctuation, symbols and markup. An apostrophe
  or a hyphen separates words.
- `plain` is like it, but deletes apostrophes, reads markup as words, and joins no lines.
- `prose` is `plain` after taking out HTML tags and LaTeX commands, and decoding entities and JSON escapes.
- `whitespace` splits as Python's `str.split()` does. `--eos`, `--raven-files` and RAVEN's spellings of flags select it,
  except in `trace` and `contamination`.
- `word` takes runs of letters, marks, digits and `_`. Every other character is a token, as is each Han or Hiragana
  character.
- `bare` splits at white space, after deleting punctuation and ASCII symbols.
- `moses` splits as sacremoses does, without escaping.
- `hf:` gives that tokenizer's tokens and no special ones. A space inside a token is written `<U+0020>`. Each distinct
  word is encoded once if no token can reach across a space, as for GPT-2, SmolLM2, BERT and T5. Any other encodes whole
  lines, far more slowly.

`moses` and `hf:` tokenize line by line. A prompt is tokenized apart from its generation. Many subword tokenizers spell
a word differently after a space, so generations should keep their leading spaces.

`--eos` appends its token to every line of the corpus, blank ones too. Where the token is written out it is kept whole,
and a line break inside a text becomes it. No lines are joined then.
"""

from __future__ import annotations

import hashlib
import importlib.metadata
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.config import COMPILED_TOKENIZERS, FOLDING_TOKENIZERS, STANDARD, TokenizerSettings
from ravenry.corpus.folding import fold
from ravenry.corpus.markup import PROSE_MARKUP, STANDARD_MARKUP, UNFINISHED, Markup
from ravenry.corpus.respelling import respelled, with_line_feeds
from ravenry.corpus.splitting import Spans, line_ends_in, split
from ravenry.corpus.subwords import subwords_of
from ravenry.corpus.vocabulary import EOS_SPELLINGS
from ravenry.corpus.word_cache import WordCache
from ravenry.io.cuts import Unfinished
from ravenry.runtime import progress
from ravenry.runtime.errors import InputError, first_line, require

EOS_MARK = EOS_SPELLINGS[1].decode(errors="surrogateescape")
LINE_BREAK = re.compile(r"\r\n|\r|\n")
_CHARACTER_BYTES = 4
_WORTH_A_CACHE = 1 << 18
_bytes_met: Counter[str] = Counter()


@dataclass(frozen=True)
class Tokenizer:
    name: str = "whitespace"
    casefold: bool = False
    eos: str | None = None
    definition: str = field(default="", repr=False)
    """A Hugging Face tokenizer as JSON. It travels with the job, so executors download nothing."""

    @classmethod
    def load(cls, settings: TokenizerSettings) -> Tokenizer:
        """Check that the tokenizer can run, and fetch it if it is a Hugging Face one."""
        kind, _, argument = settings.tokenizer.partition(":")
        if kind == STANDARD and settings.casefold is False:
            raise InputError(
                "The tokenizer standard always ignores letter case. Leave out --no-casefold, or name one that can "
                "keep case, such as --tokenizer word."
            )
        if flag := settings.tokenizer_selected_by:
            progress.announce(f"{flag} selects the tokenizer {kind}. --tokenizer names another.")
        if kind == "moses":
            require("sacremoses", "tokenizers", "The Moses tokenizer")
            _moses(argument or "en")
        casefold = bool(settings.casefold) or kind == STANDARD
        return cls(settings.tokenizer, casefold, settings.eos, _definition(argument) if kind == "hf" else "")

    @property
    def is_compiled(self) -> bool:
        return self.name in COMPILED_TOKENIZERS

    @property
    def folds(self) -> bool:
        """Whether its tokens are words alone, so that case, punctuation and typography hide no copy."""
        return self.name in FOLDING_TOKENIZERS

    @property
    def markup(self) -> Markup | None:
        return {STANDARD: STANDARD_MARKUP, "prose": PROSE_MARKUP}.get(self.name)

    @property
    def apostrophe(self) -> bytes:
        """What folding makes of an apostrophe."""
        return b" " if self.name == STANDARD else b""

    @property
    def joins_lines(self) -> bool:
        """Whether a word that is hyphenated at a line end is one token. It belongs to the line that it starts on."""
        return self.name == STANDARD and self.eos is None

    @property
    def cuts_at_spaces(self) -> bool:
        """Whether a line may be tokenized in pieces that end at spaces. A tag of HTML has spaces in it."""
        return self.is_compiled and self.name != "prose"

    @property
    def unfinished(self) -> Unfinished | None:
        """Finds the spaces and line ends at which text may not be cut after all."""
        return UNFINISHED if self.name == STANDARD else None

    @property
    def changes_text(self) -> bool:
        """Whether its tokens are not simply those of the text as it is written."""
        return self.casefold or self.eos is not None

    @property
    def hides_line_ends(self) -> bool:
        """Whether the words on both sides of a line end would run together when its tokens are shown."""
        return bool(self.definition) and self.eos is None

    @property
    def eos_pattern(self) -> str:
        """Finds the end-of-line token where a text spells it out."""
        return rf"(?<!\S){re.escape(self.eos)}(?!\S)" if self.eos else "(?!)"

    def shown(self, *pieces: Sequence[str]) -> list[str]:
        """Consecutive runs of tokens, for people to read. A subword that ends a line comes with a line feed after it.

        Subwords are decoded, and keep the space before a word. A character whose bytes lie in two runs goes to the
        later one.
        """
        if not self.definition:
            return [" ".join(tokens) for tokens in pieces]
        texts: list[str] = []
        carried: list[str] = []
        for tokens in pieces:
            own = [*carried, *tokens]
            stops = range(len(own), max(len(own) - _CHARACTER_BYTES, -1), -1)
            stop = next((stop for stop in stops if not self._decoded(own[:stop]).endswith("\ufffd")), len(own))
            text, carried = self._decoded(own[:stop]), own[stop:]
            texts.append(text if any(texts) else text.lstrip("\ufffd"))
        return texts

    def _decoded(self, tokens: Sequence[str]) -> str:
        spaced = " ".join("\n" if token == self.eos else token for token in tokens)
        return "\n".join(subwords_of(self.definition).text_of(line.split()) for line in spaced.split("\n"))

    def describe(self) -> dict[str, Any]:
        """What to record with a result."""
        record: dict[str, Any] = {"tokenizer": self.name, "casefold": self.casefold, "eos": self.eos}
        if self.definition:
            record["sha256"] = hashlib.sha256(self.definition.encode()).hexdigest()
        elif self.name.startswith("moses"):
            record["sacremoses"] = importlib.metadata.version("sacremoses")
        elif self.name in ("word", "bare", *FOLDING_TOKENIZERS):
            record["unicode"] = unicodedata.unidata_version
        return record

    def tokenize(self, data: bytes, document_ends: NDArray) -> tuple[Spans, NDArray[np.int64], NDArray[np.int64]]:
        """The tokens of valid UTF-8, and how many there are up to each line end and up to each document end.

        `document_ends` are byte offsets, each just after a line end.
        """
        options = {"words": self.name == "word", "line_tokens": self.eos is not None}
        rewritten = self._rewritten(data, document_ends)
        spans, line_stops, line_ends = split(rewritten, **options)
        if rewritten is not data and len(document_ends):
            line_ends = line_ends_in(data)
        return spans, line_stops, line_stops[np.searchsorted(line_ends, document_ends)]

    def _rewritten(self, data: bytes, document_ends: NDArray) -> bytes:
        """Text with the same lines, whose tokens `split` can find. The end-of-line token is kept whole."""
        if self.name == "whitespace" and not self.casefold:
            return data
        if self.eos is not None and self.eos.encode() in data:
            data = re.sub(self.eos_pattern, EOS_MARK, data.decode()).encode(errors="surrogateescape")
        if markup := self.markup:
            data = markup.removed(data, document_ends, self.joins_lines)
        if self.folds:
            return fold(data, self.apostrophe)
        if self.casefold or self.name == "bare":
            data = respelled(data, casefold=self.casefold, bare=self.name == "bare")
        if self.is_compiled:
            return data
        if self.definition and (words := _word_cache_after(self.definition, len(data))):
            return words.spaced(with_line_feeds(data))
        lines = LINE_BREAK.split(data.decode(errors="surrogateescape"))
        return "\n".join(self._spaced(lines)).encode(errors="surrogateescape")

    def _spaced(self, lines: list[str]) -> list[str]:
        """Each line with spaces between its tokens. An end-of-line token and one space on each side is a line break."""
        segments = [re.split(f" ?{EOS_MARK} ?", line) if EOS_MARK in line else [line] for line in lines]
        spaced = iter(self.with_spaces([segment for line in segments for segment in line]))
        return [f" {EOS_MARK} ".join(next(spaced) for _ in line) for line in segments]

    def with_spaces(self, lines: list[str]) -> list[str]:
        """For a tokenizer that is not compiled: lines with no end-of-line token, with spaces between their tokens."""
        if self.definition:
            return subwords_of(self.definition).spaced(lines)
        return _moses(self.name.partition(":")[2] or "en")(lines)


STANDARD_TOKENIZER = Tokenizer(STANDARD, casefold=True)


def _word_cache_after(definition: str, size: int) -> WordCache | None:
    """Making the cache takes a moment, so it comes into use only when this process has met enough text."""
    _bytes_met[definition] += size
    return word_cache(definition) if _bytes_met[definition] > _WORTH_A_CACHE else None


@cache
def word_cache(definition: str) -> WordCache | None:
    """None for a tokenizer whose tokens may reach across spaces."""
    neighbours = subwords_of(definition).safe_neighbours()
    return None if neighbours is None else WordCache(neighbours, Tokenizer("hf", definition=definition)._spaced)


@cache
def _moses(language: str) -> Callable[[list[str]], list[str]]:
    from sacremoses import MosesTokenizer
    from sacremoses.corpus import NonbreakingPrefixes

    known = {*NonbreakingPrefixes().available_langs.values(), "ja", "ko"}
    if language not in known:
        raise InputError(f"Moses has no rules for the language {language!r}. It has: {', '.join(sorted(known))}.")
    moses = MosesTokenizer(lang=language)
    return lambda lines: [moses.tokenize(line, escape=False, return_str=True) if line else "" for line in lines]


def _definition(name: str) -> str:
    require("tokenizers", "tokenizers", "A Hugging Face tokenizer")
    import tokenizers

    path = os.path.expanduser(name)
    file = os.path.join(path, "tokenizer.json") if os.path.isdir(path) else path
    try:
        if os.path.exists(path):
            tokenizer = tokenizers.Tokenizer.from_file(file)
        else:
            tokenizer = tokenizers.Tokenizer.from_pretrained(name)
    except Exception as error:  # the library raises plain exceptions
        tokenizer = _converted(path, error)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer.to_str()


def _converted(name: str, cause: Exception) -> Any:
    """A tokenizer that has no tokenizer.json, built by transformers from its older files."""
    try:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
        if tokenizer.get_vocab_size(with_added_tokens=False) <= len(tokenizer.get_added_tokens_decoder()):
            raise ValueError("a model's folder with no vocabulary")
    except Exception:
        raise InputError(
            f"Cannot load the tokenizer hf:{name}: {first_line(cause)}. Give a model's name on the Hugging Face hub, "
            "its folder, or a tokenizer.json file. One that has no tokenizer.json also needs transformers installed."
        ) from None
    return tokenizer
