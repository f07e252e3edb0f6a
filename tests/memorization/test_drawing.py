"""The sample is the same however the corpus is stored or divided, and it is uniform."""

import gzip
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry.contract.subjects import open_subjects
from ravenry.corpus import model_ids
from ravenry.corpus.model_ids import IdBlock, id_blocks
from ravenry.corpus.places import Extents
from ravenry.corpus.subwords import subwords_of
from ravenry.corpus.tokens import Part
from ravenry.indexing.documents import open_indexed, open_text
from ravenry.io.blocks import Record, block_of
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.method import drawing
from ravenry.memorization.pipeline.sampling import draw_samples
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.memorization.conftest import WORDS, prose
from tests.models.tiny import reference


@pytest.fixture(scope="module")
def tokenizer(world):
    return open_subjects(MemorizationOptions(model=world.base)).tokenizer


@pytest.fixture(scope="module")
def drawn(world, spark, tokenizer):
    def drawn(source, opening=open_text, **settings):
        options = MemorizationOptions(model=world.base, prefix_tokens=6, suffix_tokens=6, samples=100, **settings)
        documents = opening(Session(spark), source, tokenizer, options, run := Run("memorization", options))
        samples = draw_samples(Session(spark), documents, None, tokenizer, options, run).samples
        return [sample._replace(file=None, group=sample.group if options.by else None) for sample in samples]

    return drawn


def test_splits_and_indexes_give_the_same_sample(world, drawn, cli, write, tmp_path):
    corpus = write("moved/corpus.jsonl", world.corpus.read_bytes())
    expected = drawn([str(world.corpus)])
    assert drawn([str(corpus)], split_bytes=700) == expected != drawn([str(corpus)], seed=1)
    cli("index", "--corpus", corpus, "--tokenizer", "word", "--no-lookup", "--out", tmp_path / "tokens").ok()
    cli("index", "--corpus", corpus, "--lookup", "--out", tmp_path / "lookup").ok()
    assert drawn(str(tmp_path / "tokens"), open_indexed) == expected
    corpus.write_text('{"text": "another"}\n')
    with pytest.raises(InputError, match=r"keeps no text.+has changed since it was indexed\. Give the documents"):
        drawn(str(tmp_path / "tokens"), open_indexed)
    assert drawn(str(tmp_path / "lookup"), open_indexed) == expected


def test_a_long_file_is_one_document_however_it_is_saved(world, drawn, cli, write, tmp_path):
    text = prose(random.Random(1), 400) * 3
    ids = reference(world.base)[0].encode(text)
    counts = Counter(tuple(ids[at : at + 12]) for at in range(len(ids) - 11))
    expected = drawn([str(write("a/book.txt", text))])
    assert all(own.ids == ids[own.token_offset :][:12] and own.count == counts[tuple(own.ids)] for own in expected)
    assert drawn([str(write("b/book.txt", "\ufeff" + text.replace("\n", "\r\n")))], split_bytes=500) == expected
    ended = write("d/book.txt", text + "\n")
    cli("index", "--corpus", ended, "--lookup", "--split-bytes", 500, "--out", tmp_path / "index").ok()
    assert drawn(str(tmp_path / "index"), open_indexed) == drawn([str(ended)])
    zipped = drawn([str(write("c/book.txt.gz", gzip.compress(text.encode())))])
    assert [own.ids for own in zipped[50:]] == [own.ids for own in expected[50:]]


def test_a_token_file_and_a_table_give_the_same_windows_by_count(world, drawn, spark, write):
    def by_count(samples):
        return [(own.ids, own.count) for own in samples if own.sample == "by_count"]

    expected = by_count(drawn([str(world.corpus)]))
    ids = [id for record in world.records for id in (*reference(world.base)[0].encode(record["text"]), 0)]
    stored = write("train.bin", np.array(ids, np.uint16).tobytes())
    assert by_count(drawn([str(stored)], token_width=2, split_bytes=2000)) == expected
    rows = [(number, record["text"], record["meta"]["source"]) for number, record in enumerate(world.records)]
    from_table = drawn(spark.createDataFrame(rows, "id long, text string, source string").repartition(3), by="source")
    assert by_count(from_table) == expected
    assert all(own.group == rows[int(own.document)][2] for own in from_table)


