"""Implausible results are warned about, and honest ones are not."""

import pytest

from ravenry.grammar.config import MakeOptions
from ravenry.grammar.doubts import doubt_scores, doubt_vocabulary
from ravenry.grammar.method.accuracy import Judged
from ravenry.grammar.reading.pairs import Pair
from ravenry.runtime.record import Run
from tests.grammar.counts import vocabulary_csv
from tests.grammar.test_score_files import scored


@pytest.mark.parametrize(
    ("paradigms", "won", "tied", "lost", "message"),
    [
        (1, 5, 30, 5, "30 of 40 pairs tie"),
        (1, 4, 0, 36, "wins only 4 of 40 pairs"),
        (23, 35, 0, 65, "wins only 805 of 2,300 pairs"),
        (3, 40, 0, 0, "wins all 120 pairs"),
        (1, 0, 10, 0, None),
        (1, 0, 0, 10, None),
        (1, 300, 0, 700, None),
        (23, 44, 0, 56, None),
        (1, 1000, 0, 0, None),
    ],
)
def test_outcomes(paradigms, won, tied, lost, message):
    margins, run = [1] * won + [0] * tied + [-1] * lost, Run("test", MakeOptions())
    pairs = [Pair(str(name), "", 0, "a", "b", None, {}) for name in range(paradigms)]
    doubt_scores("m", [Judged(pair, margin, 0) for pair in pairs for margin in margins], False, run)
    assert [message in warning for warning in run.warnings] == ([True] if message else [])


@pytest.mark.parametrize(("words", "entries", "count"), [(5, 0, 1), (1000, 30, 1), (50, 1, 0), (1000, 400, 0)])
def test_a_corpus_without_the_tokenizers_words(words, entries, count):
    doubt_vocabulary("wiki", words, entries, run := Run("test", MakeOptions()))
    assert [f"Only {entries} of the {words:,} words" in warning for warning in run.warnings] == [True] * count


def test_the_wrong_order_and_the_wrong_vocabulary_reach_the_report(grammar, write):
    vocab = write("v.csv", vocabulary_csv([("hund", "NN", (2, 2)), (".", "NN", (9, 9))]))
    scores = write("s.txt", scored(*"wwwwwwwwwl" * 3))
    result = grammar("score", "--scores", scores, "--order", "good-first", "--vocab", vocab)
    swapped, unknown = result.run["warnings"]
    assert "wins only 3 of 30 pairs" in swapped and "--order" in swapped and "No word of the pairs" in unknown
    assert "wins only 3 of 30 pairs" in result.html
