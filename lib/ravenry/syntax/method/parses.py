"""A parsed sentence, whatever parser or file it came from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

LEAF_ESCAPES = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-", "&": "-AMPERSAND-"}
_ESCAPING = str.maketrans(LEAF_ESCAPES)
_UNESCAPED = {escape: character for character, escape in LEAF_ESCAPES.items()}
_ESCAPE = re.compile("|".join(_UNESCAPED))
_LEAF = re.compile(r"\(\s*([^\s()]+)\s+([^\s()](?:[^()]*[^\s()])?)\s*\)")


class BadParse(ValueError):
    """A tree or a set of arcs that is not well formed."""


class Tree(NamedTuple):
    """Tagged words, and the phrases above them if a constituency parser found any."""

    words: Sequence[str]
    tags: Sequence[str]
    shape: str | None = None
    """The tree without its words, such as `(S (NP PRP ) (VP VBD ) )`."""
    rules: Sequence[str] = ()
    """A label and its children's labels, for each phrase in the order in which they close."""

    @classmethod
    def read(cls, text: str) -> Tree:
        """Read brackets. Several tagged words with no phrase around them are tags without a shape."""
        parts = _LEAF.split(text)
        tags, words = parts[1::3], parts[2::3]
        del parts[2::3]
        tokens = " ".join(parts).replace("(", " (").replace(")", " ) ").split()
        if _ESCAPE.search(text):
            words = [_ESCAPE.sub(lambda found: _UNESCAPED[found[0]], word) if "-" in word else word for word in words]
        rules, tops = _rules(tokens)
        if not tags or len(tokens) != len(tags) + 2 * len(rules):
            raise BadParse("the tree has a word without a tag, or no words")
        if tops > 1 and rules:
            raise BadParse("the tree has more than one top node")
        return cls(words, tags, " ".join(tokens) if tops == 1 else None, rules)

    def brackets(self) -> str:
        leaves = (f"({escaped(tag)} {escaped(word)})" for word, tag in zip(self.words, self.tags, strict=True))
        if self.shape is None:
            return " ".join(leaves)
        return " ".join(token if token[0] in "()" else next(leaves) for token in self.shape.split())


class Arcs(NamedTuple):
    """A dependency parse. Heads are positions counted from 1, and 0 is the root."""

    words: Sequence[str]
    heads: Sequence[int]
    labels: Sequence[str]

    def checked(self) -> Arcs:
        """The same arcs, provided that every word's chain of heads ends at the root."""
        heads = [0, *self.heads]
        if not len(self.words) == len(self.heads) == len(self.labels):
            raise BadParse("the numbers of words, heads and labels differ")
        if min(heads) < 0 or max(heads) >= len(heads):
            raise BadParse("an arc's head is not a word of its sentence")
        for _ in range(len(heads).bit_length() + 1):  # each round doubles the distance climbed
            if not any(heads):
                return self
            heads = [heads[head] for head in heads]
        raise BadParse("the arcs form a cycle")


class Place(NamedTuple):
    """Where a sentence stands among a model's prompts and generations."""

    passage: int
    first_generated: int
    sentence: int

    @property
    def generated(self) -> bool:
        return self.sentence >= self.first_generated


class ParsedSentence(NamedTuple):
    """It has no parses if the parser failed, and several if the parser split it."""

    text: str
    trees: Sequence[Tree] = ()
    arcs: Sequence[Arcs] = ()
    place: Place | None = None
    passage_id: str | None = None
    """The user's own id of the generation that it is from."""

    @property
    def is_blank(self) -> bool:
        return not (self.text or self.trees or self.arcs)


def place_of(sentence: ParsedSentence) -> Place:
    """The place of a sentence from a file or table of generations."""
    assert sentence.place is not None
    return sentence.place


def escaped(word: str) -> str:
    """A word as the leaf of a tree."""
    return word.translate(_ESCAPING)


def _rules(tokens: list[str]) -> tuple[list[str], int]:
    """The rules of a shape, and the number of its top nodes."""
    rules: list[str] = []
    node: list[str] = []
    above = []
    for token in tokens:
        if token[0] == "(":
            node.append(token[1:])
            above.append(node)
            node = [token[1:]]
        elif token != ")":
            node.append(token)
        elif above and len(node) > 1:
            rules.append(" ".join(node))
            node = above.pop()
        else:
            raise BadParse("the tree closes a bracket that is empty or was never opened")
    if above:
        raise BadParse("the tree leaves a bracket open")
    return rules, len(node)
