"""One pass of a corpus through an automaton, exact across the splits of a file.

A task that starts in the middle of a file does not know what came before. That matters only while its match still
reaches back to its first token, usually for two or three tokens. It sets those aside as the head of a seam, along
with the match it ends on. The driver then replays each head after the previous split's last match.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ravenry.corpus.census import Census
from ravenry.corpus.places import Extent, Extents, Marks, no_marks
from ravenry.corpus.tokens import Corpus, Ints, Part, TokenBlock, check_pass, no_longs, over_corpus
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import Shipped, ship
from ravenry.search.scan.automaton import Automaton
from ravenry.search.scan.matching import match

WARM = "ravenry.search.scan.warm"
"""The module that a session which will scan should preload."""
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class BlockMatches(NamedTuple):
    """The longest match at each token of a block. Those before `first` are not settled, and must not be counted."""

    block: TokenBlock
    marks: Marks
    ids: Ints
    states: Ints
    lengths: Ints
    first: int
    replayed: bool = False
    """Whether these are the tokens that a task set aside, now settled by the driver."""


class Recorder(Protocol[R_co]):
    """Takes note of what one task's matches show."""

    def record(self, matches: BlockMatches) -> None: ...

    def result(self) -> R_co: ...


class Scanner(Protocol[R]):
    """What to look for. It is shipped to the executors."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def automaton(self) -> Automaton: ...

    def recorder(self) -> Recorder[R]: ...

    def merge(self, results: list[R]) -> R: ...


@dataclass
class Seam:
    head: list[Ints] = field(default_factory=list)
    head_marks: list[Marks] = field(default_factory=list)
    settled: bool = False
    """Whether the part goes on after its head. If so, its last match is the true one."""
    state: int = 0
    length: int = 0
    tail_marks: Marks = field(default_factory=no_marks)


@dataclass
class _Tally(Generic[R]):
    found: R
    census: Census
    sizes: dict[Part, Extent]
    seams: dict[Part, Seam]


class Scanned(NamedTuple):
    """What a pass learned about the corpus itself."""

    census: Census
    extents: Extents
    seam_marks: list[tuple[Part, Marks]]
    skipped: Counter[str]


def scan(session: Session, corpus: Corpus, scanner: Scanner[R]) -> tuple[R, Scanned]:
    """Run the corpus through the scanner's automaton."""
    with ship(session, scanner) as shipped:
        tally, skipped = over_corpus(session, corpus, partial(_scan_task, shipped), partial(_merge, shipped))
    check_pass(corpus, tally.census, skipped)
    found = scanner.merge([tally.found, _replay(scanner, tally.seams)])
    marks = [(part, marks) for part, seam in tally.seams.items() for marks in (*seam.head_marks, seam.tail_marks)]
    return found, Scanned(tally.census, Extents(tally.sizes), marks, skipped)


def _merge(scanner: Shipped[Scanner[R]], tallies: list[_Tally[R]]) -> _Tally[R]:
    return _Tally(
        scanner.get().merge([tally.found for tally in tallies]),
        sum((tally.census for tally in tallies), Census()),
        dict(chain.from_iterable(tally.sizes.items() for tally in tallies)),
        dict(chain.from_iterable(tally.seams.items() for tally in tallies)),
    )


def _scan_task(shipped: Shipped[Scanner[R]], blocks: Iterator[TokenBlock]) -> _Tally[R]:
    return scan_blocks(shipped.get(), blocks)


def scan_blocks(scanner: Scanner[R], blocks: Iterable[TokenBlock]) -> _Tally[R]:
    """One task's work."""
    recorder, census = scanner.recorder(), Census()
    sizes: dict[Part, Extent] = {}
    seams: dict[Part, Seam] = {}
    for part, own in groupby(blocks, key=lambda block: block.part):
        seam = Seam(settled=part.start == 0)
        for number, matches in enumerate(_match_blocks(scanner, own, seam)):
            recorder.record(matches)
            block = matches.block
            census += block.quick_census(part.start == number == 0)
            if part.split:
                sizes[part] = Extent.until_end_of(block)
                if block.rows is None:
                    seams[part] = seam
            del matches  # a rider reads the last block only now, and it may be one huge record
    return _Tally(recorder.result(), census, sizes, seams)


def _match_blocks(scanner: Scanner[R], blocks: Iterable[TokenBlock], seam: Seam) -> Iterator[BlockMatches]:
    """Match one part's blocks, carrying the match from each stretch of a long document to the next."""
    for block in blocks:
        ids = block.lookup(scanner.vocabulary)
        states, lengths = match(scanner.automaton, ids, block.stops, seam.state, seam.length)
        marks, first = seam.tail_marks, 0
        if block.rows is None and len(ids):
            own = _marks(block)
            marks, stop = np.concatenate([marks, own], axis=1), block.offset + len(ids)
            if not seam.settled:
                first = int(np.count_nonzero(lengths == np.arange(block.offset + 1, stop + 1)))
                seam.head.append(ids[:first].copy())
                seam.head_marks.append(own[:, own[0] < block.offset + first])
                seam.settled = first < len(ids)
            seam.state, seam.length = int(states[-1]), int(lengths[-1])
            seam.tail_marks = marks[:, max(marks[0].searchsorted(stop - max(seam.length, 1), "right") - 1, 0) :].copy()
        yield BlockMatches(block, marks, ids, states, lengths, first)


def _marks(block: TokenBlock) -> Marks:
    """The first token of each line, or piece of a line, that has tokens in the block."""
    bounds = np.concatenate([[0], block.line_stops, [len(block)]])
    (lines,) = (bounds[1:] != bounds[:-1]).nonzero()
    return np.array([bounds[lines] + block.offset, lines + (block.line_count - len(block.line_stops))])


def _replay(scanner: Scanner[R], seams: dict[Part, Seam]) -> R:
    recorder, file, state, length = scanner.recorder(), None, 0, 0
    for part, seam in sorted(seams.items(), key=lambda item: item[0]):
        if part.file != file:
            file, state, length = part.file, 0, 0
        ids = np.concatenate([np.zeros(0, np.int32), *seam.head])
        if len(ids):
            states, lengths = match(scanner.automaton, ids, no_longs(), state, length)
            block = TokenBlock(part, scanner.vocabulary.words, ids)
            recorder.record(BlockMatches(block, np.concatenate(seam.head_marks, axis=1), ids, states, lengths, 0, True))
            state, length = int(states[-1]), int(lengths[-1])
        if seam.settled:
            state, length = seam.state, seam.length
    return recorder.result()
