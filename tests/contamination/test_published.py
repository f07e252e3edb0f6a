"""Each published rule against its definition, on random corpora that are full of repeats and are cut into splits."""

import random

import pytest

from ravenry import find_contamination
from tests.brute_force import offsets
from tests.contamination.material import lines


def ngrams_in(item, documents, n):
    return [start for start in range(len(item) - n + 1) if any(offsets(item[start : start + n], d) for d in documents)]


def gpt3(item, documents):
    return bool(ngrams_in(item, documents, min(13, len(item)))), None


def palm(item, documents):
    share = len(ngrams_in(item, documents, 8)) / max(len(item) - 7, 1)
    return share >= 0.7, share


def tulu3(item, documents):
    covered = ({at for start in ngrams_in(item, [own], 8) for at in range(start, start + 8)} for own in documents)
    share = max(map(len, covered)) / len(item)
    return share > 0.5, share


def llama2(item, documents):
    covered = set()
    for start in range(len(item) - 10):
        for rest in (own[at:] for own in documents for at in offsets(item[start : start + 10], own)):
            equal = [one == other for one, other in zip(item[start:], rest, strict=False)]
            for length in range(11, len(equal) + 1):
                if equal[length - 1] and equal[:length].count(False) <= 4:
                    covered.update(range(start, start + length))
    return len(covered) / len(item) >= 0.8, len(covered) / len(item)


def words(rng, size):
    tokens = []
    while len(tokens) < size:
        tokens += rng.choices("abcdef", k=rng.randint(1, 3)) * rng.choice([1] * 15 + [12])
    return tokens[:size]


def item_from(rng, documents):
    tokens = []
    for source in rng.choices(documents, k=rng.randint(1, 3)):
        start = rng.randrange(len(source))
        tokens += source[start : start + rng.choice([3, 9, 12, 30, 400])]
    rate = rng.choice([0, 0.03, 0.1, 0.3])
    return ["z" if rng.random() < rate else token for token in tokens]


@pytest.mark.parametrize("split_bytes", [None, 150])
@pytest.mark.parametrize("rule", [gpt3, palm, tulu3, llama2])
def test_a_rule_is_its_definition(spark, write, tmp_path, list_on_executors, tasks_here, rule, split_bytes):
    if rule is not gpt3:
        tasks_here()
    if split_bytes:
        list_on_executors()
    rng = random.Random(f"{rule.__name__} {split_bytes}")
    documents = {"long.txt": words(rng, 1500), **{str(row): words(rng, rng.choice([5, 60])) for row in range(8)}}
    long, *rows = documents.values()
    write("c/long.txt", "".join(token + rng.choice("   \n") for token in long))
    write("c/rows.jsonl", lines({"text": " ".join(row)} for row in rows))
    items = [item_from(rng, [long, long, *rows]) for _ in range(40)]
    texts = [" ".join(item) for item in items]
    found = find_contamination(spark, tmp_path / "c", texts, rule=rule.__name__, split_bytes=split_bytes).to_arrow()
    flags, shares = zip(*(rule(item, [long, *rows]) for item in items), strict=True)
    assert found["items"]["contaminated"].to_pylist() == list(flags) and 3 < sum(flags) < 37
    assert rule is gpt3 or found["items"]["score"].to_pylist() == list(shares)

    def holds(item, document):
        flag, share = rule(item, [document])
        return share > 0 if rule in (palm, llama2) else flag

    assert sorted((row["item"], row["document"]) for row in found["documents"].to_pylist()) == [
        (number, name)
        for number, item in enumerate(items)
        for name in sorted(documents)
        if flags[number] and holds(item, documents[name])
    ]
