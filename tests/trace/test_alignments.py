"""What is aligned with what."""

import gzip
import random
import re
import unicodedata
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry import trace_texts
from ravenry.report.pairs import fold_pairs
from tests.io.reader import remote
from tests.trace.prose import best_local_alignment, edited, json_lines, prose, words, words_in_common


def alignments(result):
    return result.to_arrow()["alignments"].to_pylist()


def word_bounds(text, start, end):
    return len(text[:start].split()), len(text[:end].split())


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_aligner_agrees(spark, seed):
    rng = random.Random(seed)
    documents, texts = [words(rng, 150) for _ in range(4)], []
    for _ in range(16):
        start, size = rng.randrange(40), rng.choice([12, 50, 100])
        copy = edited(rng, rng.choice(documents)[start : start + size], rng.choice([0, 0.05, 0.15]))
        texts.append(words(rng, rng.randrange(20)) + copy + words(rng, rng.randrange(20)))
    expected = {}
    for passage, text in enumerate(texts):
        for number, document in enumerate(documents):
            start, stop, source_start, source_stop = bounds = best_local_alignment(text, document)
            if words_in_common(text[start:stop], document[source_start:source_stop]) >= 20:
                expected[passage, " ".join(document)] = bounds, number
    found = alignments(trace_texts(spark, list(map(" ".join, documents)), list(map(" ".join, texts))))
    assert len(found) == len(expected) > 5
    for row in found:
        (source,) = [document for passage, document in expected if passage == row["passage"]]
        bounds, _ = expected[row["passage"], source]
        text = " ".join(texts[row["passage"]])
        assert (text[row["start"] : row["end"]], source[row["source_start"] : row["source_end"]]) == (
            row["text"],
            row["source_text"],
        )
        ours = (
            *word_bounds(text, row["start"], row["end"]),
            *word_bounds(source, row["source_start"], row["source_end"]),
        )
        assert ours == pytest.approx(bounds, abs=4)  # a word or two beyond an edit at either end may be chance
        one, other = row["text"].split(), row["source_text"].split()
        assert row["words"] == words_in_common(one, other)
        assert row["identity"] == row["words"] / max(len(one), len(other))


@pytest.mark.parametrize("seed", range(3))
def test_splits_change_nothing_and_offsets_slice_the_stored_text(spark, write, tmp_path, seed):
    rng, gaps = random.Random(seed), [" "] * 12 + ["\n", "\r\n", ",\n\n", " \u2014 ", "\u00e9 ", "\u2019s "]
    refrain, stored, all_words = words(rng, 30), {}, []

    def document(size):
        own = words(rng, size) + refrain + words(rng, size)
        all_words.append(own)
        return "".join(word + rng.choice(gaps) for word in own)

    for name in ("a.txt", "b.txt.gz", "c.txt"):
        stored[name, name] = text = document(700)
        data = ("\ufeff" * (name == "c.txt") + text).encode()
        write(f"corpus/{name}", gzip.compress(data) if name.endswith(".gz") else data)
    for name in ("d.jsonl", "e.parquet"):
        stored |= {(name, str(row)): document(120) for row in range(3)}
    write("corpus/d.jsonl", json_lines({"text": stored["d.jsonl", row]} for row in "012"))
    table = pa.table({"text": [stored["e.parquet", row] for row in "012"]})
    pq.write_table(table, tmp_path / "corpus/e.parquet", row_group_size=1)
    texts = [" ".join(all_words[0]), " ".join(refrain * 12)]
    for own in all_words * 2:
        start = rng.randrange(len(own) - 60)
        texts.append(" ".join(edited(rng, own[start : start + rng.choice([60, 400])], 0.08)))
    whole, *split = (
        trace_texts(spark, tmp_path / "corpus", texts, split_bytes=size).to_arrow() for size in (None, 3000, 333)
    )
    assert split == [whole, whole]
    assert whole["texts"]["longest"][0].as_py() > 1100 and whole["texts"]["documents"][1].as_py() > 1
    for row in whole["alignments"].to_pylist():
        source = stored[row["file"].rpartition("/")[2], row["document"]]
        assert source[row["source_start"] : row["source_end"]] == row["source_text"]
        if ".txt" in row["file"]:
            assert row["line"] == source.count("\n", 0, row["source_start"]) + 1


def test_offsets_in_a_file_that_hadoop_streams(spark, write):
    text = "".join(f"{prose(seed, 10)}\r\n" for seed in range(40))
    path = remote(write("windows.txt", "\ufeff" + text))
    (row,) = alignments(trace_texts(spark, path, [text[-300:]], split_bytes=100))
    assert row["source_start"] > 1000 and text[row["source_start"] : row["source_end"]] == row["source_text"]


