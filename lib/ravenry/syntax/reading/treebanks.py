"""Reading a treebank into the plain form that supar trains on."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ravenry.corpus.tokens import Part
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.config import Encoding
from ravenry.io.listing import list_inputs
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session
from ravenry.syntax.config import Kind
from ravenry.syntax.method.parses import BadParse, Tree
from ravenry.syntax.reading.conllu import write_sentence
from ravenry.syntax.reading.sentences import Lines, by_lines, file_sentences, is_conllu
from ravenry.syntax.reading.sources import file_lines

_WRAPPER = re.compile(r"\(\s*(?:ROOT|TOP|S1)?\s*(\(.*\))\s*\)")
_EMPTY = re.compile(r"\(-NONE-\s[^()]*\)|\([^\s()]+\s*\)")
_FUNCTION_TAGS = re.compile(r"(\([A-Za-z]+)[-=][^\s()]*(?=\s*\()")


class TreebankSentence(NamedTuple):
    words: int
    text: str
    """The sentence as supar reads it."""


class Treebank(NamedTuple):
    kind: Kind
    entries: list[TreebankSentence]
    labels: Counter[str]
    fingerprint: dict[str, object]


def read_treebank(session: Session, location: str, encoding: Encoding) -> Treebank:
    listing = list_inputs(session, [location], "treebank")
    kinds = {is_conllu(file.path) for file in listing.files}
    if len(kinds) != 1:
        raise InputError(f"The treebank {location} must be either bracketed trees or .conllu files. Name one file.")
    entries: list[TreebankSentence] = []
    labels: Counter[str] = Counter()
    for path in (file.path for file in listing.files):
        lines = file_lines(session, path, by_lines(encoding))
        if not is_conllu(path):
            entries += _trees(path, lines)
            continue
        for arcs in (
            arcs for own in file_sentences(Part(path), lines, Faults(), offer_skip=False) for arcs in own.arcs
        ):
            entries.append(TreebankSentence(len(arcs.words), write_sentence(arcs)))
            labels.update(arcs.labels)
    if not entries:
        raise InputError(f"There are no parses in the treebank {location}.")
    return Treebank("dependency" if kinds.pop() else "constituency", entries, labels, listing.fingerprint())


def _trees(path: str, lines: Lines) -> Iterator[TreebankSentence]:
    """A tree may take one line or many."""
    pending: list[str] = []
    first = depth = 0
    try:
        for number, line in ((number, line.strip()) for number, line in lines if line.strip()):
            first = first if pending else number
            if not pending and line[0] != "(":
                raise BadParse("expected a tree in brackets. If this is CoNLL-U, end the file's name with .conllu")
            pending.append(line)
            if (depth := depth + line.count("(") - line.count(")")) <= 0:
                yield _entry(" ".join(pending))
                pending = []
        if pending:
            raise BadParse("the tree leaves a bracket open")
    except BadParse as problem:
        raise BadInput(str(problem), first).explained(path) from None


def _entry(text: str) -> TreebankSentence:
    """The tree under a single ROOT, without the Penn Treebank's function tags and empty elements."""
    removed = 1
    while removed:
        text, removed = _EMPTY.subn("", text)
    text = _FUNCTION_TAGS.sub(r"\1", text)
    wrapped = _WRAPPER.fullmatch(text)
    tree = Tree.read(f"(ROOT {wrapped[1] if wrapped else text})")
    words = ["_".join(word.split()) for word in tree.words]
    return TreebankSentence(len(words), tree._replace(words=words).brackets().replace("-AMPERSAND-)", "&)") + "\n")
