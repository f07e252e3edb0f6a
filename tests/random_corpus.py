"""Seeded random corpora and passages, full of repeats, loops, blank rows and odd line ends."""

import gzip
import json
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from tests.brute_force import offsets, tokens_with_lines

WORDS = ["a", "b", "c", "é", "a/b", "x" * 9, "x" * 8 + "y", "🙂"]


class Document(NamedTuple):
    file: str
    name: str
    tokens: list[str]
    lines: list[int | None]


def text(rng, words, size):
    gaps = [" "] * 12 + ["\n", "\n", "\r\n", "\r", "\n\n", "  ", "\t", "\u2028", "\xa0"]
    tokens = []
    while len(tokens) < size:
        tokens += rng.choices(words, k=rng.randint(1, 3)) * rng.choice([1, 1, 1, 6])
    return "".join(token + rng.choice(gaps) for token in tokens[:size])[: rng.choice([None, -1])]


def write_corpus(rng, folder, eos):
    """A folder with every kind of file. Returns its documents in corpus order."""
    folder.mkdir()
    words, documents = rng.sample(WORDS, rng.randint(2, 4)), []
    for name in ("a.txt", "b.jsonl", "c.txt.gz", "d.parquet", "e.txt"):
        path = folder / name
        if ".txt" in name:
            content = text(rng, words, rng.choice([1, 40, 150]))
            path.write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
            tokens, lines = tokens_with_lines(content, eos)
            documents.append(Document(str(path), name, tokens, [line + 1 for line in lines]))
            continue
        texts = [text(rng, words, rng.choice([0, 1, 5, 25])) for _ in range(rng.randint(1, 8))]
        if name.endswith(".jsonl"):
            path.write_text("".join(json.dumps({"text": content}) + "\n\n" for content in texts))
        else:
            pq.write_table(pa.table({"text": texts}), path, row_group_size=2)
        for row, content in enumerate(texts):
            tokens = tokens_with_lines(content, eos)[0]
            line = 2 * row + 1 if name.endswith(".jsonl") else None
            documents.append(Document(str(path), str(row), tokens, [line] * len(tokens)))
    return documents


def passage(rng, documents):
    tokens = []
    for _ in range(rng.randint(0, 3)):
        source = rng.choice(documents).tokens
        start = rng.randint(0, len(source))
        tokens += source[start : start + rng.choice([2, 8, 30])] * rng.choice([1, 1, 2]) + ["new"] * rng.randint(0, 1)
    cut = rng.choice([0, rng.randint(0, len(tokens))])
    return tokens[:cut], tokens[cut:]


def sources(ngram, documents):
    return [
        {"file": document.file, "document": document.name, "line": document.lines[start], "token_offset": start}
        | {"meta": {}}
        for document in documents
        for start in offsets(ngram, document.tokens)
    ]
