"""Plain text: one long document, or a document per line.

In one document, n-grams run across lines. A line may have any length under `whitespace`, `word`, `bare` and `plain`.
Under another tokenizer, and with `--line-documents`, it may have 256 MiB.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from ravenry.io.blocks import Faults, Records, invalid_utf8, report_utf8, string_array

_INVALID = re.compile("[\udc80-\udcff]+")
Numbered = Iterable[tuple[bytes, int, int]]
"""Pieces of a split, each with the number of line ends before it and after it."""


def running_text(pieces: Numbered, faults: Faults) -> Iterator[bytes]:
    """The pieces as valid UTF-8. Skipping puts U+FFFD in place of bad bytes, so that no match runs across them."""
    for piece, line, _ in pieces:
        if error := invalid_utf8(piece):
            where = line + len((piece[: error.start] + b".").splitlines()) - 1
            text, count = _INVALID.subn("\ufffd", piece.decode(errors="surrogateescape"))
            for _ in range(count):
                report_utf8(faults, error, where, "invalid_utf8_sequences")
            piece = text.encode()
        yield piece


def line_records(pieces: Numbered, faults: Faults) -> Iterator[Records]:
    for piece, first, stop in pieces:
        texts, lines = piece.splitlines(), np.arange(first, stop)
        if invalid_utf8(piece):
            errors = [invalid_utf8(text) for text in texts]
            for line, error in enumerate(errors, first):
                if error:
                    report_utf8(faults, error, line)
            kept = [index for index, error in enumerate(errors) if not error]
            texts, lines = [texts[index] for index in kept], lines[kept]
        yield Records(string_array(texts), lines, None, lines, {}, stop, stop)
