"""Results in a notebook."""

import html

import pytest

import ravenry
from ravenry.contract.result import Output, Result
from ravenry.contract.tables import INTEGER, Table


def test_a_result_shows_its_report_and_converts_to_pandas(spark, write):
    result = ravenry.audit_novelty(spark, write("c.txt", "a <b> c"), {"one": ["a <b> c d"], "two": ["e"]}, min_span=2)
    assert repr(result) == "<NoveltyResult of one, two>"
    assert "<b>" not in result._repr_html_() and "a &lt;b&gt; c" in html.unescape(result._repr_html_())
    assert result.to_pandas()["spans.count"].to_dict() == {"one": 1, "two": 0}
    assert result.to_pandas("spans")["text"].tolist() == ["a c"]
    with pytest.raises(ravenry.InputError, match="passages, spans"):
        result.to_pandas("span")


def test_the_workflows_results_do_too(write, tmp_path):
    settings = {"source": write("text.txt", "a b c d e f g h\n" * 3), "count": 1, "prompt_length": 2}
    result = ravenry.run_prompts(ravenry.PromptsConfig(**settings, continuation_length=2, out=tmp_path / "out"))
    (prompt,) = result.to_pandas("prompts")["prompt"]
    assert prompt in result._repr_html_() and result.to_pandas().loc["human", "passages"] == 1
    output = Output(tables={Table("prompts", {"tokens": INTEGER}): [{"tokens": 2**53 + 1}, {"tokens": None}]})
    large = Result(result.session, result.record, output).to_pandas("prompts")["tokens"]
    assert large.dtype == "Int64" and large[0] == 2**53 + 1 and large.isna().tolist() == [False, True]
