"""Text that every crawl has and that is nothing like prose, and generations that resemble it."""

import base64
import gzip
import json
import random
import re
import sysconfig
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks.prose import NOVELS

BENCHMARKS = [NOVELS.parents[1] / "benchmarks" / name for name in ("HumanEval.jsonl.gz", "gsm8k_test.jsonl")]
Documents = Callable[[random.Random], Iterator[str]]


def prose(chance: random.Random) -> Iterator[str]:
    novels = (path.read_text() for path in sorted(NOVELS.glob("*.txt")))
    paragraphs = [" ".join(own.split()) for novel in novels for own in novel.split("\n\n") if own.strip()]
    while True:
        yield "\n\n".join(chance.choices(paragraphs, k=12))


def _tables(values: list[str]) -> Documents:
    def documents(chance: random.Random) -> Iterator[str]:
        while True:
            yield "\n".join(", ".join(chance.choices(values, k=16)) for _ in range(80))

    return documents


def _repeated(token: str) -> Documents:
    return lambda chance: (f"{token} " * chance.randrange(500, 4000) for _ in count())


def minified(chance: random.Random) -> Iterator[str]:
    """Python's own library in single lines, with no comments, no spare spaces, and names of one or two letters."""
    for path in cycle(sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))):
        code = re.sub(r'(?s)""".*?"""|#[^\n]*', "", path.read_text(errors="replace"))
        names = sorted(set(re.findall(r"(?<![\w.])([A-Za-z_]\w*) = ", code)))
        short = {name: "".join(chance.choices("etnrioasuclf", k=chance.choice((1, 1, 2)))) for name in names}
        code = "".join(short.get(piece, piece) for piece in re.split(r"(\w+)", code))
        yield re.sub(r" ?(\W) ?", r"\1", re.sub(r"\s+", " ", code.replace("\n", ";")))


def encoded(chance: random.Random) -> Iterator[str]:
    while True:
        yield base64.encodebytes(chance.randbytes(3000)).decode()


KINDS: dict[str, Documents] = {
    "prose": prose,
    "digits": _tables(list("0123456789")),
    "bits": _tables(["0", "1"]),
    "numbers": _tables([f"{number / 10}" for number in range(1000)]),
    "zeros": _repeated("0"),
    "one word": _repeated("the"),
    "minified code": minified,
    "base64": encoded,
}


def corpus_of(kind: str, folder: Path, size: int) -> Path:
    """Write about `size` bytes of this kind of text as JSON Lines, unless they are there."""
    path = folder / f"{kind.replace(' ', '-')}-{size}.jsonl"
    if not path.exists():
        lines, written = [], 0
        for text in KINDS[kind](random.Random(0)):
            lines.append(json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n")
            written += len(lines[-1])
            if written >= size:
                break
        path.write_bytes(b"".join(lines))
    return path


def generations_in(folder: Path) -> Path:
    """Write a model's answers: solutions to both benchmarks, and some that hold tables or are stuck in a loop.

    None of them is a copy of the corpora, but for the loops.
    """
    path, chance = folder / "generations.jsonl", random.Random(1)
    problems = map(json.loads, gzip.decompress(BENCHMARKS[0].read_bytes()).splitlines())
    texts = [own["prompt"] + own["canonical_solution"] for own in problems]
    texts += [json.loads(line)["answer"] for line in BENCHMARKS[1].read_text().splitlines()]
    for kind in ("digits", "bits", "numbers", "zeros", "one word", "base64"):
        texts += [f"Here is the table that you asked for:\n{own[:900]}" for own in islice(KINDS[kind](chance), 5)]
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path
