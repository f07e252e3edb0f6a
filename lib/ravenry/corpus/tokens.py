"""Tokenized blocks of a corpus, and the corpus as jobs see it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravenry.corpus.census import Census, style_flags
from ravenry.corpus.digest import Content, Digest, over_feeds_with_digest
from ravenry.corpus.splitting import Spans, line_ends_in
from ravenry.corpus.stored_meta import PAGE_STARTS, packed
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.vocabulary import Vocabulary, strings_of
from ravenry.io.blocks import DescribedText, Describer, Records
from ravenry.io.cuts import WithAddedLineEnd, finished_pieces
from ravenry.io.documents import PAGE_BREAK
from ravenry.io.metadata import Meta
from ravenry.io.row_text import GAP
from ravenry.runtime.errors import InputError
from ravenry.runtime.jit import kernel
from ravenry.runtime.session import Session
from ravenry.runtime.spill import trim
from ravenry.runtime.tasks import Feed, over_feeds

T = TypeVar("T")
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
_HUGE_BYTES = 16 << 20
_LEAST_SAMPLED, _SAMPLE_STEP = 1 << 16, 31


def no_longs() -> Longs:
    return np.zeros(0, np.int64)


class Part(NamedTuple):
    """What one task reads without a break: a file, a split of a large file, or rows of a table."""

    file: str
    start: int = 0
    """Orders the splits of a file. The first is 0."""
    split: bool = False
    """Whether the file may have other parts. Rows, lines and tokens are then counted from the part's start."""
    unit: int = -1
    """Tells the corpus where to read the part again."""
    is_table: bool = False
    """A table's rows have no order. They are sorted by id, and their `row` is a hash that tells equal ids apart."""
    meta: str = ""
    """The stored metadata of a file that is one document."""


class Origin(NamedTuple):
    """A document, or the stretch of a long one that lies in a part. `row` is None for a file that is one document."""

    part: Part
    row: int | None = None
    id: str | None = None
    line: int | None = None
    record_meta: str = ""

    @property
    def meta(self) -> str:
        """In its stored form."""
        return self.record_meta or self.part.meta

    @property
    def order(self) -> tuple[str, int, str, int]:
        """Sorts documents the same way however the corpus was split."""
        return self.part.file, self.part.start, (self.id or "") if self.part.is_table else "", self.row or 0


class Raw(NamedTuple):
    """The text that a block's tokens are from."""

    data: bytes
    document_ends: NDArray
    """The bytes up to the end of each whole document, which is a line end."""
    added_ends: NDArray[np.bool_] | None = None
    """Which documents did not have that line end. A stretch has one entry, for the end of its file."""

    def count_characters(self) -> int:
        return int(np.count_nonzero(np.frombuffer(self.data, np.int8) >= -0x40))


