"""The audit as a function on DataFrames."""

import pytest

import ravenry
from tests.brute_force import summary


def test_dataframes_in_and_out(spark, tmp_path):
    corpus = spark.createDataFrame([(7, "a b c d"), (8, "x y")], "doc_id long, content string")
    generations = spark.createDataFrame(
        [("big", 1, "", "x y"), ("big", 0, "a", "b c d"), ("small", 0, "a", "y")],
        "model string, passage long, prompt string, text string",
    )
    result = ravenry.audit_novelty(spark, corpus, generations, min_span=2)
    scores = [(row.model, row.passage, row.training) for row in result.passages.collect()]
    assert sorted(scores) == [("big", 0, [2, 3, 4, 5]), ("big", 1, [2, 3]), ("small", 0, [2, 2])]
    spans = [(row.text, row.sources[0].document, row.sources[0].token_offset) for row in result.spans.collect()]
    assert sorted(spans) == [("b c d", "7", 1), ("x y", "8", 0)]
    result.write(tmp_path)
    assert summary(tmp_path)["results"] == result.summary
    assert result._repr_html_().startswith("<iframe sandbox")


def test_no_spans_is_an_empty_dataframe(spark):
    assert ravenry.audit_novelty(spark, spark.createDataFrame([("a",)], "text string"), ["b"]).spans.count() == 0


@pytest.mark.parametrize(
    ("corpus", "settings", "cause"),
    [
        ("select 1 as id, cast(null as string) as text", {}, "document 1: the text is null"),
        ("select 1 as id, cast(x'61ff' as string) as text", {}, "document 1: invalid UTF-8"),
        ("select 'a' as text where false", {}, "is empty"),
        ("select 'web' as source, 'a' as url", {}, "The columns are: source, url"),
        ("select 1 as text", {}, "holds int, not text"),
        ("select 'a' as text", {"max_m": 1}, "Unknown setting 'max_m'"),
    ],
)
def test_mistakes_raise_input_errors(spark, corpus, settings, cause):
    with pytest.raises(ravenry.InputError, match=cause):
        ravenry.audit_novelty(spark, spark.sql(corpus), ["a"], **settings)


def test_every_public_name_exists():
    assert all(getattr(ravenry, name) for name in ravenry.__all__)
