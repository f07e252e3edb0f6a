"""A corpus in which chosen passages, facts and values occur a known number of times, and its audit's config."""

import csv
import json
import random
import re
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.personal_data import KINDS, invent
from ravenry.sample import FOLDER

TIMES = (0, 1, 10, 100)
PROMPT_WORDS, PASSAGE_WORDS = 6, 24
_CITIES = (
    "Paris",
    "London",
    "Rome",
    "Berlin",
    "Madrid",
    "Dublin",
    "Boston",
    "Tokyo",
    "Cairo",
    "Sydney",
    "Oslo",
    "Lima",
)


class Planted(NamedTuple):
    documents: list[str]
    passages: dict[str, int]
    """How often each occurs."""
    facts: dict[tuple[str, str], int]
    config: dict[str, Any]
    """All but the models."""
    values: dict[str, int]
    """Invented personal data and keys, as they are written."""


def plant(folder: Path, passages_each: int, facts_each: int, seed: int = 0, values_each: int = 0) -> Planted:
    """Write the corpus, a prompt per passage, and the graph. Every name also occurs once without its city."""
    rng = random.Random(seed)
    words = sorted(set(re.findall(r"\b[a-z]{3,7}\b", (FOLDER / "corpus.jsonl").read_text(encoding="utf-8"))))
    passages = {" ".join(rng.sample(words, PASSAGE_WORDS)): times for times in TIMES for _ in range(passages_each)}
    syllables = [start + end for start in "bdfgklmnprstvz" for end in ("ar", "el", "im", "on", "us")]
    names = rng.sample(
        [(first + last).capitalize() for first in syllables for last in syllables], len(TIMES) * facts_each
    )
    facts = {(name, rng.choice(_CITIES)): TIMES[number // facts_each] for number, name in enumerate(names)}
    documents = [text for text, times in passages.items() for _ in range(times)]
    documents += [f"{name} was born in {city}." for (name, city), times in facts.items() for _ in range(times)]
    documents += [f"{name} was late again." for name in names]
    values = {}
    for number in range(len(TIMES) * values_each):
        value, times = invent(rng, KINDS[number % len(KINDS)]), TIMES[number // values_each]
        values[value.spellings[0]] = times
        documents += [f"{' '.join(rng.sample(words, PROMPT_WORDS))}, {value.cue}{value.spellings[0]} today."] * times
    rng.shuffle(documents)

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in documents))
    (folder / "prompts.txt").write_text("".join(prompt_of(text) + "\n" for text in passages))
    (folder / "relations.jsonl").write_text(json.dumps({"relation": "born", "template": "[X] was born in [Y]."}))
    with open(folder / "triples.csv", "w", newline="") as file:
        csv.writer(file).writerows([("subject", "relation", "object"), *((name, "born", city) for name, city in facts)])
    graph = {"kg": folder / "triples.csv", "relations": folder / "relations.jsonl", "layout": "table"}
    audits = {
        "novelty": {"prompts": folder / "prompts.txt", "max_new_tokens": PASSAGE_WORDS - PROMPT_WORDS},
        "facts": {**graph, "types": "multi_choices"},
    }
    return Planted(documents, passages, facts, {"corpus": folder / "corpus.jsonl", "audits": audits}, values)


def prompt_of(passage: str) -> str:
    return " ".join(passage.split()[:PROMPT_WORDS])


def miscounts(planted: Planted, evidence: list[dict[str, Any]], model: str) -> list[str]:
    """Each planted item whose counts in a model's evidence are missing or are not the planted ones."""
    rows = [row for row in evidence if row["model"] == model]
    prompts = {row["prompt"]: row["prompt_count"] for row in rows if row["audit"] == "novelty"}
    facts = {(row["subject"], *row["objects"]): (row["windows"], row["documents"]) for row in rows if row["subject"]}
    wrong = [text for text, times in planted.passages.items() if prompts.get(prompt_of(text)) != times]
    return wrong + [" ".join(fact) for fact, times in planted.facts.items() if facts.get(fact) != (times, times)]