@dataclass
class TokenBlock:
    """Whole documents, or (when `rows` is None) the next stretch of a file that is one document."""

    part: Part
    spans: Spans
    indices: NDArray[np.int32] | None = None
    """If present, `spans` is a dictionary, and these pick each token from it."""
    stops: Longs = field(default_factory=no_longs)
    """The number of tokens up to the end of each whole document."""
    rows: Longs | None = None
    ids: pa.Array | None = None
    lines: Longs | None = None
    line_stops: Longs = field(default_factory=no_longs)
    """The number of its tokens up to each of its line ends. An index keeps them for records only to show subwords."""
    offset: int = 0
    """For a stretch: the part's tokens before it."""
    row_count: int = 0
    line_count: int = 0
    """Records and line ends from the start of the part to the end of this block."""
    memo: dict[str, NDArray] = field(default_factory=dict)
    """What has been worked out for each entry of a dictionary. Blocks with the same dictionary share it."""
    raw: Raw | None = None
    """An index and a token file have none."""
    describer: Describer | None = None
    """Gives the metadata of its records."""

    def __len__(self) -> int:
        return len(self.spans.starts if self.indices is None else self.indices)

    def content(self) -> Content:
        """What the corpus's digest is taken of: the text, or a token file's ids."""
        if self.raw is None:
            assert self.indices is not None
            return Content(self.part, self.indices.astype("<i4"), 4 * self.stops)
        return Content(self.part, self.raw.data, None if self.rows is None else self.raw.document_ends)

    def lookup(self, vocabulary: Vocabulary) -> NDArray[np.int32]:
        return self._per_token(f"ids in {id(vocabulary)}", lambda: vocabulary.lookup(self.spans))

    def census(self, starts_file: bool) -> Census:
        """A stretch counts as a document only if it `starts_file`."""
        documents = int(starts_file) if self.rows is None else len(self.rows)
        return Census.of(self._per_token("styles", lambda: style_flags(*self.spans)), documents)

    def quick_census(self, starts_file: bool) -> Census:
        """The same, but a large block's styles are estimated from some of its tokens. They decide only a warning."""
        if self.indices is not None or len(self) < _LEAST_SAMPLED:
            return self.census(starts_file)
        data, starts, ends = self.spans
        sample = Census.of(style_flags(data, starts[::_SAMPLE_STEP].copy(), ends[::_SAMPLE_STEP].copy()))
        if not sample.words:
            return self.census(starts_file)
        documents = int(starts_file) if self.rows is None else len(self.rows)
        return replace(sample.times(len(self) / sample.tokens), tokens=len(self), documents=documents)

    def _per_token(self, name: str, per_span: Callable[[], NDArray]) -> NDArray:
        if name not in self.memo:
            self.memo[name] = per_span()
        return self.memo[name] if self.indices is None else _picked(self.memo[name], self.indices)

    def strings(self, start: int, stop: int, eos: str | None) -> list[str]:
        chosen = slice(start, stop) if self.indices is None else self.indices[start:stop]
        return strings_of(Spans(self.spans.data, self.spans.starts[chosen], self.spans.ends[chosen]), eos).to_pylist()

    def every_string(self, eos: str | None) -> pa.Array:
        strings = strings_of(self.spans, eos)
        return strings if self.indices is None else strings.take(self.indices)

    def origins(self, documents: Longs) -> list[Origin]:
        """The origin of each of the block's documents with these numbers."""
        if self.rows is None:
            return [Origin(self.part)] * len(documents)
        nothing = [None] * len(documents)
        ids = nothing if self.ids is None else self.ids.take(documents).to_pylist()
        lines = (
            nothing if self.lines is None else [line if line >= 0 else None for line in self.lines[documents].tolist()]
        )
        columns = self.rows[documents].tolist(), ids, lines, self.metas(documents)
        return [Origin(self.part, *fields) for fields in zip(*columns, strict=True)]

    def metas(self, documents: Longs) -> list[str]:
        """The stored metadata of each of the block's records with these numbers."""
        if self.describer is None:
            return [""] * len(documents)
        numbers = documents.tolist()
        metas = zip(numbers, self.describer(numbers), strict=True)
        return [packed(meta | self._page_starts(number, meta) if "pages" in meta else meta) for number, meta in metas]

    def _page_starts(self, document: int, meta: Meta) -> dict[str, Any]:
        """For a record with a form feed at the start of the first line of each of its later pages."""
        if self.raw is None:
            return {}
        start, stop = np.append(0, self.raw.document_ends)[document : document + 2]
        breaks = np.flatnonzero(np.frombuffer(self.raw.data, np.uint8)[start:stop] == ord(PAGE_BREAK)) + start
        if str(len(breaks) + 1) != meta["pages"]:
            return {}
        tokens = np.append(0, self.line_stops)[np.searchsorted(line_ends_in(self.raw.data), breaks, side="right")]
        return {PAGE_STARTS: (tokens - (self.stops[document - 1] if document else 0)).tolist()}

    def locate(self, positions: Longs) -> tuple[Longs, Longs]:
        """The number of the document that holds each position, and the token's offset in its origin."""
        if self.rows is None:
            return np.zeros(len(positions), np.int64), positions + self.offset
        documents = np.searchsorted(self.stops, positions, side="right")
        return documents, positions - np.concatenate([[0], self.stops])[documents]


@kernel
def _picked(values: NDArray, indices: NDArray[np.int32]) -> NDArray:
    picked = np.empty(len(indices), values.dtype)
    for position in range(len(indices)):
        picked[position] = values[np.uint64(indices[position])]
    return picked


Read = tuple[Part, bytes | Records | TokenBlock]
"""What is read, with the part that it is from: records, the next piece of a long document, or a token file's ids."""


def texts_in(block: bytes | Records | TokenBlock) -> list[str]:
    """For jobs that read text line by line, and have refused token files.

    The reader's mark between the fields of a record is not part of the corpus, so its line is left blank.
    """
    assert not isinstance(block, TokenBlock)
    if isinstance(block, Records):
        return pc.replace_substring_regex(block.texts, f"(?m)^{GAP}$", "").to_pylist()
    return [block.decode()]


def content_of(read: Read) -> Content:
    """The same as the content of its tokenized block."""
    part, block = read
    if isinstance(block, Records):
        return Content(part, *_joined(block.texts)[:2])
    return block.content() if isinstance(block, TokenBlock) else Content(part, block, None)


def with_file_meta(reads: Iterable[Read]) -> Iterator[Read]:
    """The same, with the metadata of a file that is one document in its parts."""
    for part, block in reads:
        meta = block.meta if isinstance(block, DescribedText) else None
        yield part._replace(meta=packed(meta)) if meta else part, block


