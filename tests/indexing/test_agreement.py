"""The join, the indexed scan and the direct scan agree, in Parquet and in Delta."""

import random
from collections import Counter

import pytest

import ravenry
from ravenry import audit_novelty, build_index, count_phrases, read_index
from ravenry.corpus.sequences import Sequences
from ravenry.search.questions import Limits
from ravenry.search.scan.search import ScanSearch
from tests import random_corpus
from tests.brute_force import excerpt_tokens, rows, scores_of, shown_copies, summary


def needs(request, format):
    return request.getfixturevalue("delta_spark" if format == "delta" else "spark")


def check_ngrams(spark, index, documents, k):
    expected = Counter(
        (n, " ".join(document.tokens[start : start + n]))
        for document in documents
        for n in range(1, k + 1)
        for start in range(len(document.tokens) - n + 1)
    )
    found = read_index(spark, index).ngrams.select("n", "ngram", "count").collect()
    assert sorted(map(tuple, found)) == sorted((*key, count) for key, count in expected.items())


@pytest.mark.parametrize(
    ("seed", "format", "place"),
    [
        *((seed, "parquet", "") for seed in (0, 2, 4)),
        *(pytest.param(seed, "parquet", "", marks=pytest.mark.lengthy) for seed in (1, 3)),
        (5, "delta", ""),
        pytest.param(6, "delta", "", marks=pytest.mark.lengthy),
        (7, "parquet", "viewfs://remote/files"),
    ],
)
def test_random_corpora(request, tmp_path, monkeypatch, seed, format, place):
    monkeypatch.setattr("ravenry.search.ngrams.counting._BUCKET_TOKENS", 20)
    spark, rng, index = needs(request, format), random.Random(seed), f"{place}{tmp_path}/an index [1]"
    eos, k = [None, "<eos>"][seed % 2], [1, 2, 3, 5, 32, 4, 3, 3][seed]
    documents = random_corpus.write_corpus(rng, tmp_path / "corpus", eos)
    reading = {"tokenizer": "whitespace", "eos": eos}
    storage = {"ngrams": k, "format": format, "lookup": False, "split_bytes": [7, 40, None][seed % 3]}
    build_index(spark, tmp_path / "corpus", index, **reading, **storage)
    check_ngrams(spark, index, documents, k)

    pairs = [random_corpus.passage(rng, documents) for _ in range(8)]
    prompts, generations = ([" ".join(pair[half]) for pair in pairs] for half in (0, 1))
    direct = audit_novelty(spark, tmp_path / "corpus", generations, prompts, min_span=3, **reading)
    scanned = audit_novelty(spark, index, generations, prompts, min_span=3)
    assert (scanned.to_arrow(), scanned.summary) == (direct.to_arrow(), direct.summary)
    rebuilt, written = (
        {at: excerpt_tokens(excerpt, eos) for at, excerpt in shown_copies(own)[1].items()} for own in (scanned, direct)
    )
    assert rebuilt == written
    assert scanned.corpus == direct.corpus | {"name": index}
    joined = audit_novelty(spark, index, generations, prompts, method="join")
    for source in ("training", "context", "both"):
        assert scores_of(joined, source) == [min(score, k + 1) for score in scores_of(direct, source)]

    phrases = [tokens[:size] for _, tokens in pairs for size in (1, 2, 4, 20) if tokens]
    corpus, settings = (index, {}) if seed % 3 else (tmp_path / "corpus", reading | {"split_bytes": 5})
    counted = count_phrases(spark, corpus, [" ".join(phrase) for phrase in phrases], samples=2, **settings).collect()
    for phrase, row in zip(phrases, counted, strict=True):
        sources = random_corpus.sources(phrase, documents)
        assert (row["count"], row.documents) == (len(sources), len({(s["file"], s["document"]) for s in sources}))
        assert [{key: sample[key] for key in sources[0]} for sample in row.samples] == sources[:2]
        words = [token for token in phrase if token != eos]
        assert all(sample.match.split() == words for sample in row.samples)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *((name, "parquet") for name in ("numbers", "quickstart", "wikitext2")),
        ("numbers", "delta"),
        *(pytest.param(name, "delta", marks=pytest.mark.lengthy) for name in ("quickstart", "wikitext2")),
    ],
)
def test_reference_cases(request, cli, reference, tmp_path, name, format):
    needs(request, format)
    case, index = reference / "novelty" / name, tmp_path / "index"
    flags = "--eos", "<eos>", "--ngrams", 4, "--format", format, "--split-bytes", 200_000
    cli("index", "--corpus", case / "train.txt", *flags, "--out", index).ok()
    inputs = "--index", index, "--generations", case / "generations.txt", "--prompts", case / "prompts.txt"
    cli("novelty", *inputs, "--raven-files", "--out", tmp_path / "scan").ok()
    gold = case / "expected" / ("eos.training_pointwise" if name == "numbers" else "generations.txt.training_pointwise")
    assert (tmp_path / "scan" / "generations.txt.training_pointwise").read_bytes() == gold.read_bytes()
    cli("novelty", *inputs, "--method", "join", "--max-n", 4, "--raven-files", "--out", tmp_path / "join").ok()
    capped = [[min(score, 5) for score in row["training"]] for row in rows(tmp_path / "scan", "passages")]
    assert [row["training"] for row in rows(tmp_path / "join", "passages")] == capped
    assert summary(tmp_path / "join")["results"]["generations"]["spans"] is None
    if name == "wikitext2":
        size = sum(file.stat().st_size for file in (index / "tables" / "tokens").rglob("*.parquet"))
        assert size < 0.6 * (case / "train.txt").stat().st_size


def test_random_counts_are_the_same_from_an_index(spark, write, tmp_path):
    rng = random.Random(0)
    repeated = " ".join(rng.choices("abcdef", k=400))
    corpus = [
        write("a.txt", f"{repeated}\n{' '.join(rng.choices('abcdef', k=900))}"),
        write("b.jsonl", f'"{repeated}"\n' * 2),
    ]
    build_index(spark, corpus, tmp_path / "index", split_bytes=500)
    direct, indexed = (audit_novelty(spark, c, ["a"], random_counts=True).corpus for c in (corpus, tmp_path / "index"))
    assert direct["random_counts"] == indexed["random_counts"] and set(direct["random_counts"]["all"]) == {1, 3}


@pytest.mark.parametrize("eos", [None, "<eos>"])
def test_random_ngrams_of_a_lookup_index_are_a_scans_and_take_no_pass(cli, tmp_path, monkeypatch, eos):
    random_corpus.write_corpus(random.Random(3), tmp_path / "corpus", eos)
    flags = ["--split-bytes", 60, *(["--eos", eos] if eos else [])]
    cli("index", "--corpus", tmp_path / "corpus", "--out", tmp_path / "index", *flags).ok()
    lookup = ravenry.open_index(tmp_path / "index")._search
    scan = ScanSearch(lookup.session, lookup.corpus, lookup.run)
    scan.count(Sequences.of_tokens([["any"]]), Limits(sources=0))
    expected = [scan.sample_ngrams(3, count, 7) for count in (5, 10_000)]
    monkeypatch.setattr(type(lookup.corpus), "feeds", None)
    assert [lookup.sample_ngrams(3, count, 7) for count in (5, 10_000)] == expected and len(expected[0]) == 5
