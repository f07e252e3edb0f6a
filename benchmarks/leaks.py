"""Prose with the items of GSM8K and BIG-Bench Hard planted in it, as they are and lightly rewritten."""

import html
import json
import random
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

Item = Mapping[str, str]
Rewrite = Callable[[Item, random.Random], str]
Truth = dict[tuple[str, int], str]
"""How each planted item was written, by its benchmark and number."""
DECOY, BBH = "decoy: first 14 words", "BIG-Bench Hard"
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_DOCUMENT_CHARACTERS = 2400


def _every(nth: int, change: Callable[[str], str]) -> Rewrite:
    return lambda item, _: " ".join(
        change(word) if number % nth == 0 else word for number, word in enumerate(item["question"].split(), 1)
    )


def _reordered(item: Item, rng: random.Random) -> str:
    sentences = _SENTENCE_END.split(item["question"])
    return " ".join(rng.sample(sentences, len(sentences)))


KINDS: dict[str, Rewrite] = {
    "question and answer": lambda item, _: f"Q: {item['question']}\nA: {item['answer']}",
    "question": lambda item, _: item["question"],
    "Markdown": lambda item, _: "**Q:** " + "\n> ".join(textwrap.wrap(item["question"].upper(), 50)),
    "HTML": lambda item, _: "<p>" + html.escape(item["question"]).replace(". ", '.</p><p class="a b">') + "</p>",
    "LaTeX": lambda item, _: re.sub(r"\d+(\.\d+)?", r"$\\mathbf{\g<0>}$", item["question"].replace("$", r"\$")),
    "JSON": lambda item, _: json.dumps({"q": textwrap.fill(item["question"], 40)}),
    "numbers changed": lambda item, _: re.sub(r"\d+", lambda number: str(int(number[0]) + 1), item["question"]),
    "one word in ten changed": _every(10, lambda word: "also"),
    "one word in five misspelled": _every(5, lambda word: word[1:] + "e"),
    "one word in seven dropped": _every(7, lambda word: ""),
    "sentences reordered": _reordered,
    DECOY: lambda item, _: " ".join(item["question"].split()[:14]),
}


def gsm8k_items(reference: Path) -> list[Item]:
    return list(map(json.loads, (reference / "benchmarks/gsm8k_test.jsonl").read_bytes().splitlines()))


def write_corpus(reference: Path, folder: Path, characters: int, each: int, seed: int, files: int = 2) -> Truth:
    """Documents of sentences drawn from the reference novels, in files of one name. Each kind has `each` items."""
    rng, items, truth = random.Random(seed), gsm8k_items(reference), {}
    books = sorted((reference / "books/texts").glob("*.txt"))
    sentences = [own for book in books for own in _SENTENCE_END.split(book.read_text("utf-8-sig"))]
    per_document = _DOCUMENT_CHARACTERS * len(sentences) // sum(map(len, sentences))
    documents = [rng.choices(sentences, k=per_document) for _ in range(characters // _DOCUMENT_CHARACTERS)]
    free = iter(rng.sample(documents, len(documents)))
    for kind, rewrite in KINDS.items():
        unused = [number for number in range(len(items)) if ("gsm8k", number) not in truth]
        fitting = [number for number in unused if kind != DECOY or len(items[number]["question"].split()) >= 45]
        for number in rng.sample(fitting, each):
            next(free).insert(per_document // 2, f"\n\n{rewrite(items[number], rng)}\n\n")
            truth["gsm8k", number] = kind
    first = 0
    for task in sorted((reference / "benchmarks/bbh").glob("*.json")):
        examples = json.loads(task.read_bytes())["examples"]
        for number in rng.sample(range(len(examples)), 2):
            next(free).insert(per_document // 2, f"\n\n{examples[number]['input']}\n\n")
            truth["bbh", first + number] = BBH
        first += len(examples)
    for file in range(files):
        (folder / str(file)).mkdir(parents=True, exist_ok=True)
        with open(folder / str(file) / "web.jsonl", "w", encoding="utf-8") as lines:
            for number in range(file, len(documents), files):
                record = {"id": f"web-{number}", "text": " ".join(documents[number])}
                lines.write(json.dumps(record, ensure_ascii=False) + "\n")
    return truth


def flagged_shares(truth: Truth, sizes: Mapping[str, int], flagged: Collection[tuple[str, int]]) -> dict[str, float]:
    """By kind of planting, for benchmarks with so many items."""
    flags = defaultdict(list)
    for key in ((benchmark, number) for benchmark, size in sizes.items() for number in range(size)):
        flags[truth.get(key, f"other {key[0]} items")].append(key in flagged)
    return {kind: sum(own) / len(own) for kind, own in sorted(flags.items())}
