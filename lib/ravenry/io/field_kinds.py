"""Which fields of a row are text, and which only describe it.

A field's name and its value decide, and nothing else does, so a row is read alike in every format and in every split.
A field that is named like text is text. One that is named like an id or a label is text only if it holds a sentence.
Any other is text from three words on.

Named like text are `title`, `question`, `rejected` and `summary`, for example, and like a label `id`, `url`, `source`,
`author` and `repo_name`. A sentence has eight words or more. In a record with no main text, a field of neither kind is
always text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

SENTENCE_WORDS = 8
PHRASE_WORDS = 3
LONG_VALUE = 500
"""A value of more characters than this is text even if it has no spaces, as minified code has none."""

_TITLES = {"title", "headline"}
_TEXT_WORDS = _TITLES | {
    *("text", "content", "document", "body", "article", "passage", "paragraph", "sentence", "context", "story"),
    *("abstract", "summary", "description", "caption", "comment", "review", "message", "part"),
    *("question", "query", "problem", "prompt", "instruction", "input", "argument", "premise", "hypothesis"),
    *("answer", "solution", "output", "response", "completion", "target", "chosen", "rejected", "choice", "option"),
    *("reasoning", "thinking", "rationale", "explanation"),
}
_TEXT_NAMES = {"code", "value", "a", "b", "c", "d", "e"}
"""These are text only as whole names: `status_code` is a label."""
_LABEL_WORDS = {
    *("id", "idx", "index", "key", "uid", "uuid", "guid", "hash", "sha", "hexsha", "md", "digest", "signature"),
    *("url", "uri", "link", "path", "file", "filename", "ext", "extension", "repo", "repository", "branch", "dump"),
    *("source", "dataset", "subset", "split", "version", "revision", "format", "encoding", "mime", "config"),
    *("category", "categorie", "type", "kind", "task", "topic", "subject", "domain", "tag", "label", "keyword"),
    *("genre", "level", "difficulty", "status", "reason", "score", "rating", "count", "length", "size", "unnamed"),
    *("lang", "language", "script", "country", "license", "licence", "rights", "copyright", "publisher", "journal"),
    *("author", "creator", "owner", "username", "name", "email", "model", "setting", "doi", "isbn"),
    *("date", "datetime", "time", "timestamp", "year", "at", "created", "added", "updated", "modified", "published"),
    *("role", "from", "speaker", "sender", "recipient", "channel", "detail", "parent", "children"),
}
_COUNTING_WORDS = {"n", "num", "is", "has"}
_NUMBERS_ARE_TEXT = _TITLES | {"answer", "solution", "target", "choice", "option", "a", "b", "c", "d", "e"}
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LETTER = re.compile(r"[^\W\d_]")
_ADDRESS_OR_BYTES = re.compile(r"(data:|\w+://)\S*|[\w+/=-]{100,}", re.ASCII)


@lru_cache(4096)
def _words_of(name: str) -> tuple[str, ...]:
    """The words of a field's own name, without those of the objects around it."""
    return tuple(word.lower() for word in _NAME_WORD.findall(name.rpartition(".")[2])) or ("",)


def _ends_in(name: str, words: set[str]) -> bool:
    last = _words_of(name)[-1]
    return last in words or last.removesuffix("s") in words


@lru_cache(4096)
def least_words(name: str) -> int | None:
    """How many words make a field of this name text. None if the name does not say."""
    words = _words_of(name)
    if _ends_in(name, _LABEL_WORDS) or (len(words) > 1 and words[0] in _COUNTING_WORDS):
        return SENTENCE_WORDS
    if _ends_in(name, _TEXT_WORDS) or (len(words) == 1 and words[0] in _TEXT_NAMES):
        return 1
    return None


@lru_cache(4096)
def is_label(name: str) -> bool:
    """Whether a field is named like an id, an address, a licence or another description of its row."""
    return least_words(name) == SENTENCE_WORDS


def is_text_name(name: str) -> bool:
    return least_words(name) == 1


@lru_cache(4096)
def is_title(name: str) -> bool:
    """A title is both searched and carried."""
    return _ends_in(name, _TITLES)


@lru_cache(4096)
def numbers_are_text(name: str) -> bool:
    """Whether a bare number in this field is text, as an answer is."""
    return len(_words_of(name)) == 1 and _ends_in(name, _NUMBERS_ARE_TEXT)


def count_words(value: str) -> int:
    """The words of a value, counted only as far as a sentence. Two characters of an unspaced script make one."""
    words = len(value.split(None, SENTENCE_WORDS))
    if words >= SENTENCE_WORDS or value.isascii():
        return words
    return words + len(_UNSPACED.findall(value)) // 2


def is_text(name: str, value: str, unknown_words: int = PHRASE_WORDS) -> bool:
    """Whether a field is searched. `unknown_words` is the least for a field whose name does not say."""
    least, words = least_words(name) or unknown_words, count_words(value)
    if words >= max(least, PHRASE_WORDS):
        return True
    if least == SENTENCE_WORDS or not words or _ADDRESS_OR_BYTES.fullmatch(value):
        return False
    if words < least:
        return len(value) > LONG_VALUE
    return numbers_are_text(name) or bool(_LETTER.search(value))


def is_plain_label(name: str, value: Any) -> bool:
    """A quick way to tell most fields that are no text."""
    if not is_label(name):
        return False
    if type(value) is str:
        return value.isascii() and len(value.split(None, SENTENCE_WORDS)) < SENTENCE_WORDS
    return type(value) in (int, float)


def texts_in(name: str, value: Any) -> Iterator[str]:
    """All the text in a list or an object, in order. Labels, pictures and sound are passed over."""
    pending = [(name, value)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += ((str(key), inner) for key, inner in reversed(value.items()))
        elif isinstance(value, list):
            pending += ((name, item) for item in reversed(value))
        elif isinstance(value, str):
            if is_text(name, value, 1):
                yield value
        elif isinstance(value, int | float) and not isinstance(value, bool) and numbers_are_text(name):
            yield number_text(value)


def number_text(number: int | float) -> str:
    """A whole number has no decimals, whether or not its file stored it as a float."""
    return str(int(number) if isinstance(number, float) and number.is_integer() else number)
