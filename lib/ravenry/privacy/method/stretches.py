"""The corpus in stretches of UTF-8, in which a value is found once and whole however the files were divided."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import pyarrow as pa

from ravenry.corpus.places import Extent
from ravenry.corpus.stored_meta import packed
from ravenry.corpus.tokens import Origin, Part, Read, with_file_meta
from ravenry.io.blocks import Records
from ravenry.privacy.method.finder import BETWEEN_TEXTS
from ravenry.privacy.method.mentions import Mention

MARGIN_BYTES = 32 << 10
"""More than the longest value, and than the longest text that goes before one."""
BODY_BYTES = 1 << 20
_BETWEEN = BETWEEN_TEXTS.encode()


@dataclass
class Stretch:
    """Some records one after another; or a part of a file that is one document, with a margin on each side."""

    part: Part
    data: bytes
    body: range
    """The bytes at which a mention must start to be this stretch's own."""
    starts: Sequence[int]
    """Where each document starts. That is before 0 for one that began in an earlier stretch."""
    records: Records | None = None
    lines_before: int = 0

    @property
    def new_documents(self) -> int:
        return len(self.starts) if self.records else int(self.starts[0] == self.body.start == 0)

    @property
    def text_bytes(self) -> int:
        return len(self.body) - (len(_BETWEEN) * len(self.starts[1:]) if self.records else 0)

    @property
    def extent(self) -> Extent:
        """The rows and lines of its part, up to its end."""
        return Extent(lines=self.records.line_count, rows=self.records.row_count) if self.records else Extent()

    def own(self, mentions: Iterable[Mention]) -> list[Mention]:
        return [mention for mention in mentions if mention.start in self.body]

    def document_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def origin(self, document: int, with_meta: bool = False) -> Origin:
        records = self.records
        if records is None:
            return Origin(self.part)
        id = None if records.ids is None else records.ids[document].as_py()
        line = None if records.lines is None or records.lines[document] < 0 else int(records.lines[document])
        meta = packed(records.meta_of(document)) if with_meta else ""
        return Origin(self.part, int(records.rows[document]), id, line, meta)

    def lines_until(self, position: int) -> int:
        return 0 if self.records else self.lines_before + self.data.count(b"\n", 0, position)

    def field_around(self, mention: Mention, before: int, after: int) -> tuple[int, int]:
        """The bounds of so many bytes around a mention, less those of another field or document."""
        start, end = max(mention.start - before, 0), min(mention.end + after, len(self.data))
        earlier = self.data.rfind(_BETWEEN, max(start - len(_BETWEEN), 0), mention.start)
        later = self.data.find(_BETWEEN, mention.end, end + len(_BETWEEN))
        return start if earlier < 0 else earlier + len(_BETWEEN), end if later < 0 else later


def stretches_of(reads: Iterable[Read]) -> Iterator[Stretch]:
    """No document may be divided among parts."""
    for (part, is_text), own in groupby(with_file_meta(reads), key=lambda read: (read[0], isinstance(read[1], bytes))):
        blocks = (block for _, block in own)
        if is_text:
            yield from _of_long_text(part, (block for block in blocks if isinstance(block, bytes)))
        else:
            yield from (_of_records(part, block) for block in blocks if isinstance(block, Records))


def _of_records(part: Part, records: Records) -> Stretch:
    texts = (
        [text.encode() for text in records.in_full] if records.in_full else records.texts.cast(pa.binary()).to_pylist()
    )
    data = _BETWEEN.join(texts)
    starts = list(accumulate((len(text) + len(_BETWEEN) for text in texts), initial=0))[:-1]
    return Stretch(part, data, range(len(data)), starts, records)


def _of_long_text(part: Part, pieces: Iterable[bytes]) -> Iterator[Stretch]:
    """Stretches are cut at fixed offsets, so that they do not depend on the pieces."""
    pending, first, dropped, lines = bytearray(), 0, 0, 0
    for piece in pieces:
        pending += piece.replace(b"\r\n", b"\n")
        while len(pending) >= first + BODY_BYTES + MARGIN_BYTES:
            stop = first + BODY_BYTES
            yield Stretch(part, bytes(pending[: stop + MARGIN_BYTES]), range(first, stop), [-dropped], None, lines)
            cut = stop - MARGIN_BYTES
            first, dropped, lines = MARGIN_BYTES, dropped + cut, lines + pending.count(b"\n", 0, cut)
            del pending[:cut]
    yield Stretch(part, bytes(pending), range(first, len(pending)), [-dropped], None, lines)
