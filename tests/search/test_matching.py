"""Small inputs that broke similar tools."""

import json

import pytest

from ravenry import audit_novelty


def jsonl(*texts):
    return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)


def training(result):
    return result.to_arrow()["passages"]["training"].to_pylist()


def test_no_ngram_crosses_documents(spark, write):
    assert training(audit_novelty(spark, write("c.jsonl", jsonl("a b", "c d")), ["b c"])) == [[2, 2]]
    assert training(audit_novelty(spark, [write("1.txt", "a b"), write("2.txt", "c d")], ["b c"])) == [[2, 2]]
    assert training(audit_novelty(spark, write("c.txt", "a b\nc d"), ["b c"], line_documents=True)) == [[2, 2]]
    assert training(audit_novelty(spark, write("c.txt", "a b\nc d"), ["b c"])) == [[2, 3]]


def test_offsets_slice_the_source_after_cyrillic_and_emoji(spark, write):
    text = "Привет 🙂👍 мир\u00a0и\nещё one two three"
    result = audit_novelty(spark, write("c.txt", text), ["one two three"], min_span=3, tokenizer="whitespace")
    (span,) = result.to_arrow()["spans"].to_pylist()
    (source,) = span["sources"]
    assert " ".join(text.split()[source["token_offset"] :][: span["length"]]) == span["text"]
    assert span["text"] in text.split("\n")[source["line"] - 1]


def test_70000_distinct_words_give_no_false_match(spark, write):
    corpus = write("c.txt", " ".join(f"w{number}" for number in range(70_000)))
    (scores,) = training(audit_novelty(spark, corpus, [" ".join(f"w{number}" for number in range(139_999, -1, -1))]))
    assert scores == [1] * 70_000 + [2] * 70_000


def test_a_sentence_repeated_a_million_times(spark, write):
    sentence = "all work and no play makes Jack a dull boy"
    result = audit_novelty(spark, write("c.txt", f"{sentence}\n" * 1_000_000), [f"so {sentence} indeed"])
    (span,) = result.to_arrow()["spans"].to_pylist()
    assert span["count"] == 1_000_000 and [source["line"] for source in span["sources"]] == [1, 2, 3, 4, 5]


def test_one_token_and_more_partitions_than_documents(spark):
    corpus = spark.createDataFrame([("a",)], "text string").repartition(9)
    assert training(audit_novelty(spark, corpus, ["a a"])) == [[2, 2]]


@pytest.mark.parametrize(
    ("corpus", "generation", "warning"),
    [
        ("well @-@ known ,", "well-known,", "the corpus has punctuation as separate tokens"),
        ("well-known,", "well @-@ known ,", "generations has punctuation as separate tokens"),
        ("caf\u00e9", "cafe\u0301", "composed form"),
        ("a cat sat", "a Ġcat Ġsat", "generations is in subword tokens"),
        ("the cat sat " * 100, "The Cat sat", "the corpus is in lower case"),
        ("well @-@ known , Mr. X . Yes , so . Fine ,", "known , so .", None),
    ],
)
def test_unlike_tokenization_gets_a_warning(spark, write, corpus, generation, warning):
    warnings = audit_novelty(spark, write("c.txt", corpus), [generation], tokenizer="whitespace").warnings
    assert [warning in text for text in warnings] == [True] * bool(warning)
    by_default = audit_novelty(spark, write("c.txt", corpus), [generation]).warnings
    assert len(by_default) == ("Ġ" in generation)
