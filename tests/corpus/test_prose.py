"""The `prose` tokenizer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.written import Written

PROSE = Tokenizer("prose")
PIECES = ["<p>", '<a href="x y">', "&amp;", "&#233;", "&#10;", r"\n", r"\text{", r"\u00e9", *"a é1<>&\\\n\r面'"]


def words(text):
    return " ".join(*Sequences.of_texts([text], PROSE).as_tuples())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<p class="a b">Ann&#x27;s caf&eacute;</p><br/>&lt;b&gt;Tea &amp; jam', "anns café tea jam"),
        (r"$\mathbf{16}$ eggs \times \text{two} \begin{align}x\end{align}", "16 eggs two x"),
        (r'"One\nTwo\tthree Ann\u2019s caf\u00e9"', "one two three anns café"),
        ("if a < b and c > d", "if a b and c d"),
    ],
)
def test_markup_is_no_words(text, expected):
    assert words(text) == expected


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_each_token_has_its_place_in_the_text_as_written(text):
    written = Written.of_text(text, PROSE)
    assert len(written) == len(words(text).split())
    assert all(start < end <= len(text) for start, end in zip(written.starts, written.ends, strict=True))


def test_a_place_covers_the_entities_in_its_word():
    assert Written.of_text("<b>caf&eacute;</b> au lait", PROSE).pieces([(0, 1)]) == [
        "<b>",
        "caf&eacute;",
        "</b> au lait",
    ]
