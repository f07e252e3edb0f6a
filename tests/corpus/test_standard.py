"""The `standard` tokenizer: what it takes for the same, and that no cut of the text changes a token."""

import html
import io
import json
import random
import re
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravenry.corpus.block_text import BlockText
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER as STANDARD
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Part, tokenized
from ravenry.corpus.written import Written
from ravenry.io import files
from ravenry.io.blocks import Faults
from ravenry.io.columns import Wanted

PIECES = [
    *["<p>", "<b>", '<a href="x y">', "<a b=", "<unk>", "&amp;", "&#233;", "&#10;", "&lt;i&gt;", r"\n", r"\text{"],
    *[r"\u00e9", "](/x)", "```py", "ab-\n", "é-\r\n ", "c\u00ad\n", "d- \r", "\u0301", *"a é1<>&\\\n\r面'-  "],
]
texts = st.lists(st.sampled_from(PIECES), max_size=16).map("".join)


def words(text, tokenizer=STANDARD):
    return list(Sequences.of_texts([text], tokenizer).as_tuples()[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\u201cDon\u2019t\u201d\u2014**STOP**, o\ufb03ce\u00a0_Stra\u00dfe_", "don t stop office strasse"),
        ("he'll hell we\u02bcre were Lothrop\u2019s", "he ll hell we re were lothrop s"),
        ('<p class="a b c d e f g h">Ann&#x27;s caf&eacute;</p><br/>&lt;b&gt;Tea &amp; jam', "ann s café tea jam"),
        ("<h1>One</h1><p><b>T</b>wo<br>thr<wbr>ee <td nowrap align='left'>4<td width=5>5", "one two three 4 5"),
        (r"\u003ca href=\"x\"\u003eOne\u003c/a\u003e &lt;a href=&quot;x&quot;&gt;two&lt;\/a&gt;", "one two"),
        ('<row Id="1" Body="How many eggs does she sell daily?"/>', "row id 1 body how many eggs does she sell daily"),
        (r"$\mathbf{16}$ eggs \times \text{two} \begin{align}x\end{align}", "16 eggs two x"),
        (r'"One\nTwo\tthree Ann\u2019s caf\u00e9"', "one two three ann s café"),
        ("# A [link](https://example.org/a_(b)) > ```python\nf[i](x)\n```", "a link f i x"),
        ("if a < b and c > d", "if a b and c d"),
        ("if a<b and c=d, so e>f", "if a b and c d so e f"),
        ("a <unk> vector<int>", "a unk vector int"),
        (
            "borro-\nwed hy\u00adphen beh\u00ad\r\n  ind cafe\u0301\u2010 \ns se-\nve-\nral",
            "borrowed hyphen behind cafés several",
        ),
        ("well-known 1914-\n1918 so --\nthen a -\nb c-\n\nd", "well known 1914 1918 so then a b c d"),
        ("港口，ＡＢ１で", "港 口 ab1 で"),
    ],
)
def test_its_words(text, expected):
    assert words(text) == expected.split()


def test_no_word_is_joined_across_two_documents_or_an_end_of_line_token():
    assert Sequences.of_texts(["one-", "two-\n", "three"], STANDARD).as_tuples() == [("one",), ("two",), ("three",)]
    assert words("one-\ntwo", Tokenizer("standard", True, "<eos>")) == ["one", "<eos>", "two"]


@given(texts)
def test_each_token_has_its_place_in_the_text_as_written(text):
    written = Written.of_text(text, STANDARD)
    assert len(written) == len(words(text))
    assert all(start < end <= len(text) for start, end in zip(written.starts, written.ends, strict=True))


def test_a_place_covers_all_that_its_word_is_made_of():
    written = Written.of_text("<b>caf&eacute;</b> bor-\n rowed", STANDARD)
    assert written.pieces([(0, 1), (1, 2)]) == ["<b>", "caf&eacute;", "</b> ", "bor-\n rowed", ""]


@given(st.lists(texts, max_size=4).map("".join), st.integers(1, 30), st.integers(1, 30))
def test_blocks_and_splits_change_no_token_line_or_place(text, block_bytes, split_bytes):
    data, whole = text.encode(), Written.of_text(text, STANDARD)
    reading = files.Reading(Wanted(), cuts_at_spaces=True, unfinished=STANDARD.unfinished, block_bytes=block_bytes)
    tokens, lines, spelled, lines_before = [], [], [], 0
    for start in range(0, len(data), split_bytes):
        split = start, min(start + split_bytes, len(data)), len(data)
        pieces = files.read("a.txt", io.BytesIO(data), reading, Faults(), files.Shape("text"), split)
        blocks = list(tokenized(((Part("a.txt"), piece) for piece in pieces), STANDARD))
        for block in blocks:
            tokens += block.strings(0, len(block), None)
            shown = BlockText(block, STANDARD)
            lines += [lines_before + int(shown.lines_in_part(token)) for token in range(len(block))]
            spelled += [shown.written(0, token, token + 1).text for token in range(len(block))]
        lines_before += blocks[-1].line_count if blocks else 0
    assert tokens == words(text)
    assert spelled == [text[start:end] for start, end in zip(whole.starts, whole.ends, strict=True)]
    assert lines == [len(re.findall(r"\r\n?|\n", text[:start])) for start in whole.starts]


@pytest.fixture(scope="module")
def novels(reference):
    paths = sorted((reference / "books/texts").glob("*.txt"))
    return [path.read_text("utf-8-sig").partition("###END METADATA###")[2] for path in paths]


def test_the_novels_have_the_words_of_a_regular_expression(novels):
    ours = Counter(word for own in Sequences.of_texts(novels, STANDARD).as_tuples() for word in own)
    folded = (unicodedata.normalize("NFKC", novel).casefold() for novel in novels)
    expected = Counter(word for own in folded for word in re.findall(r"[^\W_](?:[^\W_]|[\u0300-\u036f])*", own))
    assert {word for word in ours | expected if word.isascii() and ours[word] != expected[word]} == set()
    assert ours["lothrop"] > 0


def test_a_quotation_of_a_novel_has_its_words_however_it_is_typed(novels):
    rng, straight = random.Random(0), str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "—": " - "})
    for novel in novels:
        quotation = " ".join(novel[(start := rng.randrange(len(novel) - 2000)) : start + 2000].split())
        for typed in (
            quotation.translate(straight).upper(),
            "<p>" + re.sub(r"(?<= )(\w{6})(?= )", r'<a href="/\1">\1</a>', html.escape(quotation)) + "</p>",
            re.sub(r"([a-z]{4})([a-z]{3})", "\\1-\n\\2", quotation),
            json.dumps(quotation.replace(". ", ".\n")),
        ):
            assert words(typed) == words(quotation)
