"""One pass of a corpus through an aligner, exact across the blocks and splits of a file.

Each block is aligned by itself, and settles the chains that lie well inside it. It keeps its head and its tail, as far
as any other chain reaches. A tail and the next head are then aligned as one stretch, which settles the chains that
cross the cut. The task does that between its own blocks, and the driver between splits.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Generic, Protocol, TypeVar

import numpy as np

from ravenry.corpus.block_text import BlockText
from ravenry.corpus.census import Census
from ravenry.corpus.places import Extent, Extents
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Corpus, Part, TokenBlock, check_pass, over_corpus
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.runtime.checkpoints import checkpoint
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import Shipped, ship
from ravenry.search.align.aligner import Aligner, Alignments, BlockAligner
from ravenry.search.align.monotony import word_bits
from ravenry.search.align.stretches import BlockDocuments, Documents, Stretch
from ravenry.search.questions import NearCopyRule

WARM = "ravenry.search.align.warm"
"""The module that a session which will align should preload."""
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Recorder(Protocol[R_co]):
    """Takes note of one task's alignments. Each alignment of the corpus reaches one recorder, once."""

    def record(self, documents: Documents, alignments: Alignments) -> None:
        """There is at least one. A part's alignments come before those of the task's next part."""

    def result(self) -> R_co: ...


@dataclass(frozen=True)
class AlignmentPass(Generic[R]):
    """What to look for, and what to make of it. It is shipped to the executors."""

    tokenizer: Tokenizer
    vocabulary: Vocabulary
    aligner: BlockAligner
    recorder: Callable[[], Recorder[R]]

    @classmethod
    def of(
        cls, texts: Sequences, tokenizer: Tokenizer, rule: NearCopyRule, recorder: Callable[[], Recorder[R]]
    ) -> AlignmentPass[R]:
        vocabulary = Vocabulary.of(texts.words, tokenizer.eos)
        return cls(tokenizer, vocabulary, Aligner.of(texts.ids, texts.stops, rule, word_bits(texts.words)), recorder)


@dataclass
class Aligned(Generic[R]):
    in_parts: R
    """What the tasks recorded."""
    across_parts: R
    """What the driver recorded. Its origins are first parts, so its positions are those in the whole file."""
    census: Census
    extents: Extents
    """Of every split, and of each other file that is one document and has an alignment."""
    skipped: Counter[str]
    by_scan: bool = True
    """If not, its parts are whole files, which no pass can read again with these extents."""


@dataclass
class _Tally(Generic[R]):
    found: R
    census: Census = field(default_factory=Census)
    sizes: dict[Part, Extent] = field(default_factory=dict)
    seams: list[Stretch] = field(default_factory=list)


def align_corpus(session: Session, corpus: Corpus, plan: AlignmentPass[R], merge: Callable[[list[R]], R]) -> Aligned[R]:
    """`merge` joins the results of recorders, in any order and grouping."""
    with ship(session, plan) as shipped:
        tally, skipped = over_corpus(session, corpus, partial(_align_task, shipped), partial(_merge, merge))
    check_pass(corpus, tally.census, skipped)
    return _finished(plan, tally, skipped)


def align_here(plan: AlignmentPass[R], blocks: Iterable[TokenBlock]) -> Aligned[R]:
    """As `align_corpus`, in this process."""
    return _finished(plan, _Settler(plan).read_all(blocks), Counter())


def align_blocks(plan: AlignmentPass[R], blocks: Iterable[TokenBlock]) -> R:
    """What a recorder makes of some whole parts. That is all of their alignments, unless they split a document."""
    return _Settler(plan).read_all(blocks).found


@dataclass(frozen=True)
class Rider(Generic[R]):
    """An alignment that takes its blocks from a scan, as one more scanner, so that the corpus is read once."""

    plan: AlignmentPass[R]
    merge_found: Callable[[list[R]], R]

    def recorder(self) -> _Settler[R]:
        return _Settler(self.plan)

    def merge(self, results: list[_Tally[R]]) -> _Tally[R]:
        return _merge(self.merge_found, results)

    def aligned(self, tally: _Tally[R], skipped: Counter[str]) -> Aligned[R]:
        return _finished(self.plan, tally, skipped)


class _ScannedBlock(Protocol):
    @property
    def block(self) -> TokenBlock: ...

    @property
    def replayed(self) -> bool: ...


def _finished(plan: AlignmentPass[R], tally: _Tally[R], skipped: Counter[str]) -> Aligned[R]:
    extents, driver = Extents(tally.sizes), _Settler(plan)
    for stretch in _join_across_parts(tally.seams, extents):
        driver.settle(stretch)
    return Aligned(tally.found, driver.recorder.result(), tally.census, extents, skipped)


def _merge(merge: Callable[[list[R]], R], tallies: list[_Tally[R]]) -> _Tally[R]:
    return _Tally(
        merge([tally.found for tally in tallies]),
        sum((tally.census for tally in tallies), Census()),
        dict(chain.from_iterable(tally.sizes.items() for tally in tallies)),
        [stretch for tally in tallies for stretch in tally.seams],
    )