@settings(max_examples=60)
@given(lines=st.lists(st.text("ab é川'.,\t", max_size=12), max_size=12), stretch=st.integers(1, 20))
def test_stretches_of_a_long_text_have_its_ids(tokenizer, lines, stretch):
    pieces = [f"{line}\n" for line in lines]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model_ids, "_STRETCH_CHARACTERS", stretch)
        blocks = list(id_blocks([(Part("file"), piece.encode()) for piece in pieces], tokenizer.definition, 3))
    (ids,) = subwords_of(tokenizer.definition).encode(["".join(pieces)])
    windows = [
        (block.offset + at, block.ids[at : at + 4].tolist()) for block in blocks for at in range(len(block.ids) - 3)
    ]
    assert windows == [(at, ids[at : at + 4]) for at in range(len(ids) - 3)]


@settings(max_examples=100)
@given(texts=st.lists(st.lists(st.sampled_from([*WORDS, " ", " ", "\n", "\r\n", ",", "<s>"])).map("".join), min_size=1))
def test_the_cache_of_words_gives_each_whole_text_its_own_ids(tokenizer, texts):
    ids, stops = model_ids._id_cache(tokenizer.definition).ids(pa.array(texts))
    assert [own.tolist() for own in np.split(ids, stops)[:-1]] == subwords_of(tokenizer.definition).encode(texts)


def blocks_of(documents, per_block):
    for first in range(0, len(documents), per_block):
        own = documents[first : first + per_block]
        records = block_of([Record("", None, first + row, None) for row in range(len(own))])
        ids = np.array([id for document in own for id in document], np.int32)
        yield IdBlock(Part("file"), ids, np.cumsum(list(map(len, own))), records)


@settings(max_examples=80)
@given(
    documents=st.lists(st.lists(st.integers(0, 2), max_size=12), min_size=2, max_size=12),
    size=st.integers(1, 4),
    candidates=st.integers(1, 12),
)
def test_tasks_agree_with_one_pass_and_with_brute_force(documents, size, candidates):
    draw = drawing.Draw(size, 5, candidates, 0, None, Extents({}))
    whole = drawing.survey(draw, blocks_of(documents, len(documents)))
    single = list(blocks_of(documents, 1))
    merged = drawing.merge_surveys(draw, [drawing.survey(draw, single[1::2]), drawing.survey(draw, single[::2])])
    counts = Counter(tuple(ids[at : at + size]) for ids in documents for at in range(len(ids) - size + 1))
    assert merged.uniform == whole.uniform and len(whole.uniform) == min(5, counts.total())
    assert np.array_equal(merged.tally, whole.tally) and len(whole.tally.hashes) == min(candidates, len(counts))
    if counts:
        copies = drawing.find_copies(draw, whole.tally.hashes, single).values()
        assert all(count == counts[tuple(window.tokens)] for count, window in copies)
        assert [count for count, _ in sorted(copies, key=lambda own: own[1].content_hash)] == list(whole.tally.counts)


def test_every_window_is_as_likely_to_be_drawn():
    documents = [list(range(12))] * 3 + [list(range(50, 82)), [7] * 12, [1, 2]]
    draws = Counter()
    for seed in range(1400):
        found = drawing.survey(drawing.Draw(3, 5, 0, seed, None, Extents({})), blocks_of(documents, 2))
        draws.update((window.origin.row, window.offset) for _, window in found.uniform)
    assert len(draws) == 70 and sum((times - 100) ** 2 / 100 for times in draws.values()) < 100  # chi-squared, 69 df


def test_rare_counts_get_their_share_of_the_sample():
    counts = np.array([1] * 90 + [5] * 8 + [300] * 2)
    chosen = drawing.stratified(drawing.Tally(np.arange(100, dtype=np.uint64), counts), 12)
    assert Counter(counts[chosen].tolist()) == {1: 5, 5: 5, 300: 2}