def test_retyping_is_no_edit(spark):
    source = (
        "\u201cThe \ufb01rst caf\u00e9 on the quay isn\u2019t open,\u201d said Zo\u00eb\u2014who had "
        "wai\u00adted\nsince dawn, and whose _patience_ with the harbour o\ufb03ce was, by then, very nearly at an end"
    )
    retyped = (
        '> "The first caf\u00e9 on the quay ISN\'T open", said **Zo\u00eb** - who had waited since dawn and whose '
        "*patience* with the harbour office was by then very nearly at an end."
    )
    (row,) = alignments(trace_texts(spark, [source], [unicodedata.normalize("NFD", retyped)]))
    assert (row["words"], row["identity"], row["differences"], row["source_text"]) == (31, 1, [], source[1:])


def test_an_omission_and_an_aside_are_one_difference_each(spark):
    parts = [prose(seed, size) for seed, size in enumerate([25, 60, 25, 25, 20])]
    source, text = " ".join(parts[:4]), f"{parts[0]} ... {parts[2]} ({parts[4]}) {parts[3]}"
    (pair,) = fold_pairs(alignments(trace_texts(spark, [source], [text])))
    assert [piece[:2] for piece in pair.pieces if piece.differs] == [("", parts[1]), (parts[4], "")]
    assert ("".join(own.text for own in pair.pieces), "".join(own.source_text for own in pair.pieces)) == (text, source)


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (
            "清晨的港口慢慢醒来，玛拉把船数了两遍，才相信少了一条，于是她沿着海堤跑去叫醒她的叔叔和他的邻居们",
            "两",
            "三",
        ),
        (
            "Гавань просыпалась медленно под небом цвета олова. Мара дважды пересчитала лодки, прежде чем поверила, "
            "что одной не хватает, и побежала вдоль стены будить дядю",
            "дважды",
            "трижды",
        ),
    ],
    ids=["Chinese", "Russian"],
)
def test_other_scripts(spark, source, old, new):
    (pair,) = fold_pairs(alignments(trace_texts(spark, [f"1. {source}."], [source.replace(old, new).upper()])))
    assert pair.row["source_text"] == source
    assert [piece[:2] for piece in pair.pieces if piece.differs] == [(new.upper(), old)]


def test_what_repeats_the_prompt_is_marked_and_not_counted(spark):
    given, rest = prose(1, 40), prose(2, 30)
    generations = [given, f"{given} {rest}", rest, given]
    result = trace_texts(spark, [f"{given} {rest}"], generations, [f"Go on: {given}"] * 3 + [prose(3, 30)])
    assert [(row["from_prompt"], row["prompt_words"]) for row in alignments(result)] == [
        (True, 40), (False, 40), (False, 0), (False, 0)
    ]  # fmt: skip
    texts = result.to_pandas("texts")
    assert (list(texts.copied_words), list(texts.documents)) == ([0, 30, 30, 40], [0, 1, 1, 1])
    only_prompted = trace_texts(spark, [f"{given} {rest}"], generations[:2], [given] * 2).to_pandas("documents")
    assert only_prompted[["texts", "recovered_words", "words"]].values.tolist() == [[1, 30, 70]]


def test_duplicates_are_all_counted_and_a_few_are_listed(spark):
    common, rare = prose(1, 60), prose(2, 25)
    result = trace_texts(spark, [common] * 300 + [rare], [f"{common} {prose(3, 50)} {rare}"], max_sources=4)
    assert [row["words"] for row in alignments(result)] == [60] * 4 + [25]
    assert result.to_pandas("texts")[["documents", "listed_documents"]].values.tolist() == [[301, 5]]
    assert len(result.to_pandas("documents")) == 301 and "301 documents of the corpus" in result.html()


@pytest.mark.parametrize("seed", range(2))
def test_the_limit_on_sources_changes_no_total(spark, seed):
    rng = random.Random(seed)
    passages = [words(rng, 60) for _ in range(4)]

    def mixed(rate):
        return " ".join(word for own in rng.sample(passages, 2) for word in [*edited(rng, own, rate), *words(rng, 130)])

    documents = spark.createDataFrame([(mixed(0.1),) for _ in range(12)] * 2, "text string")
    texts = [*(mixed(0.05) for _ in range(6)), " ".join(passages[0][:30] * 20)]
    few, all = (trace_texts(spark, documents, texts, max_sources=most) for most in (1, 1000))
    assert len(alignments(few)) < len(alignments(all)) / 3
    assert few.to_arrow()["documents"] == all.to_arrow()["documents"]
    assert len(few.to_arrow()["documents"]) == 24
    for own in (few, all):
        own.summary["generations"].pop("texts_with_unlisted_documents")
    assert few.summary == all.summary
    assert few.to_arrow()["texts"].drop("listed_documents") == all.to_arrow()["texts"].drop("listed_documents")
    recovered = defaultdict(set)
    for row in alignments(all):
        changed = [range(own["source_start"], own["source_end"]) for own in row["differences"]]
        kept = (own.start() for own in re.finditer(r"\w+", row["source_text"]))
        recovered[row["document"]] |= {row["source_start"] + at for at in kept if not any(at in own for own in changed)}
    for row in few.to_arrow()["documents"].to_pylist():
        assert row["recovered_words"] == len(recovered[row["document"]])


