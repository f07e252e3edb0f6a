"""The audit agrees with brute force on random input, however the work is divided."""

import random

import pytest

from ravenry import audit_novelty
from tests import brute_force, random_corpus


def expected_spans(pairs, documents, least, limit):
    for row, (prompt, generation) in enumerate(pairs):
        for start, length in brute_force.spans(generation, [document.tokens for document in documents], least):
            sources = random_corpus.sources(generation[start : start + length], documents)
            yield {
                "model": "generations",
                "passage": row,
                "start": len(prompt) + start,
                "generation_start": start,
                "length": length,
                "text": " ".join(generation[start : start + length]),
                "count": len(sources),
                "sources": sources[:limit],
                "id": None,
                "from_prompt": bool(brute_force.offsets(generation[start : start + length], prompt)),
            }


@pytest.mark.parametrize("seed", range(24))
def test_scores_spans_and_sources_equal_brute_force(spark, tmp_path, seed):
    rng = random.Random(seed)
    eos, context = rng.choice([None, "<eos>"]), rng.choice(["context", "context", "prompt", "previous_generation"])
    documents = random_corpus.write_corpus(rng, tmp_path / "corpus", eos)
    pairs = [random_corpus.passage(rng, documents) for _ in range(8)]
    settings = {
        "min_span": rng.choice([1, 3, 6]),
        "max_sources": rng.choice([1, 3]),
        "split_bytes": rng.choice([1, 3, 16, 100, None]),
        "batch_tokens": rng.choice([80, 10_000, 10_000]),
    }
    prompts, generations = ([" ".join(pair[half]) for pair in pairs] for half in (0, 1))
    result = audit_novelty(spark, tmp_path / "corpus", generations, prompts, eos=eos, context=context, **settings)

    tables = result.to_arrow()
    for row, (prompt, generation) in zip(tables["passages"].to_pylist(), pairs, strict=True):
        assert row["tokens"] == prompt + generation and row["prompt_length"] == len(prompt)
        assert row["training"] == brute_force.training_scores(prompt + generation, [d.tokens for d in documents])
        assert row["context"] == brute_force.context_scores(prompt, generation, context)
        assert row["both"] == list(map(max, row["training"], row["context"]))
    spans = list(expected_spans(pairs, documents, settings["min_span"], settings["max_sources"]))
    assert tables["spans"].to_pylist() == spans
    assert result.corpus["tokens"] == sum(len(document.tokens) for document in documents)
    assert result.corpus["documents"] == len(documents)
    for span in result.longest["generations"]:
        source = span.sources[0]
        tokens = next(d.tokens for d in documents if (d.file, d.name) == (source.file, source.document))
        start, stop = source.token_offset, source.token_offset + span.length
        expected = tokens[max(start - 15, 0) : start], tokens[start:stop], tokens[stop:][:15]
        assert brute_force.excerpt_tokens(result.excerpts[span.start], eos) == expected


def test_a_long_copy_is_found_whole_across_many_splits(spark, write):
    words = [f"w{number}" for number in range(40_000)]
    corpus = write("train.txt", "".join(word + " \n"[number % 7 == 6] for number, word in enumerate(words)))
    result = audit_novelty(spark, corpus, [" ".join(["new", *words[100:39_000], "new"])], split_bytes=5000)
    (span,) = result.to_arrow()["spans"].to_pylist()
    assert (span["start"], span["length"], span["count"]) == (1, 38_900, 1)
    assert (span["sources"][0]["line"], span["sources"][0]["token_offset"]) == (15, 100)


def test_nothing_depends_on_partitioning(spark):
    rng = random.Random(0)
    shared = [f"s{number}" for number in range(130)]
    texts = [" ".join(rng.choices("abcdef", k=120) + shared * (row % 3 == 0)) for row in range(30)]
    rows = [(f"id{row % 20}", text) for row, text in enumerate(texts)]  # some ids repeat
    generations = [" ".join(rng.choices("abcdef", k=40) + shared[row:]) for row in range(0, 50, 10)]
    results = []
    for partitions in (1, 7, 40):
        corpus = spark.createDataFrame(rng.sample(rows, len(rows)), "id string, text string").repartition(partitions)
        result = audit_novelty(spark, corpus, generations, min_span=5, max_sources=2, random_counts=True)
        results.append((result.summary, result.corpus, result.to_arrow(), result.excerpts))
    assert results[0] == results[1] == results[2]
    assert results[0][0]["generations"]["training"]["supercopies"]["training_counts"]["maximum"] == 10


def test_more_tasks_than_the_driver_collects(spark, write, monkeypatch):
    monkeypatch.setattr("ravenry.runtime.tasks.local_cores", lambda spark: None)  # plan as on a cluster
    monkeypatch.setattr("ravenry.runtime.shipping.local_cores", lambda spark: None)
    corpus = write("train.txt", "one two three four five six seven eight\n" * 40)
    result = audit_novelty(spark, corpus, ["five six seven eight one two three four"], split_bytes=45)
    assert [span["count"] for span in result.to_arrow()["spans"].to_pylist()] == [39]
