"""Vocabulary tables made up for tests."""

from ravenry.grammar.reading.vocabulary import TAGS


def vocabulary_csv(rows, corpora=("child", "wiki")):
    """Zorro's format. A row is a word, its one tag, its count in each corpus and, if it is excluded, True."""
    lines = [",".join(["", *TAGS, "total-frequency", "is_excluded", *(f"{name}-frequency" for name in corpora)])]
    for word, tag, counts, *excluded in rows:
        tags = [sum(counts) * (tag == other) for other in TAGS]
        lines.append(",".join(map(str, [word, *tags, sum(counts), bool(excluded), *counts])))
    return "\n".join(lines) + "\n"