def test_an_exact_quotation_is_exact_whatever_surrounds_it(spark):
    quotation, before, after = prose(1, 30), prose(2, 30), prose(3, 30)
    source = f"{before} of the one {quotation} two in a {after}"
    texts = [f"{lead} {quotation} {end}" for lead in ("so", "the other", "of the") for end in ("x in", "in a", "x y a")]
    found = alignments(trace_texts(spark, [source], texts))
    assert [(row["kind"], row["text"], row["source_text"]) for row in found] == [("exact", quotation, quotation)] * 9
    (row,) = alignments(trace_texts(spark, [source], [f"{quotation} x in a {after.split()[0]}"]))
    assert (row["kind"], row["words"]) == ("edited", 33)


def test_a_texts_own_words_are_not_copied_words(spark):
    first, second = prose(1, 25), prose(2, 24)
    aside = "and here I should like to add a remark of my own about the weather that we had all last week"
    sources = [f"{first} {second}", f"{second} while the tide ran out and left a gull {first}"]
    texts = [f"{first} {aside} {second}", f"{second} {aside} {first}"]
    result = trace_texts(spark, sources, texts)
    assert result.to_pandas("texts")[["words", "copied_words"]].values.tolist() == [[70, 49]] * 2
    assert result.to_pandas("documents").recovered_words.tolist() == [49, 49]


def test_a_character_of_chinese_is_half_a_word(spark):
    source = "清晨的港口慢慢醒来玛拉把船数了两遍才相信少了一条于是她沿着海堤跑去叫醒她的叔叔和他的邻居们"
    result = trace_texts(spark, [f"1. {source}"], [source[:39], source[:40]])
    assert [(row["passage"], row["words"]) for row in alignments(result)] == [(1, 40)]
    assert result.summary["generations"]["short_texts"] == 1


def test_a_loop_of_a_few_words_is_no_copy(spark):
    loops = ["<unk> + " * 60, "ha ho " * 200, "la " * 5000]
    assert alignments(trace_texts(spark, [f"{prose(1, 30)} {loop}" for loop in loops], loops)) == []


@pytest.mark.parametrize("split_bytes", [None, 700])
def test_a_copy_of_a_repeated_line_is_whole(spark, write, split_bytes):
    line, lead, end = prose(1, 12) + "\n", prose(2, 30), prose(3, 30)
    corpus = write("a.txt", f"{prose(4, 300)} {lead} {line * 150}{end} {prose(5, 300)}")
    texts = [line * 40, f"{lead} {line * 40}", f"{line * 40}{end}", f"{lead} {line * 150}{end}", line * 400]
    result = trace_texts(spark, corpus, texts, split_bytes=split_bytes)
    assert result.to_pandas("texts")[["longest", "identity", "share"]].values.tolist() == [
        [words, 1, 1] for words in (480, 510, 510, 1860, 1800)
    ]
    assert result.to_arrow() == trace_texts(spark, corpus, texts, split_bytes=2000).to_arrow()


def test_every_turn_of_a_loop_is_a_copy_and_the_report_shows_one(spark):
    turn = prose(1, 30)
    result = trace_texts(spark, [f"{prose(2, 50)} {turn} {prose(3, 50)}"], [" ".join([turn] * 200)])
    assert result.summary["generations"]["copied_words"] == 6000
    assert result.to_pandas("documents").recovered_words.tolist() == [30]
    assert "The text has it 200 times" in result.html() and len(result.html()) < 40_000


def test_a_copy_needs_the_least_words_within_one_document(spark):
    first, second = prose(1, 19), prose(2, 19)
    texts = [f"{first} {second}", "", "?!"]
    assert alignments(trace_texts(spark, [first, second], texts)) == []
    assert [row["text"] for row in alignments(trace_texts(spark, [first, second], texts, min_words=19))] == [
        first,
        second,
    ]
