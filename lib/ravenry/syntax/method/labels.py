"""Recognising a scheme of dependency labels, and mapping it to Stanford basic, which the measures assume.

- In spaCy's English scheme, `agent` becomes `prep`, and `dative` becomes `iobj`, or `prep` for a preposition. Others
  are renamed. Copulas stay heads.
- In Universal Dependencies, `obj` becomes `dobj` and `nsubj:pass` becomes `nsubjpass`. An `obl` or `nmod` with a `case`
  is rebuilt as `prep` and `pobj`.
- An unknown scheme is refused, unless `--labels` names the one that it extends.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ravenry.runtime.errors import InputError
from ravenry.syntax.config import Scheme
from ravenry.syntax.method.parses import Arcs, ParsedSentence

TITLES: dict[Scheme, str] = {"stanford": "Stanford basic", "spacy": "spaCy's English", "ud": "Universal Dependencies"}

_FROM_SPACY = {
    "ROOT": "root",
    "acl": "vmod",
    "agent": "prep",
    "attr": "xcomp",
    "case": "possessive",
    "compound": "nn",
    "dative": "iobj",
    "intj": "discourse",
    "meta": "dep",
    "nmod": "nn",
    "nummod": "num",
    "oprd": "xcomp",
    "relcl": "rcmod",
}
_FROM_UD = {
    "ROOT": "root",
    "acl": "vmod",
    "acl:relcl": "rcmod",
    "aux:pass": "auxpass",
    "cc:preconj": "preconj",
    "compound": "nn",
    "compound:prt": "prt",
    "csubj:pass": "csubjpass",
    "det:predet": "predet",
    "fixed": "mwe",
    "flat": "nn",
    "nmod": "npadvmod",
    "nmod:poss": "poss",
    "nmod:tmod": "tmod",
    "nsubj:pass": "nsubjpass",
    "nummod": "num",
    "obj": "dobj",
    "obl": "npadvmod",
    "obl:tmod": "tmod",
}
_ONLY_UD = {"obj", "obl", "fixed", "flat", "clf", "dislocated", "orphan", "reparandum"}
_NEVER_UD = {"prep", "pobj", "nn"}
_OTHERS = """abbrev acomp advcl advmod amod appos arg aux cc ccomp comp complm conj cop csubj det expl foreign goeswith
infmod list mark mod name neg nsubj number parataxis partmod pcomp punct purpcl quantmod ref rel remnant subj subtok
vocative xsubj"""
_KNOWN = {*_OTHERS.split(), *_ONLY_UD, *_NEVER_UD, *_FROM_SPACY, *_FROM_SPACY.values(), *_FROM_UD, *_FROM_UD.values()}
_PREPOSITION_TAGS = ("IN", "TO", "ADP")


def detect_scheme(counts: Mapping[str, int], source: str, tolerance: float = 0.01) -> Scheme | None:
    """The scheme of labels with these counts, or None if they fit several. A `tolerance` of them may be unknown."""
    unknown = sorted((label for label in counts if _base(label) not in _KNOWN), key=lambda label: -counts[label])
    if sum(counts[label] for label in unknown) > tolerance * sum(counts.values()):
        raise InputError(
            f"{source} has an unknown label scheme, with the dependency labels {', '.join(unknown[:6])}. "
            f"The measures would miss its subjects and objects. The known schemes are {', '.join(TITLES.values())}. "
            "Map the labels to one of them, or name the one that they extend with --labels."
        )
    universal = sorted(label for label in counts if label in _ONLY_UD or ":" in label)
    others = sorted(_NEVER_UD.intersection(counts))
    if universal and others:
        raise InputError(
            f"{source} mixes label schemes: {universal[0]} is Universal Dependencies and {others[0]} is not. "
            "Parse all of it with one parser."
        )
    if universal:
        return "ud"
    if "ROOT" in counts or "dative" in counts:
        return "spacy"
    if "case" in counts and not others:
        return "ud"
    return "stanford" if others or "dobj" in counts or "nsubjpass" in counts else None


def to_stanford(arcs: Arcs, tags: Sequence[str], scheme: Scheme) -> Arcs:
    """Map one parse. `tags` are its words' tags, if they are known."""
    if scheme == "stanford":
        return arcs
    return _from_ud(arcs) if scheme == "ud" else _from_spacy(arcs, tags)


def sentence_to_stanford(sentence: ParsedSentence, scheme: Scheme) -> ParsedSentence:
    if scheme == "stanford":
        return sentence
    tags = {tuple(tree.words): tree.tags for tree in sentence.trees}
    arcs = [to_stanford(parse, tags.get(tuple(parse.words), ()), scheme) for parse in sentence.arcs]
    return sentence._replace(arcs=arcs)


def _base(label: str) -> str:
    return label.partition(":")[0]


def _from_spacy(arcs: Arcs, tags: Sequence[str]) -> Arcs:
    labels = [_FROM_SPACY.get(label, label) for label in arcs.labels]
    if "dative" in arcs.labels:
        prepositions = {head - 1 for head, label in zip(arcs.heads, labels, strict=True) if label == "pobj"}
        prepositions |= {at for at, tag in enumerate(tags) if tag in _PREPOSITION_TAGS}
        labels = [
            "prep" if at in prepositions and arcs.labels[at] == "dative" else new for at, new in enumerate(labels)
        ]
    return arcs._replace(labels=labels)


def _from_ud(arcs: Arcs) -> Arcs:
    """UD hangs a preposition under its noun. Stanford puts it between the noun and the noun's head."""
    heads = list(arcs.heads)
    labels = [_FROM_UD.get(label) or _FROM_UD.get(_base(label), _base(label)) for label in arcs.labels]
    markers: dict[int, list[int]] = {}
    for at, head in enumerate(arcs.heads):
        if labels[at] == "case" and head:
            markers.setdefault(head - 1, []).append(at)
    for noun, cases in markers.items():
        if labels[noun] == "poss":
            for at in cases:
                labels[at] = "possessive"
        elif _base(arcs.labels[noun]) in ("obl", "nmod"):
            preposition = max((at for at in cases if at < noun), default=cases[0])
            for at in cases:
                heads[at], labels[at] = preposition + 1, "mwe"
            heads[preposition], labels[preposition] = arcs.heads[noun], "prep"
            heads[noun], labels[noun] = preposition + 1, "pobj"
    return Arcs(arcs.words, heads, labels)
