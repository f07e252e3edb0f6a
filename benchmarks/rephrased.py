"""Published rephrasings and translations of benchmark items, planted among prose and GSM8K's training questions."""

import json
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

BENCHMARKS = {
    "gsm8k": "benchmarks/gsm8k_test.jsonl",
    "humaneval": "benchmarks/HumanEval.jsonl.gz",
    "algebra": "benchmarks/mmlu/abstract_algebra_test.csv",
    "history": "benchmarks/mmlu/high_school_us_history_test.csv",
}
_PAGE_WORDS = 400


class Kind(NamedTuple):
    benchmark: str
    path: str
    """Its row i is of the benchmark's item i."""
    planted: int = 40


KINDS = {
    "GSM8K in Chinese": Kind("gsm8k", "benchmarks/mgsm/mgsm_zh.tsv"),
    "GSM8K in Thai": Kind("gsm8k", "benchmarks/mgsm/mgsm_th.tsv"),
    "history in Chinese": Kind("history", "rephrased/high_school_us_history_test_chinese.jsonl"),
    "GSM8K": Kind("gsm8k", "rephrased/rephrase_gsm8k.jsonl", 400),
    "Python": Kind("humaneval", "rephrased/humaneval_python.jsonl"),
    "JavaScript": Kind("humaneval", "rephrased/humaneval_js.jsonl"),
    "algebra": Kind("algebra", "rephrased/abstract_algebra_test_rephrase_english_filtered_question.jsonl"),
}
Truth = dict[tuple[str, int], tuple[str, str]]
"""The kind and the document of each planted item, by its benchmark and number."""


def write_corpus(reference: Path, folder: Path, seed: int, pages: int = 3000, negatives: int = 7473) -> Truth:
    """Half of each kind are records of their own, and half lie in one of the `pages` of novels."""
    rng, truth = random.Random(seed), Truth()
    words = [word for book in sorted((reference / "books/texts").glob("*.txt")) for word in book.read_text().split()]
    prose = [words[at : at + _PAGE_WORDS] for at in rng.sample(range(0, len(words), _PAGE_WORDS), pages)]
    training = map(json.loads, (reference / "rephrased/gsm8k_train.jsonl").read_bytes().splitlines()[:negatives])
    texts = [f"{row['question']}\n{row['answer']}" for row in training] + list(map(" ".join, prose))
    for name, (benchmark, path, planted) in KINDS.items():
        lines = (reference / path).read_bytes().splitlines()
        copies = [line.decode().split("\t")[0] if path.endswith(".tsv") else json.loads(line)["text"] for line in lines]
        free = [item for item, text in enumerate(copies) if text.strip() and (benchmark, item) not in truth]
        for turn, item in enumerate(rng.sample(free, planted)):
            page = rng.choice(prose) if turn % 2 else []
            truth[benchmark, item] = name, str(len(texts))
            texts.append("\n\n".join([" ".join(page[:100]), copies[item], " ".join(page[100:])]).strip())
    folder.mkdir(parents=True, exist_ok=True)
    records = (json.dumps({"id": str(number), "text": text}) + "\n" for number, text in enumerate(texts))
    (folder / "planted.jsonl").write_text("".join(records))
    return truth


def tied_shares(truth: Truth, result: Path) -> dict[str, float]:
    """Of each kind, the share that is tied to its document; and of each benchmark's other items, the share flagged."""
    tied = {
        (row["benchmark"], row["item"], row["document"])
        for row in pq.read_table(result / "tables/documents").to_pylist()
    }
    flags = defaultdict(list)
    for row in pq.read_table(result / "tables/items", columns=["benchmark", "item", "contaminated"]).to_pylist():
        item = row["benchmark"], row["item"]
        kind, document = truth.get(item, (f"other {row['benchmark']} items", None))
        flags[kind].append((*item, document) in tied if document else row["contaminated"])
    return {kind: sum(own) / len(own) for kind, own in sorted(flags.items())}
