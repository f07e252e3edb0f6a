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
from itertools import chain, groupby, pairwise
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

import numpy as np

from ravenry.corpus.block_text import BlockText
from ravenry.corpus.census import Census
from ravenry.corpus.places import Extent, Extents
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Corpus, Part, TokenBlock, check_pass, over_corpus
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.runtime.shipping import Shipped, ship
from ravenry.search.align.aligner import Aligner, Alignments, BlockAligner
from ravenry.search.align.stretches import BlockDocuments, Documents, Stretch
from ravenry.search.questions import NearCopyRule

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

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
        return cls(tokenizer, vocabulary, Aligner.of(texts.ids, texts.stops, rule), recorder)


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


@dataclass
class _Tally(Generic[R]):
    found: R
    census: Census = field(default_factory=Census)
    sizes: dict[Part, Extent] = field(default_factory=dict)
    seams: list[Stretch] = field(default_factory=list)


def align_corpus(
    spark: SparkSession, corpus: Corpus, plan: AlignmentPass[R], merge: Callable[[list[R]], R]
) -> Aligned[R]:
    """`merge` joins the results of recorders, in any order and grouping."""
    with ship(spark, plan) as shipped:
        tally, skipped = over_corpus(spark, corpus, partial(_align_task, shipped), partial(_merge, merge))
    check_pass(corpus, tally.census, skipped)
    extents, driver = Extents(tally.sizes), _Settler(plan)
    for stretch in _join_across_parts(tally.seams, extents):
        driver.settle(stretch)
    return Aligned(tally.found, driver.recorder.result(), tally.census, extents, skipped)


def align_part(plan: AlignmentPass[R], part: Part, blocks: Iterable[TokenBlock]) -> R:
    """What a recorder makes of one part by itself. That is all of its alignments, unless it splits a document."""
    settler = _Settler(plan)
    settler.read_part(part, blocks)
    return settler.recorder.result()


def _merge(merge: Callable[[list[R]], R], tallies: list[_Tally[R]]) -> _Tally[R]:
    return _Tally(
        merge([tally.found for tally in tallies]),
        sum((tally.census for tally in tallies), Census()),
        dict(chain.from_iterable(tally.sizes.items() for tally in tallies)),
        [stretch for tally in tallies for stretch in tally.seams],
    )


def _align_task(shipped: Shipped[AlignmentPass[R]], blocks: Iterator[TokenBlock]) -> _Tally[R]:
    settler = _Settler(shipped.get())
    for part, own in groupby(blocks, key=lambda block: block.part):
        settler.read_part(part, own)
    return _Tally(settler.recorder.result(), settler.census, settler.sizes, settler.seams)


class _Settler(Generic[R]):
    """Hands a recorder the alignments that no other text can change."""

    def __init__(self, plan: AlignmentPass[R]) -> None:
        self._plan, self.recorder = plan, plan.recorder()
        self.census = Census()
        self.sizes: dict[Part, Extent] = {}
        self.seams: list[Stretch] = []
        """Those that touch an end of a split, in the order read."""
        self._recorded = 0

    def read_part(self, part: Part, blocks: Iterable[TokenBlock]) -> None:
        waiting: list[Stretch] = []
        waits_for_driver, characters, recorded = part.start > 0, 0, self._recorded
        for number, (block, following) in enumerate(pairwise(chain(blocks, [None]))):
            assert block is not None
            self.census += block.census(part.start == number == 0)
            text, ids = BlockText(block, self._plan.tokenizer), block.lookup(self._plan.vocabulary)
            documents = BlockDocuments(text, ids, characters)
            if block.rows is not None:
                for found in self._plan.aligner.align_in_turns(ids, block.stops):
                    self._record(documents, found.alignments)
            else:
                cut_before, cut_after = part.start > 0 or number > 0, part.split or following is not None
                head, tail = self._read_stretch(documents, cut_before, cut_after)
                waiting += head
                if tail is not None:
                    self._close(waiting, waits_for_driver)
                    waiting, waits_for_driver = tail, False
                characters += block.raw.count_characters() if block.raw and cut_after else 0
        self._close(waiting, part.split)
        if part.split or (text.block.rows is None and self._recorded > recorded):
            self.sizes[part] = Extent.until_end_of(text.block)._replace(characters=characters)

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
