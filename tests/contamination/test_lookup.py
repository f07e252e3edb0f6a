"""From a lookup index, every rule finds what a scan of the same index finds."""

import random

import pytest

from benchmarks.leaks import KINDS
from ravenry import ContaminationConfig, build_index, find_contamination, run_contamination
from ravenry.runtime.session import Session
from ravenry.search.lookup import search
from tests.contamination.material import BAKER, FERRY, PROSE, lines, page
from tests.contamination.test_graded import invented
from tests.search.rewordings import BAKER_REWORDED, FERRY_REWORDED


@pytest.fixture(scope="module")
def leaked(spark, tmp_path_factory):
    """An index whose long file lies in several shards, and the items that were leaked into it."""
    rng, folder = random.Random(1), tmp_path_factory.mktemp("leaked")
    items = [{"question": invented(rng), "answer": f"{invented(rng)}\n#### 5"} for _ in range(3 * len(KINDS))]
    leaks = [page(rewrite(item, rng)) for rewrite, item in zip([*KINDS.values()] * 2, items, strict=False)]
    items.append({"question": "What is 2 + 2?", "answer": "4"})
    leaks += [page(BAKER_REWORDED), page(FERRY_REWORDED)]
    (corpus := folder / "corpus").mkdir()
    (corpus / "long.txt").write_text(f"\n{PROSE * 40}\n".join([*leaks[::2], "What is\n2 + 2?"]))
    (corpus / "one.txt").write_text(leaks[0])
    (corpus / "two.txt").write_text(leaks[0] + leaks[1])
    (corpus / "rows.jsonl").write_text(lines({"text": text} for text in leaks[1::2]))
    build_index(spark, corpus, folder / "index", tokenizer="prose", lookup=True, split_bytes=700, shard_tokens=2000)
    return folder / "index", items


def found(spark, index, items, rule):
    tables = find_contamination(spark, index, items, rule=rule).to_arrow()
    return tables["items"].to_pylist(), sorted(tuple(row.values()) for row in tables["documents"].to_pylist())


@pytest.mark.parametrize("rule", ["graded", "gpt3", "llama2"])
def test_lookup_and_scan_agree(spark, leaked, rule, monkeypatch, list_on_executors):
    looked_up = found(spark, *leaked, rule)
    assert len(looked_up[1]) > len(KINDS)
    with monkeypatch.context() as patch:
        patch.setattr(search, "_MOST_READ", 0)
        assert found(spark, *leaked, rule) == looked_up
    if rule == "graded":
        list_on_executors()
        assert found(spark, *leaked, rule) == looked_up


def test_they_agree_on_rewordings(spark, leaked, monkeypatch, list_on_executors):
    looked_up = found(spark, leaked[0], [BAKER, FERRY], "graded")
    assert [row["verdict"] for row in looked_up[0]] == ["reworded"] * 2
    monkeypatch.setattr(search, "_MOST_READ", 0)
    list_on_executors()
    assert found(spark, leaked[0], [BAKER, FERRY], "graded") == looked_up


def test_it_needs_no_spark(leaked, write, tmp_path, monkeypatch):
    index, items = leaked
    monkeypatch.setattr(Session, "provided", False)
    for name in ("get", "start"):
        monkeypatch.delattr(Session, name)
    config = ContaminationConfig(index=index, benchmark=[write("b.jsonl", lines(items))], out=tmp_path / "out")
    assert run_contamination(config).summary["b"]["contaminated"] > len(KINDS)
