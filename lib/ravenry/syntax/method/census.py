"""What a body of parses is like, and whether two such bodies may be compared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import pyarrow as pa

from ravenry.runtime.errors import InputError
from ravenry.syntax.config import Scheme, SyntaxOptions
from ravenry.syntax.method.labels import TITLES, detect_scheme
from ravenry.syntax.method.measures import Layer
from ravenry.syntax.method.parses import ParsedSentence


@dataclass
class ParseCensus:
    name: str
    parsers: set[str | None] = field(default_factory=set)
    splitters: set[str] = field(default_factory=set)
    labels: Counter[str] = field(default_factory=Counter)
    """The labels in files, before mapping. Tables hold Stanford labels."""
    counts: Counter[str] = field(default_factory=Counter)
    """Sentences: all of them, the `unparsed` ones, those with each layer, and those with `phrases`."""

    def add_file(self, sentences: Sequence[ParsedSentence]) -> None:
        self.labels.update(chain.from_iterable(arcs.labels for sentence in sentences for arcs in sentence.arcs))
        self._count(sentences)

    def add_table(self, sentences: Sequence[ParsedSentence], rows: pa.RecordBatch | pa.Table) -> None:
        self.parsers.update(rows["parser"].unique().to_pylist())
        self.splitters.update(rows["splitter"].drop_null().unique().to_pylist())
        self._count(sentences)

    def absorb(self, other: ParseCensus) -> None:
        self.parsers |= other.parsers
        self.splitters |= other.splitters
        self.labels += other.labels
        self.counts += other.counts

    def has(self, layer: Layer) -> bool:
        # One tagged word reads as a whole tree, so it takes a phrase to show that there was a constituency parser.
        return self.counts["phrases" if layer == "trees" else layer] > 0

    def _count(self, sentences: Sequence[ParsedSentence]) -> None:
        self.counts.update(
            sentences=len(sentences),
            unparsed=sum(not sentence.trees and not sentence.arcs for sentence in sentences),
            tags=sum(bool(sentence.trees) for sentence in sentences),
            trees=sum(any(tree.shape for tree in sentence.trees) for sentence in sentences),
            phrases=sum(any(tree.rules for tree in sentence.trees) for sentence in sentences),
            arcs=sum(bool(sentence.arcs) for sentence in sentences),
        )


def common_scheme(sides: Iterable[ParseCensus], options: SyntaxOptions) -> Scheme:
    """The scheme of the files' labels. Different parsers are refused: their quirks would pass as novelty."""
    sides = list(sides)
    parsers = {parser: side.name for side in sides for parser in sorted(side.parsers, key=str)}
    named = [f"{name} was parsed by {parser}" for parser, name in parsers.items() if parser is not None]
    if len(named) > 1:
        raise InputError(
            f"The corpora were parsed by different parsers: {', and '.join(named)}. Where parsers disagree, "
            "old structures would count as novel. Parse everything with the same parser."
        )
    if named and None in parsers and not options.assume_same_parser:
        raise InputError(
            f"The corpora may have been parsed by different parsers: {named[0]}, and {parsers[None]} records no "
            "parser. Parse everything with the same parser or, if it was the same, add --assume-same-parser."
        )
    if options.labels:
        return options.labels
    schemes = {scheme: side.name for side in sides if (scheme := detect_scheme(side.labels, side.name))}
    if len(schemes) > 1:
        found = ", and ".join(f"{name} has {TITLES[scheme]} labels" for scheme, name in schemes.items())
        raise InputError(
            f"The corpora were parsed by different parsers, with different label schemes: {found}. "
            "Parse everything with the same parser or, if it was the same, name its scheme with --labels."
        )
    return next(iter(schemes), "stanford")
