"""Where each token is in the text as it was written. This is worked out only for text that is shown."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.folding import fold_with_origins
from ravenry.corpus.respelling import respelled
from ravenry.corpus.splitting import split
from ravenry.corpus.subwords import subwords_of
from ravenry.corpus.tokenizers import EOS_MARK, Tokenizer

Offsets = tuple[NDArray[np.int64], NDArray[np.int64]]


def token_offsets(text: str, tokenizer: Tokenizer) -> Offsets:
    """The code points at which each token starts and ends. A line end that is a token has no characters."""
    return _compiled_offsets(text, tokenizer) if tokenizer.is_compiled else _offsets_by_line(text, tokenizer)


def _compiled_offsets(text: str, tokenizer: Tokenizer) -> Offsets:
    # Each of these replacements keeps the length.
    marked = text if tokenizer.joins_lines else text.replace("\r\n", "\n ").replace("\r", "\n")
    if tokenizer.eos:
        marked = re.sub(tokenizer.eos_pattern, EOS_MARK.ljust(len(tokenizer.eos)), marked)
    origins: NDArray[np.integer]
    if markup := tokenizer.markup:
        unmarked, edits = markup.removed_with_origins(_encoded(marked), tokenizer.joins_lines)
        rewritten, origins = fold_with_origins(unmarked, tokenizer.apostrophe)
    elif tokenizer.folds:
        rewritten, origins = fold_with_origins(_encoded(marked), tokenizer.apostrophe)
    elif tokenizer.name == "bare" or tokenizer.casefold:
        rewritten, origins = _rewrite_characters(marked, lambda own: _rewritten_bytes(own, tokenizer))
    else:
        rewritten = _encoded(marked)
        origins = np.cumsum(np.frombuffer(rewritten, np.int8) >= -0x40) - 1  # all bytes but a character's later ones
    spans, _, _ = split(rewritten, words=tokenizer.name == "word", line_tokens=tokenizer.eos is not None)
    starts, ends = origins[spans.starts].astype(np.int64), origins[spans.ends - 1].astype(np.int64) + 1
    if markup:
        starts, ends = edits.origins(starts), edits.origins(ends - 1, last=True) + 1
    if tokenizer.eos:
        first_bytes = spans.data[spans.starts]
        ends[first_bytes == ord("\n")] -= 1
        ends[first_bytes == _encoded(EOS_MARK)[0]] += len(tokenizer.eos) - 1
    return starts, ends


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _rewritten_bytes(text: str, tokenizer: Tokenizer) -> bytes:
    return respelled(_encoded(text), casefold=tokenizer.casefold, bare=tokenizer.name == "bare")


def _rewrite_characters(text: str, rewrite: Callable[[str], bytes]) -> tuple[bytes, NDArray[np.int64]]:
    """What a rewriting of single characters gives, and the character that each byte of that came from."""
    return rewrite(text), _origins(text, lambda character: len(rewrite(character)))


def _origins(text: str, size_of: Callable[[str], int]) -> NDArray[np.int64]:
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    sizes = np.bincount(points)
    for point in np.flatnonzero(sizes).tolist():
        sizes[point] = size_of(chr(point))
    return np.repeat(np.arange(len(points)), sizes[points])


def _offsets_by_line(text: str, tokenizer: Tokenizer) -> Offsets:
    separators = list(re.finditer(rf"\r\n|\r|\n| ?({tokenizer.eos_pattern}) ?", text))
    firsts = [0, *(separator.end() for separator in separators)]
    stops = [*(separator.start() for separator in separators), len(text)]
    lines = [text[first:stop] for first, stop in zip(firsts, stops, strict=True)]
    folded = [line.casefold() for line in lines] if tokenizer.casefold else lines
    if tokenizer.definition:
        found = subwords_of(tokenizer.definition).offsets(folded)
    else:
        spaced = tokenizer.with_spaces(folded)
        found = [list(_find_in_order(own.split(), line)) for own, line in zip(spaced, folded, strict=True)]
    ranges: list[tuple[int, int]] = []
    for number, (first, line, own) in enumerate(zip(firsts, lines, found, strict=True)):
        if len(folded[number]) != len(line):
            origins = [*_origins(line, lambda character: len(character.casefold())).tolist(), len(line)]
            own = [(origins[start], origins[end - 1] + 1 if end > start else origins[start]) for start, end in own]
        ranges += [(first + start, first + end) for start, end in own]
        if tokenizer.eos and number < len(separators):
            separator = separators[number]
            ranges.append(separator.span(1) if separator[1] else (separator.start(), separator.start()))
    starts, ends = np.array(ranges, np.int64).reshape(-1, 2).T
    return starts, ends


def _find_in_order(tokens: list[str], line: str) -> Iterator[tuple[int, int]]:
    """Moses adds spaces and deletes control characters, so a token's characters are the next such in the line."""
    end = 0
    for token in tokens:
        places = []
        for character in token:
            if (place := line.find(character, end)) >= 0:
                places.append(place)
                end = place + 1
        yield places[0] if places else end, end
