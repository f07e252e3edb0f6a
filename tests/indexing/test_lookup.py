"""The lookup index agrees with a scan and with brute force."""

import random
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravenry import audit_novelty, build_index, count_phrases, open_index, trace_texts
from ravenry.corpus.lookup.sorting import sort_suffixes
from ravenry.search.lookup import search
from tests import random_corpus
from tests.brute_force import index_summary, offsets, training_scores
from tests.trace.prose import edited, json_lines, words

PLACE = ("file", "document", "line", "token_offset", "meta")


@given(st.lists(st.tuples(st.lists(st.integers(0, 3), max_size=5), st.sampled_from([1, 2, 60, 400])), max_size=4))
def test_suffixes_are_sorted(repeated):
    ids = [id for unit, times in repeated for id in unit * times] + [0]
    suffixes, starts = sort_suffixes(np.array(ids, np.uint32), 4)
    assert suffixes.tolist() == sorted(range(len(ids)), key=lambda at: (ids[at : ids.index(0, at) + 1], at))
    assert np.diff(starts).tolist() == [ids.count(id) for id in range(4)]


def check_against_brute_force(index, documents, rng):
    for _ in range(25):
        tokens = list(chain(*random_corpus.passage(rng, documents)))
        lengths = [row["length"] + 1 for row in index.longest_matches(" ".join(tokens))]
        assert lengths == training_scores(tokens, [document.tokens for document in documents])
        if not (phrase := tokens[: rng.choice([1, 2, 3, 9, 40])]):
            continue
        sources, text = random_corpus.sources(phrase, documents), " ".join(phrase)
        holders = [document for document in documents if offsets(phrase, document.tokens)]
        assert [index.count(text)[key] for key in ("count", "documents")] == [len(sources), len(holders)]
        assert [{key: row[key] for key in PLACE} for row in index.find(text, 4, skip=1)] == sources[1:5]
        following = (own.tokens[at + len(phrase) :][:1] for own in documents for at in offsets(phrase, own.tokens))
        assert index.next_tokens(text, None) == Counter(chain(*following))
        both = [(own.file, own.name) for own in holders if offsets(tokens[-3:], own.tokens)]
        found = index.documents_with([text, " ".join(tokens[-3:])], 2)
        assert (found["count"], [(own["file"], own["document"]) for own in found["documents"]]) == (len(both), both[:2])


@pytest.mark.parametrize(("seed", "eos", "split_bytes"), [(0, None, 40), (1, "<eos>", 90), (2, None, None)])
def test_lookup_scan_and_brute_force_agree_over_shards_appends_and_versions(spark, tmp_path, seed, eos, split_bytes):
    rng, out = random.Random(seed), tmp_path / "index"
    settings = {"tokenizer": "whitespace", "eos": eos, "split_bytes": split_bytes, "shard_tokens": 40}
    later, earlier = (random_corpus.write_corpus(rng, tmp_path / name, eos) for name in ("a", "b"))
    build_index(spark, tmp_path / "b", out, lookup=True, **settings)
    assert index_summary(build_index(spark, tmp_path / "a", out, append=True, **settings))["lookup_shards"] > 2
    check_against_brute_force(open_index(out, as_of=0), earlier, rng)
    check_against_brute_force(open_index(out), later + earlier, rng)
    prompts, generations = zip(
        *(map(" ".join, random_corpus.passage(rng, later + earlier)) for _ in range(12)), strict=True
    )
    looked_up, scanned = (
        audit_novelty(spark, out, list(generations), list(prompts), min_span=3, method=method)
        for method in ("auto", "scan")
    )
    assert [own.record["inputs"]["corpus"]["method"] for own in (looked_up, scanned)] == ["lookup", "scan"]
    assert (looked_up.to_arrow(), looked_up.summary) == (scanned.to_arrow(), scanned.summary)
    phrases = [text for text in generations if text]
    from_text = count_phrases(
        spark, [tmp_path / "a", tmp_path / "b"], phrases, tokenizer="whitespace", eos=eos
    ).collect()
    assert count_phrases(spark, out, phrases).collect() == from_text


