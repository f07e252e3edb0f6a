"""The compiled kernels against plain Python."""

import re
import sys
import unicodedata

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from ravenry.corpus.splitting import split
from ravenry.corpus.vocabulary import Vocabulary, encode, strings_of
from ravenry.search.scan import automaton
from ravenry.search.scan.matching import match
from tests import brute_force

awkward = st.text(
    " \t\n\r\x0b\x1c\x00\x1b\x85\xa0\u1680\u2003\u2028\u200b\u3000\u3001ab_9,-é\u0301—я🙂中", max_size=200
)


def test_every_character_splits_as_python_splits_it():
    text = "x".join(chr(point) for point in range(sys.maxunicode + 1) if not 0xD800 <= point < 0xE000)
    assert strings_of(split(text.encode())[0], None).to_pylist() == text.split()


@given(awkward)
def test_line_ends_become_tokens(text):
    spans, line_stops, _ = split((text + "\n").encode(), line_tokens=True)
    tokens = brute_force.tokens_with_lines(text + "\n", "<eos>")[0]
    assert strings_of(spans, "<eos>").to_pylist() == tokens
    assert line_stops.tolist() == [position + 1 for position, token in enumerate(tokens) if token == "<eos>"]


@given(awkward)
def test_words_are_runs_of_letters_marks_and_digits(text):
    joins = [c for c in set(text) | {"_"} if c == "_" or (unicodedata.category(c)[0] in "LMN" and c != "中")]
    assert strings_of(split(text.encode(), words=True)[0], None).to_pylist() == re.findall(
        rf"[{''.join(joins)}]+|\S", text
    )


def test_70000_similar_words_get_distinct_ids():
    words = [
        f"{stem}{number}{tail}"
        for stem, tail in (("", ""), ("", "\0"), ("same-first-16-bytes", ""), ("", "-" * 20))
        for number in range(35_000)
    ]
    known = words[::2]
    ids, distinct = encode(split(" ".join(known * 2).encode())[0], None)
    assert distinct.to_pylist() == known and ids.tolist() == [*range(70_000)] * 2
    found = Vocabulary.of(pa.array(known), None).lookup(split(" ".join(words).encode())[0])
    assert found.tolist() == [-1 if number % 2 else number // 2 for number in range(140_000)]


def test_matching_in_rounds_equals_looking_up_every_ngram():
    rng = np.random.default_rng(0)
    passages = rng.integers(0, 5, 3000).astype(np.int32)
    pieces = [
        rng.integers(-1, 5, 9000),
        passages[500:900],
        np.zeros(700),
        rng.integers(0, 5, 6000),
        passages[1000:1900],
    ] * 2
    corpus, stops = np.concatenate(pieces).astype(np.int32), np.array([0, 40, 40, 9200, 20_000])
    built, _ = automaton.build(passages, np.array([1500, 3000]), 5)
    text, stream = (
        "|".join("".join(map(str, half)) for half in np.split(passages, 2)),
        "".join("01234?"[i] for i in corpus),
    )
    expected, length = [], 0
    for position in range(len(stream)):
        length = 1 if position in stops else length + 1
        while stream[position + 1 - length : position + 1] not in text:
            length -= 1
        expected.append(length)
    assert match(built, corpus, stops, 0, 0)[1].tolist() == expected