def tokenized(blocks: Iterable[Read], tokenizer: Tokenizer) -> Iterator[TokenBlock]:
    memo: dict[str, NDArray] = {}  # token files all have the tokenizer's vocabulary as their dictionary
    for part, own in groupby(with_file_meta(blocks), key=lambda read: read[0]):
        offset = lines = 0
        for block in _finished((read[1] for read in own), tokenizer):
            if isinstance(block, TokenBlock):
                block.memo = memo
                yield block
            elif isinstance(block, Records):
                raw = _joined(block.texts)
                _trim_for(raw)
                spans, line_stops, stops = tokenizer.tokenize(raw.data, raw.document_ends)
                _trim_for(raw)
                described = block.rows, block.ids, block.lines, line_stops
                yield TokenBlock(
                    part,
                    spans,
                    None,
                    stops,
                    *described,
                    row_count=block.row_count,
                    line_count=block.line_count,
                    raw=raw,
                    describer=block.meta,
                )
            else:
                spans, line_stops, _ = tokenizer.tokenize(block, no_longs())
                lines += len(line_stops)
                raw = Raw(block, no_longs(), np.array([isinstance(block, WithAddedLineEnd)]))
                yield TokenBlock(part, spans, line_stops=line_stops, offset=offset, line_count=lines, raw=raw)
                offset += len(spans.starts)


def _trim_for(raw: Raw) -> None:
    """Each step leaves copies of a huge record with the allocators, which would add up."""
    if len(raw.data) > _HUGE_BYTES:
        trim()


def tokenized_feed(feed: Feed, tokenizer: Tokenizer) -> Feed:
    """From a feed of `Read` items."""
    return feed._replace(blocks=partial(_read_and_tokenize, feed.blocks, tokenizer))


def _read_and_tokenize(read: Any, tokenizer: Tokenizer, batches: Any, skipped: Counter[str]) -> Iterator[TokenBlock]:
    return tokenized(read(batches, skipped), tokenizer)


def _finished(blocks: Iterator[Any], tokenizer: Tokenizer) -> Iterator[bytes | Records | TokenBlock]:
    """One part's blocks. The pieces of a long document end where the tokenizer can stop."""
    for is_text, own in groupby(blocks, key=lambda block: isinstance(block, bytes)):
        if is_text and tokenizer.unfinished:
            yield from finished_pieces(own, tokenizer.unfinished)
        else:
            yield from own


def _joined(texts: pa.Array) -> Raw:
    """The texts one after another, each ending in a line feed, and where each ends."""
    if len(texts) == 0:
        return Raw(b"", no_longs())
    has_end = pc.ends_with(texts, "\n")
    ended = pc.binary_join_element_wise(texts, pc.if_else(has_end, "", "\n"), "")
    _, offsets, data = ended.buffers()
    ends = np.frombuffer(offsets, np.int32, len(ended) + 1)[1:]
    return Raw(data.slice(0, int(ends[-1])).to_pybytes(), ends, ~has_end.to_numpy(zero_copy_only=False))


class Corpus(Protocol):
    """Text files, tables or an index."""

    @property
    def tokenizer(self) -> Tokenizer: ...

    @property
    def name(self) -> str:
        """What to call the corpus in a message."""

    @property
    def known_tokens(self) -> int | None:
        """How many tokens a whole pass must see, if that is on record."""

    @property
    def has_text(self) -> bool:
        """Whether its documents can be read as they were written, and not only as tokens."""

    @property
    def is_local(self) -> bool:
        """Whether it is all in local files that can be read without Spark."""

    @property
    def digest(self) -> Digest:
        """That of its content, which is settled at the latest by a whole pass."""

    def fingerprint(self) -> dict[str, Any]:
        """What to record about the corpus in `run.json`."""

    def feeds(self, session: Session, only: Collection[Origin] | None = None) -> list[Feed]:
        """The whole corpus, or enough of it to hold the origins in `only`."""


def start_for_corpus(session: Session, corpus: Corpus, preload: Sequence[str] = (), scans: float = 1) -> None:
    """Let Spark come up in the background, if work that takes as long as so many scans of the corpus needs it."""
    is_settled = session.uses_spark or not corpus.is_local
    if is_settled or session.needs_spark(scans * sum(feed.weight for feed in corpus.feeds(session))):
        session.start(preload)


def over_corpus(
    session: Session,
    corpus: Corpus,
    work: Callable[[Iterator[TokenBlock]], T],
    merge: Callable[[list[T]], T],
    only: Collection[Origin] | None = None,
) -> tuple[T, Counter[str]]:
    """`over_feeds` for a corpus's blocks of tokens."""
    feeds = corpus.feeds(session, only)
    if only is not None:
        return over_feeds(session, feeds, work, merge)
    return over_feeds_with_digest(session, feeds, work, merge, TokenBlock.content, corpus.digest)


def check_pass(corpus: Corpus, census: Census, skipped: Counter[str]) -> None:
    """Refuse the result of a whole pass that saw no text, or not all of it."""
    if corpus.known_tokens not in (None, census.tokens):
        raise InputError(
            f"The index {corpus.name} should hold {corpus.known_tokens:,} tokens, but its files hold "
            f"{census.tokens:,}. Restore its files, or build a new index."
        )
    if census.words == 0:
        lost = f" ({', '.join(f'{count} {kind}' for kind, count in skipped.items())} skipped)" if skipped else ""
        raise InputError(f"The corpus {corpus.name} is empty: it holds no tokens{lost.replace('_', ' ')}.")
