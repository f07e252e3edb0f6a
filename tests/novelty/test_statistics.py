"""Figures from scores, which need no Spark."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.novelty.method.examples import novel_bigrams, supercopies
from ravenry.novelty.method.passages import Passages, Scored
from ravenry.novelty.method.scores import context_scores
from ravenry.novelty.method.statistics import figures
from tests import brute_force

tokens = st.lists(st.sampled_from("ab"), max_size=25)


def passages_of(pairs):
    return Passages.paired(
        Sequences.of_tokens([half for pair in pairs for half in pair]), [("m", "m", [None] * len(pairs))], Tokenizer()
    )


def measured(generations, scores, max_n=None, seed=0):
    passages = passages_of([([], generation) for generation in generations])
    scored = Scored(passages, passages.models[0].rows, np.array([score for row in scores for score in row], np.int32))
    return scored, figures(scored, max_n, 200, seed)


@given(
    st.lists(st.tuples(tokens, tokens), min_size=1, max_size=4),
    st.sampled_from(["context", "prompt", "previous_generation"]),
)
def test_context_scores(pairs, context):
    expected = [score for pair in pairs for score in brute_force.context_scores(*pair, context)]
    assert context_scores(passages_of(pairs), context).tolist() == expected


def test_the_originals_context_faults_are_not_kept():
    assert context_scores(passages_of([([], list("aaaa"))]), "context").tolist() == [1, 2, 3, 4]


@settings(max_examples=60)
@given(st.lists(tokens, min_size=1, max_size=4), tokens)
def test_figures_follow_their_definitions(generations, document):
    scores = [brute_force.training_scores(generation, [document]) for generation in generations]
    found = measured(generations, scores)[1]
    flat = [score for row in scores for score in row]
    for name, function in {"score": float, "inverse": lambda s: 1 / s, "log2": math.log2, "ln": math.log}.items():
        assert found["mean_scores"][name]["value"] == (pytest.approx(np.mean([*map(function, flat)])) if flat else None)
    for n, copied, total, novelty in zip(*map(found["ngrams"].get, ("n", "copied", "total", "novelty")), strict=True):
        ngrams = [row[start : start + n] for row in generations for start in range(len(row) - n + 1)]
        assert (copied, total) == (sum(bool(brute_force.offsets(ngram, document)) for ngram in ngrams), len(ngrams))
        assert novelty == (pytest.approx(1 - copied / total) if total else None)
    covered = {}
    for least in found["coverage"]["length"]:
        spans = [brute_force.spans(generation, [document], least) for generation in generations]
        covered[least] = sum(len({at for start, size in row for at in range(start, start + size)}) for row in spans)
    assert found["coverage"]["tokens"] == list(covered.values())
    if flat:
        assert found["creativity_index"]["value"] == pytest.approx(
            sum(1 - covered[n] / len(flat) for n in range(5, 13))
        )
        by_position = [np.mean([row[j] for row in scores if j < len(row)]) for j in range(max(map(len, scores)))]
        assert found["by_position"]["mean"] == pytest.approx(by_position)


def test_one_word_passages_give_a_null_rate_over_no_ngrams():
    ngrams = measured([["a"], ["b"]], [[2], [1]])[1]["ngrams"]
    assert (ngrams["n"][4], ngrams["total"][4], ngrams["novelty"][4], ngrams["novelty_interval"][4]) == (
        5,
        0,
        None,
        None,
    )


def test_bins_and_the_positions_that_truncated_bins_leave_out():
    positions = measured([["a"] * 150], [list(range(2, 152))])[1]["by_position"]
    assert positions["binned"] == [51.5, 126.5]
    assert positions["truncated_binned"] == [10, 10]


def test_intervals_resample_passages_not_tokens():
    generations, scores = [["a"] * 50] * 100, [[1] * 50, [2] * 50] * 50
    low, high = measured(generations, scores)[1]["ngrams"]["novelty_interval"][0]
    assert low == pytest.approx(0.5 - 1.96 * 0.05, abs=0.025) and high == pytest.approx(0.5 + 1.96 * 0.05, abs=0.025)
    assert (
        measured(generations, scores)[1] == measured(generations, scores)[1] != measured(generations, scores, seed=1)[1]
    )
    assert measured(generations[:1], scores[:1])[1]["ngrams"]["novelty_interval"][0] is None


def test_a_cap_leaves_out_what_it_would_distort():
    found = measured([["a"] * 20] * 2, [[2, 3] + [4] * 18] * 2, max_n=3)[1]
    assert found["ngrams"]["n"] == found["coverage"]["length"] == [1, 2, 3]
    assert found["creativity_index"]["value"] is None


def test_examples_are_marked_in_context():
    words = [f"w{number}" for number in range(130)]
    scored, _ = measured([words], [[1] * 11 + list(range(2, 104)) + [1] * 17])
    assert novel_bigrams(scored, 0)["examples"] == [f"{' '.join(words[:10])} ***w10 w11*** {' '.join(words[12:22])}"]
    counts = np.zeros(130, np.int64)
    counts[110:113] = [2, 7, 3]
    found = supercopies(scored, counts, 0)
    assert (found["count"], found["longest_length"], found["longest"]) == (1, 102, " ".join(words[11:113]))
    expected = {"all": [2, 7, 3], "mean": 4, "maxima": [7], "mean_maximum": 7, "maximum": 7}
    assert found["training_counts"] == expected | {"most_frequent": " ".join(words[12:112])}
