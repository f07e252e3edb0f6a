"""Tokens keep their places in the text as it was written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.written import Written

PIECES = [
    *"aZ9 ,'-\n\r\t\u00df\u0130\ufb03\u00bd\u2019\u00ad\u200b\u0301\u4e2d\u0e19\u0e49\uff76\uff9e\u1112\u1161\U0001f642"
]
texts = st.lists(st.sampled_from([*PIECES, "\r\n", " <eos> ", "<eos>"]) | st.characters(codec="utf-8"), max_size=30)


def tokens(text, tokenizer):
    return list(Sequences.of_texts([text], tokenizer).as_tuples()[0])


@pytest.mark.parametrize("name", ["whitespace", "word", "bare", "plain"])
@given(texts.map("".join), st.booleans(), st.sampled_from([None, "<eos>"]))
def test_each_token_has_a_place_that_spells_it(name, text, casefold, eos):
    tokenizer = Tokenizer(name, casefold, eos)
    own, written = tokens(text, tokenizer), Written.of_text(text, tokenizer)
    assert len(written) == len(own)
    assert list(written.starts) == sorted(written.starts)
    for token, start, end in zip(own, written.starts, written.ends, strict=True):
        assert token in tokens(text[start:end], tokenizer) or (token == eos and start == end)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\u201cDon\u2019t\u201d\u2014**STOP**, o\ufb03ce!", "dont stop office"),
        ("cafe\u0301 CAF\u00c9 Stra\u00dfe", "caf\u00e9 caf\u00e9 strasse"),
        ("hy\u00adphen zero\u200bwidth well-known \uff21\uff11", "hyphen zerowidth well known a1"),
        ("\u6e2f\u53e3\uff0cabc\u3067", "\u6e2f \u53e3 abc \u3067"),
        ("\u0e19\u0e49\u0e33", "\u0e19\u0e49\u0e4d \u0e32"),
    ],
)
def test_plain_words(text, expected):
    assert tokens(text, Tokenizer("plain")) == expected.split()
