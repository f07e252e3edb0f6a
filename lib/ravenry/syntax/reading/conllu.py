"""CoNLL-U: tags and basic dependencies, a word per line.

`# newdoc` starts a passage, `# newdoc id = ...` gives its id, and `# prompt = yes` marks a sentence of its prompt. One
task reads each file, so divide a large corpus. Files record no parser, so only their label schemes are compared, and
mixing them with a result of `parse` needs `--assume-same-parser`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from ravenry.syntax.method.parses import Arcs, BadParse, ParsedSentence, Place, Tree

_COLUMNS = 10
_MISSING = "_"


def paragraphs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines that are not blank, with the number of its first."""
    for filled, run in groupby(lines, key=lambda line: bool(line[1].strip())):
        if filled:
            numbers, texts = zip(*run, strict=True)
            yield numbers[0], list(texts)


def read_sentence(lines: list[str]) -> ParsedSentence:
    """Its place only says whether it starts a passage (`passage` is 1) and whether it is a prompt. See `numbered`."""
    comments = (line[1:].partition("=") for line in lines if line.startswith("#"))
    notes = {key.strip(): value.strip() for key, _, value in comments}
    rows = [line.strip().split("\t") for line in lines if not line.startswith("#")]
    if bad := next((row for row in rows if len(row) != _COLUMNS), None):
        raise BadParse(f"a line of this sentence has {len(bad)} tab-separated columns, and CoNLL-U has {_COLUMNS}")
    starts_passage = "newdoc" in notes or "newdoc id" in notes
    place = Place(int(starts_passage), int(notes.get("prompt", "").lower() in ("yes", "true", "1")), 0)
    id = notes.get("newdoc id") or None
    rows = [row for row in rows if "-" not in row[0] and "." not in row[0]]  # multiword tokens and empty nodes
    if not rows:
        return ParsedSentence("", place=place, passage_id=id)
    ids, words, _, universal, specific, _, heads, labels, _, _ = zip(*rows, strict=True)
    if list(ids) != [str(number) for number in range(1, len(rows) + 1)]:
        raise BadParse("this sentence's words are not numbered 1, 2, 3 and so on, as when a blank line is missing")
    tags = [own if own != _MISSING else other for own, other in zip(specific, universal, strict=True)]
    trees = [] if set(tags) == {_MISSING} else [Tree(words, tags)]
    numbers = [int(head) if head.isdecimal() else -1 for head in heads]
    arcs = [] if set(heads) == {_MISSING} else [Arcs(words, numbers, labels).checked()]
    return ParsedSentence(notes.get("text") or " ".join(words), trees, arcs, place, id)


def numbered(sentences: list[ParsedSentence], first_passage: int) -> Iterator[ParsedSentence]:
    """Give one file's sentences their places. A passage's prompt runs to its last sentence that is marked as one."""
    passages: list[list[ParsedSentence]] = []
    id = None
    for sentence in sentences:
        if not passages or (sentence.place and sentence.place.passage):
            passages.append([])
            id = sentence.passage_id
        passages[-1] += [sentence._replace(passage_id=id)] if sentence.text else []
    for number, passage in enumerate(filter(None, passages), first_passage):
        first = max((at for at, own in enumerate(passage, 1) if own.place and not own.place.generated), default=0)
        yield from (own._replace(place=Place(number, first, at)) for at, own in enumerate(passage))


def write_sentence(arcs: Arcs) -> str:
    rows = enumerate(zip(*arcs, strict=True), 1)
    return "".join(f"{at}\t{word}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n" for at, (word, head, label) in rows) + "\n"