def _align_task(shipped: Shipped[AlignmentPass[R]], blocks: Iterator[TokenBlock]) -> _Tally[R]:
    return _Settler(shipped.get()).read_all(blocks)


@dataclass
class _PartSoFar:
    waits_for_driver: bool
    recorded_before: int
    waiting: list[Stretch] = field(default_factory=list)
    blocks: int = 0
    characters: int = 0


class _Settler(Generic[R]):
    """Hands a recorder the alignments that no other text can change."""

    def __init__(self, plan: AlignmentPass[R]) -> None:
        self._plan, self.recorder = plan, plan.recorder()
        self.census = Census()
        self.sizes: dict[Part, Extent] = {}
        self.seams: list[Stretch] = []
        """Those that touch an end of a split, in the order read."""
        self._recorded = 0
        self._held: TokenBlock | None = None
        """The latest block. It is read once the next one shows whether its part goes on."""
        self._part: _PartSoFar | None = None

    def read_all(self, blocks: Iterable[TokenBlock]) -> _Tally[R]:
        for block in blocks:
            self._take(block)
        return self.result()

    def record(self, matches: _ScannedBlock) -> None:
        if not matches.replayed:
            self._take(matches.block)

    def result(self) -> _Tally[R]:
        self._take(None)
        return _Tally(self.recorder.result(), self.census, self.sizes, self.seams)

    def _take(self, following: TokenBlock | None) -> None:
        block, self._held = self._held, following
        if block is not None:
            self._read(block, ends_part=following is None or following.part != block.part)

    def _read(self, block: TokenBlock, ends_part: bool) -> None:
        checkpoint(tokens=len(block))
        part, own = block.part, self._part or _PartSoFar(block.part.start > 0, self._recorded)
        self.census += block.census(part.start == own.blocks == 0)
        ids = block.lookup(self._plan.vocabulary)
        documents = BlockDocuments(BlockText(block, self._plan.tokenizer), ids, own.characters)
        if block.rows is not None:
            for found in self._plan.aligner.align_in_turns(ids, block.stops):
                self._record(documents, found.alignments)
        else:
            cut_before, cut_after = part.start > 0 or own.blocks > 0, part.split or not ends_part
            head, tail = self._read_stretch(documents, cut_before, cut_after)
            own.waiting += head
            if tail is not None:
                self._close(own.waiting, own.waits_for_driver)
                own.waiting, own.waits_for_driver = tail, False
            own.characters += block.raw.count_characters() if block.raw and cut_after else 0
        own.blocks += 1
        self._part = None if ends_part else own
        if ends_part:
            self._close(own.waiting, part.split)
            if part.split or (block.rows is None and self._recorded > own.recorded_before):
                self.sizes[part] = Extent.until_end_of(block)._replace(characters=own.characters)

    def _read_stretch(
        self, documents: BlockDocuments, cut_before: bool, cut_after: bool
    ) -> tuple[list[Stretch], list[Stretch] | None]:
        """Gives the head and the tail, each if there is one. If they meet, the head is all and the tail is None."""
        size = len(documents.ids)
        cuts, head_stop, tail_start = [0] * cut_before + [size] * cut_after, 0, size
        for found in self._plan.aligner.align_in_turns(documents.ids, np.array([size])):
            self._record(documents, found.alignments.take(~found.alignments.cross(cuts)))
            head_stop = max(head_stop, found.head_stop) if cut_before else 0
            tail_start = min(tail_start, found.tail_start) if cut_after else size
        if cuts and head_stop >= tail_start:
            return [documents.keep(0, size, cuts)], None
        head = [documents.keep(0, head_stop, cuts)] if cut_before else []
        return head, [documents.keep(tail_start, size, cuts)] if cut_after else []

    def _close(self, waiting: list[Stretch], for_driver: bool) -> None:
        if waiting and for_driver:
            self.seams.append(Stretch.joined(waiting))
        elif waiting:
            self.settle(Stretch.joined(waiting))

    def settle(self, stretch: Stretch) -> None:
        cuts = [cut - stretch.offset for cut in stretch.cuts]
        for found in self._plan.aligner.align_in_turns(stretch.ids, np.array([len(stretch.ids)])):
            self._record(stretch, found.alignments.take(found.alignments.cross(cuts)))

    def _record(self, documents: Documents, alignments: Alignments) -> None:
        if len(alignments.text):
            self._recorded += 1
            self.recorder.record(documents, alignments)


def _join_across_parts(seams: list[Stretch], extents: Extents) -> Iterator[Stretch]:
    touching: list[Stretch] = []
    for seam in sorted(seams, key=lambda own: (own.part, own.offset)):
        stretch = seam.in_file(extents.parts[seam.part.file][0], extents.before(seam.part))
        if touching and (touching[-1].part, touching[-1].stop) != (stretch.part, stretch.offset):
            yield Stretch.joined(touching)
            touching = []
        touching.append(stretch)
    if touching:
        yield Stretch.joined(touching)
