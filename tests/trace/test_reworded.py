"""Reworded passages and renamed code, which are told apart from copies."""

import re

import pytest

from ravenry import build_index, open_index, open_result, trace_texts
from tests.search.rewordings import BAKER, BAKER_REWORDED, FERRY, FERRY_REWORDED, filler

FUNCTION = '''def merge_spans(spans, gap=0):
    """Join the spans that lie within the gap of each other."""
    merged = []
    for first, last in sorted(spans):
        # an overlap counts too
        if merged and first - merged[-1].stop <= gap:
            earlier = merged.pop()
            first, last = earlier.start, max(earlier.stop, last)
        merged.append(range(first, last))
    return tuple(merged)
'''
RENAMED = """def coalesce(all_ranges, max_distance=0):
    out_list = []
    for (lower_end, upper_end) in sorted(all_ranges):
        if out_list and lower_end - out_list[-1].stop <= max_distance:
            top_item = out_list.pop()
            lower_end, upper_end = top_item.start, max(top_item.stop, upper_end)
        out_list.append(range(lower_end, upper_end))
    return tuple(out_list)"""
OTHER_FUNCTION = """def widest(all_ranges, least=0):
    out_list = [one for one in sorted(all_ranges) if one.stop - one.start > least]
    while out_list and out_list[0].stop < max(one.stop for one in out_list):
        out_list.pop(0)
    out_list.append(range(least))
    return tuple(out_list)"""
TEXTS = [
    f"Here is a puzzle that I thought of while waiting for the train this morning, which I hope that you will like.\n\n"
    f"{BAKER_REWORDED}\n\n{FERRY}",
    f"Try this:\n\n```python\n{RENAMED}\n```\n",
    OTHER_FUNCTION,
    FERRY_REWORDED,
]
PROMPTS = ["", "", "", f"Reword this: {FERRY}"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    sentences = [filler(seed, 12) for seed in range(300)]
    (folder / "book.txt").write_text("\n".join([*sentences[:150], BAKER, *sentences[150:], FERRY]))
    (folder / "spans.py").write_text(f"import sys\n\n\n{FUNCTION}\n\nprint(sys.argv)\n")
    return folder


@pytest.fixture(scope="module")
def traced(spark, corpus):
    return trace_texts(spark, corpus, TEXTS, PROMPTS)


def test_they_are_tied_to_their_sources_and_never_counted_as_copied(traced, corpus):
    tables = {name: table.to_pylist() for name, table in traced.to_arrow().items()}
    copy, prose, code, prompted = tables["alignments"]
    assert [(row["passage"], row["kind"], row["document"], row["from_prompt"]) for row in tables["alignments"]] == [
        *((0, "exact", "book.txt", False), (0, "reworded", "book.txt", False)),
        *((1, "reworded", "spans.py", False), (3, "reworded", "book.txt", True)),
    ]
    assert (prose["text"], prose["line"], code["text"]) == (BAKER_REWORDED[:-1], 151, RENAMED[:-1])
    for row in (prose, code, prompted):
        assert (corpus / row["document"]).read_text()[row["source_start"] : row["source_end"]] == row["source_text"]
    shared = " ".join(prose["source_text"][own["start"] : own["end"]] for own in prose["source_shared"]).split()
    assert {"Orwick", "four", "60", "rings"} <= set(shared) and "sells" not in shared
    counts = [len(re.findall(r"[^\W_]+", text)) for text in (BAKER_REWORDED, RENAMED)]
    assert [row["reworded_words"] for row in tables["texts"]] == [*counts, 0, 0]
    (figures,) = traced.summary.values()
    assert (figures["copied_words"], figures["copying_texts"], figures["documents"]) == (copy["words"], 1, 1)
    assert (figures["reworded_words"], figures["rewording_texts"], figures["reworded_documents"]) == (sum(counts), 2, 2)
    assert "A reworded passage" in traced.html() and '<mark class="s2">Orwick</mark>' in traced.html()


def test_splits_batches_and_an_index_change_nothing(spark, traced, corpus, tmp_path):
    assert trace_texts(spark, corpus, TEXTS, PROMPTS, split_bytes=700, batch_tokens=150).to_arrow() == traced.to_arrow()
    build_index(spark, corpus, tmp_path / "index", split_bytes=700, shard_tokens=1830)
    assert trace_texts(spark, tmp_path / "index", TEXTS, PROMPTS).to_arrow() == traced.to_arrow()
    index = open_index(tmp_path / "index")
    assert [(row["kind"], row["line"]) for row in index.trace(BAKER_REWORDED)] == [("reworded", 151)]
    assert index.trace(BAKER_REWORDED, reworded=False) == []


def test_the_terminal_shows_both_sides_and_a_reviewer_can_strike_one_out(cli, corpus, write, tmp_path):
    command = "trace", "--corpus", corpus, BAKER_REWORDED, "--out", tmp_path / "out"
    printed = " ".join(cli(*command).ok().out.split())
    assert "an [Orwick baker]" in printed
    assert "Source: " in printed and "not counted as copied" in printed and "Not sought: translations" in printed
    (pair,) = open_result(tmp_path / "out").to_pandas("pairs").pair
    assert "No near copy" in cli(*command, "--verdicts", write("v.csv", f"pair,verdict\n{pair},no\n")).ok().out
    assert "Not sought: reworded and translated copies" in cli(*command, "--no-reworded").ok().out
