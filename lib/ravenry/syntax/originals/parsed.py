"""RAVEN's `.parsed` files: a sentence, its trees, its arcs and, for generations, its place."""

from __future__ import annotations

from ravenry.syntax.method.parses import Arcs, BadParse, ParsedSentence, Place, Tree

_ARC_FIELDS = 5


def parsed_name(model: str) -> str:
    """The name of a model's `.parsed` file. Slashes are spelled out, so that the file stays in its folder."""
    return model.replace("%", "%25").replace("/", "%2F").replace("\\", "%5C") + ".parsed"


def read_line(line: str) -> ParsedSentence:
    text, *fields = line.rstrip(" ").split("\t")
    while len(fields) > 2 and not fields[-1]:
        fields.pop()
    if len(fields) not in (2, 5):
        conllu = " If this is CoNLL-U, end the file's name with .conllu" if line[0] == "#" or len(fields) == 9 else ""
        raise BadParse(
            f"expected 3 tab-separated fields (6 for generations) and found {len(fields) + 1}. "
            f"Raw text needs `ravenry parse` first.{conllu}".removesuffix(".")
        )
    trees = [Tree.read(tree) for tree in fields[0].split("&") if tree.strip()]
    arcs = [_read_arcs(arcs) for arcs in fields[1].split("&") if arcs.strip()]
    return ParsedSentence(text, trees, arcs, read_place(fields[2:]) if fields[2:] else None)


def read_place(fields: list[str]) -> Place:
    if len(fields) != 3 or not all(field.strip().isdecimal() and len(field) < 19 for field in fields):
        raise BadParse("the last three fields must be whole numbers: passage, first generated index, sentence index")
    return Place(*map(int, fields))


def write_line(sentence: ParsedSentence) -> str:
    trees = "&".join(tree.brackets() for tree in sentence.trees)
    arcs = "&".join(map(write_arcs, sentence.arcs))
    return "\t".join((" ".join(sentence.text.split()), trees, arcs, *map(str, sentence.place or ()))) + "\n"


def write_arcs(arcs: Arcs) -> str:
    words = ["ROOT", *("_".join(w.replace(",", "-COMMA-").replace("&", "-AMPERSAND-").split()) for w in arcs.words)]
    return " ".join(
        f"{label},{words[at]},{at},{words[head]},{head}"
        for at, (head, label) in enumerate(zip(arcs.heads, arcs.labels, strict=True), 1)
    )


def _read_arcs(text: str) -> Arcs:
    arcs = [arc.split(",") for arc in text.split()]
    if set(map(len, arcs)) != {_ARC_FIELDS}:
        bad = next(arc for arc in arcs if len(arc) != _ARC_FIELDS)
        raise BadParse(f"the arc {','.join(bad)[:80]!r} is not label,dependent,position,head,position")
    labels, words, positions, head_words, heads = zip(*arcs, strict=True)
    numbers = dict(zip(("0", *positions), range(len(arcs) + 1), strict=True))
    if len(numbers) <= len(arcs):
        raise BadParse("two arcs have the same dependent position, or one has position 0")
    plain = [word.replace("-COMMA-", ",").replace("-AMPERSAND-", "&") if "-" in word else word for word in words]
    parse = Arcs(plain, [numbers.get(head, -1) for head in heads], labels).checked()
    if any(head and words[head - 1] != word for head, word in zip(parse.heads, head_words, strict=True)):
        raise BadParse("an arc names a head that is not the word at that position")
    return parse
