"""One pass answers all three kinds of question as brute force does, however the work is divided."""

import random

import pytest

from ravenry import build_index
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.index.index_corpus import open_source
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.methods import open_search
from ravenry.search.questions import Limits, NamePair, Questions
from ravenry.search.scan.search import ScanSearch
from tests import brute_force, random_corpus


def ask(spark, corpus, questions, limits=None, **settings):
    session, options = Session(spark), CorpusOptions(tokenizer="whitespace", **settings)
    run = Run("test", options)
    return open_search(session, open_source(session, corpus, options, run), run).answer(questions, limits or Limits())


def mentions(name, others, tokens):
    """The start and stop of each mention that is not inside a mention of one of the others."""

    def places(names):
        return {(at, at + len(p)) for own in names for p in own for at in brute_force.offsets(list(p), tokens)}

    outer = places(others)
    return sorted((a, b) for a, b in places([name]) if not any(c <= a and b <= d for c, d in outer))


def together(pair, documents, window):
    count, sources = 0, []
    for document in documents:
        subjects = mentions(pair.subject, pair.objects, document.tokens)
        objects = [place for name in pair.objects for place in mentions(name, [pair.subject], document.tokens)]
        count += bool(subjects and objects)
        sources += [
            {"file": document.file, "document": document.name, "line": document.lines[start], "token_offset": start}
            | {"meta": {}}
            for start, stop in subjects
            if any(abs(stop - end) <= window for _, end in objects)
        ]
    return count, sources


def json_of(sources):
    return [source.as_json() for source in sources]


@pytest.mark.parametrize("seed", range(16))
def test_answers_equal_brute_force(spark, tmp_path, tasks_here, seed, monkeypatch):
    if seed % 4 != 1:
        tasks_here()
    rng = random.Random(seed)
    eos = rng.choice([None, "<eos>"])
    documents = random_corpus.write_corpus(rng, tmp_path / "corpus", eos)
    texts = [tuple(token for half in random_corpus.passage(rng, documents) for token in half) for _ in range(8)]
    names = sorted({text[at : at + rng.randint(1, 4)] for text in texts for at in range(len(text))})
    drawn = (rng.sample(names, rng.choice([2, 2, 3])) for _ in range(30))
    pairs = [NamePair((subject,), tuple((name,) for name in objects)) for subject, *objects in drawn]
    limits = Limits(rng.choice([1, 4]), rng.choice([1, 50]), rng.choice([1, 3, 20]), 150 if seed == 1 else 10_000)
    corpus, settings = tmp_path / "corpus", {"eos": eos, "split_bytes": [3, 16, 100, None][seed % 4]}
    if seed == 5:
        build_index(spark, corpus, corpus := tmp_path / "index", tokenizer="whitespace", lookup=False, **settings)
    if seed >= 12:
        build_index(spark, corpus, corpus := tmp_path / "index", tokenizer="whitespace", shard_tokens=40, **settings)
        monkeypatch.delattr(ScanSearch, "_scan")
    answers = ask(spark, corpus, Questions(texts, names, pairs), limits, **settings)

    everything = [document.tokens for document in documents]
    for name in names:
        assert answers.counts[name] == len(random_corpus.sources(list(name), documents))
    for text in filter(None, texts):
        overlap, sources = answers.overlaps[text], random_corpus.sources(list(text), documents)
        assert (overlap.whole.count, json_of(overlap.whole.sources)) == (len(sources), sources[: limits.sources])
        assert overlap.longest == max(brute_force.training_scores(list(text), everything)) - 1
        spans = brute_force.spans(list(text), everything, min(limits.min_span, len(text)))
        assert [span[:2] for span in overlap.spans] == spans
        assert overlap.covered == len({at for start, length in spans for at in range(start, start + length)})
        for span in overlap.spans:
            sources = random_corpus.sources(list(text[span.start : span.start + span.length]), documents)
            assert (span.count, json_of(span.sources)) == (len(sources), sources[: limits.sources])
    for pair in pairs:
        count, sources = together(pair, documents, limits.window)
        found = answers.together[pair]
        assert (found.documents, found.windows) == (count, len(sources))
        assert json_of(found.sources) == sources[: limits.sources]


def test_a_remote_file_is_joined_across_its_splits(spark, write):
    corpus = write("train.txt", "Ada went\nto town\nand met Byron .\n" * 40)
    pair = NamePair((("Ada", "went", "to"),), ((("Byron",),),))
    found = ask(spark, f"viewfs://remote/files{corpus}", Questions(pairs=[pair]), Limits(window=4), split_bytes=100)
    documents, windows, sources = found.together[pair]
    assert (documents, windows, [source[2:4] for source in sources]) == (1, 40, [(1, 0), (4, 8), (7, 16)])


@pytest.mark.parametrize("lookup", [False, True])
def test_a_name_inside_the_other_is_no_mention(spark, tmp_path, lookup):
    texts = ["New York is big", "York is far from New York", "Yorkshire New York", "a b York"]
    corpus = spark.createDataFrame([(str(row), text) for row, text in enumerate(texts)], "id string, text string")
    if lookup:
        build_index(spark, corpus, corpus := tmp_path / "index", tokenizer="whitespace")
    city, state = (("New", "York"),), (("York",),)
    pairs = [NamePair(city, (state,)), NamePair(state, (city,)), NamePair((("b",), ("a", "b")), (state,))]
    found = ask(spark, corpus, Questions(pairs=pairs)).together
    assert [(found[pair][:2], found[pair].sources[0].document) for pair in pairs] == [((1, 1), name) for name in "113"]
