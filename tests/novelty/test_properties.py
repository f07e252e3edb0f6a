"""The audit agrees with brute force on random input, however the work is divided."""

import random

import pyarrow as pa
import pytest

from ravenry import audit_novelty
from tests import brute_force, random_corpus


def without_loops(generation, documents, least):
    spans = brute_force.spans(generation, documents, least)
    for start, length in spans:
        text = generation[start : start + length]
        if not any(0 < 2 * (start - at) < length and generation[at : at + size] == text for at, size in spans):
            yield start, length


def expected_spans(pairs, documents, least, limit):
    for row, (prompt, generation) in enumerate(pairs):
        for start, length in without_loops(generation, [document.tokens for document in documents], least):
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
def test_scores_spans_and_sources_equal_brute_force(spark, tmp_path, tasks_here, seed):
    if seed >= 4:
        tasks_here()
    rng = random.Random(seed)
    eos, context = rng.choice([None, "<eos>"]), rng.choice(["context", "context", "prompt", "previous_generation"])
    documents = random_corpus.write_corpus(rng, tmp_path / "corpus", eos)
    pairs = [random_corpus.passage(rng, documents) for _ in range(8)]
    settings = {
        "tokenizer": "whitespace",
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
    assert tables["spans"].to_pylist() == pa.Table.from_pylist(spans, tables["spans"].schema).to_pylist()
    assert result.corpus["tokens"] == sum(len(document.tokens) for document in documents)
    assert result.corpus["documents"] == len(documents)
    longest, excerpts = brute_force.shown_copies(result)
    for span in longest["generations"]:
        source = span.sources[0]
        tokens = next(d.tokens for d in documents if (d.file, d.name) == (source.file, source.document))
        start, stop = source.token_offset, source.token_offset + span.length
        expected = tokens[max(start - 15, 0) : start], tokens[start:stop], tokens[stop:][:15]
        assert brute_force.excerpt_tokens(excerpts[span.start], eos) == expected


def test_a_long_copy_is_found_whole_across_many_splits(spark, write):
    words = [f"w{number}" for number in range(40_000)]
    corpus = write("train.txt", "".join(word + " \n"[number % 7 == 6] for number, word in enumerate(words)))
    result = audit_novelty(spark, corpus, [" ".join(["new", *words[100:39_000], "new"])], split_bytes=5000)
    (span,) = result.to_arrow()["spans"].to_pylist()
    assert (span["start"], span["length"], span["count"]) == (1, 38_900, 1)
    assert (span["sources"][0]["line"], span["sources"][0]["token_offset"]) == (15, 100)


@pytest.mark.parametrize("words", [["ha"], ["and", "so", "on", "and"]])
def test_a_loop_is_one_span_and_a_short_summary(spark, write, words):
    corpus, loop = write("train.txt", " ".join(["start", *words * (12_000 // len(words)), "end"])), words * 30_000
    result = audit_novelty(spark, corpus, [" ".join(loop)])
    (span,) = result.to_arrow()["spans"].to_pylist()
    assert (span["start"], span["length"], span["count"]) == (0, 12_000, 1)
    figures = result.summary["generations"]["training"]
    assert figures["ngrams"]["n"][-1] == len(figures["by_position"]["mean"]) == 10_000
    assert figures["coverage"]["share"][-1] == 1 and figures["supercopies"]["longest_length"] == 12_000


def test_passages_on_disk_give_the_same_files(spark, tmp_path, monkeypatch):
    rng = random.Random(1)
    documents = random_corpus.write_corpus(rng, tmp_path / "corpus", None)
    shared = [f"s{number}" for number in range(130)]
    (tmp_path / "corpus" / "long.txt").write_text(" ".join(shared + shared[10:120]))
    pairs = [random_corpus.passage(rng, documents) for _ in range(30)] + [([], []), ([], shared), (["x"], shared[5:])]
    prompts, texts = ([" ".join(pair[half]) for pair in pairs] for half in (0, 1))

    def written(name, **settings):
        result = audit_novelty(spark, tmp_path / "corpus", {"a": texts, "b": texts[::-1]}, prompts, **settings)
        result.write(tmp_path / name, raven_files=True)
        files = {file.name: file.read_text() for file in (tmp_path / name).glob("*_pointwise*")}
        return result.summary, files, [brute_force.rows(tmp_path / name, table) for table in ("passages", "spans")]

    held = written("held", min_span=3)
    monkeypatch.setattr("ravenry.runtime.spill.LEAST_SPILLED_BYTES", 1)
    monkeypatch.setattr("ravenry.runtime.spill.ITEMS_PER_CHUNK", 3)
    monkeypatch.setattr("ravenry.corpus.sequences._CHUNK_CHARACTERS", 200)
    for module in ("corpus.sequences", "novelty.tables"):
        monkeypatch.setattr(f"ravenry.{module}.PIECE_TOKENS", 70)
    assert written("spilled", min_span=3, batch_tokens=1000) == held and len(held[1]) == 12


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
        results.append((result.summary, result.corpus, result.to_arrow(), brute_force.shown_copies(result)[1]))
    assert results[0] == results[1] == results[2]
    assert results[0][0]["generations"]["training"]["supercopies"]["training_counts"]["maximum"] == 10


@pytest.mark.lengthy
def test_more_tasks_than_the_driver_collects(spark, write, monkeypatch):
    monkeypatch.setattr("ravenry.runtime.tasks.local_cores", lambda spark: None)  # plan as on a cluster
    monkeypatch.setattr("ravenry.runtime.shipping.local_cores", lambda spark: None)
    corpus = write("train.txt", "one two three four five six seven eight\n" * 40)
    result = audit_novelty(spark, corpus, ["five six seven eight one two three four"], split_bytes=45)
    assert [span["count"] for span in result.to_arrow()["spans"].to_pylist()] == [39]