@pytest.fixture
def stored(write):
    """Long files and records, as they are on disk, by file name and document."""
    rng, gaps = random.Random(3), [" "] * 12 + ["\n", "\r\n", ",\n\n", " \u2014 ", "\u00e9 ", "\u2019s "]

    def document(size):
        return "\u201c" + "".join(word + rng.choice(gaps) for word in words(rng, size)) + "\u201d"

    texts = {("long.txt", "long.txt"): document(16_000) + "\n", ("short.txt", "short.txt"): document(100) + "\n"}
    for (name, _), text in texts.items():
        write(f"corpus/{name}", text)
    records = ["", document(200), document(9000), "!", document(200) + "\n"]
    records.append(records[1])
    write("corpus/rows.jsonl", json_lines({"text": text} for text in records))
    return texts | {("rows.jsonl", str(row)): text for row, text in enumerate(records)}


@pytest.mark.parametrize("settings", [{}, {"split_bytes": 1500, "shard_tokens": 3000}])
def test_traces_and_documents_are_as_written(spark, tmp_path, stored, settings, monkeypatch):
    rng, corpus, out = random.Random(4), tmp_path / "corpus", tmp_path / "index"
    build_index(spark, corpus, out, **settings)
    index, texts = open_index(out), [stored["long.txt", "long.txt"][-9000:], stored["short.txt", "short.txt"]]
    for (file, name), text in stored.items():
        assert index.document(name, corpus / file) == text
        for _ in range(len(own := text.split()) // 1000 + (len(own) > 50)):
            start = rng.randrange(len(own) - 50)
            texts.append(" ".join(edited(rng, own[start : start + 300], 0.25)))
    expected = trace_texts(spark, corpus, texts).to_arrow()
    assert len(expected["alignments"]) >= len(texts)
    assert trace_texts(spark, out, texts).to_arrow() == expected
    first = [row | {"model": "text", "meta": {}} for row in expected["alignments"].to_pylist() if row["passage"] == 0]
    assert index.trace(texts[0]) == first
    for row in index.find(" ".join(texts[1].split()[5:6]), 50):
        assert index.document(row)[row["start"] : row["end"]] == row["match"]
    monkeypatch.setattr(search, "_MOST_READ", 0)
    assert trace_texts(spark, out, texts).to_arrow() == expected


def test_more_words_than_two_bytes_hold(spark, write, tmp_path):
    many = [f"w{number}" for number in range(70_000)]
    build_index(spark, write("a.txt", " ".join(many + many[-3:])), tmp_path / "index", lookup=True)
    index = open_index(tmp_path / "index")
    assert [index.count(phrase)["count"] for phrase in ("w69998 w69999", "w9999 w10000", "w0 w65537")] == [2, 1, 0]
    assert index.longest_matches(" ".join(many[100:300]))[-1]["length"] == 200


def test_a_table_is_in_the_order_of_its_ids(spark, tmp_path):
    frame = spark.createDataFrame([(id, f"to be {id}") for id in "dbeac"], "id string, text string")
    build_index(spark, frame, tmp_path / "index", lookup=True)
    build_index(spark, frame.union(spark.createDataFrame([("aa", "to be")])), tmp_path / "index", append=True)
    index = open_index(tmp_path / "index")
    assert [row["document"] for row in index.find("to be", 3)] == ["a", "aa", "b"]
    assert (index.count("to be")["documents"], index.document("e")) == (6, "to be e")


def test_a_loop_in_both_falls_back_to_the_scan(spark, write, tmp_path, monkeypatch):
    build_index(spark, write("a.txt", "la " * 300), tmp_path / "index", lookup=True)
    results = [audit_novelty(spark, tmp_path / "index", ["la " * 500])]
    monkeypatch.setattr(search, "_PATIENCE", 1000)
    results.append(audit_novelty(spark, tmp_path / "index", ["la " * 500]))
    assert [own.record["inputs"]["corpus"]["method"] for own in results] == ["lookup", "scan"]
    assert results[0].to_arrow() == results[1].to_arrow()
