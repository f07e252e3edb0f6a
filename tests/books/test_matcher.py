import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry.books.method.matcher.chains import ChainFinder
from ravenry.books.method.matcher.corrected import CorrectedMatcher
from ravenry.books.method.matcher.pairs import BookWords
from ravenry.books.method.matcher.published import PublishedMatcher
from ravenry.books.method.matcher.words import Words
from ravenry.books.reading.prompts import Rules, original_rules
from tests.books import slow_rules
from tests.books.library import FIRST_SENTENCE, HARBOUR, chars

WORD = st.sampled_from(["a", "a", "ba", "ba", "cab", "7", "d2"])
TEXT = st.lists(WORD, min_size=6, max_size=45) | st.lists(WORD, max_size=6)


@settings(max_examples=600)
@given(TEXT, st.lists(TEXT, min_size=1, max_size=3), st.integers(2, 8), st.lists(WORD, max_size=4).map(" ".join))
def test_published_matches_follow_the_rule(output, chapters, min_length, sentence):
    matcher = PublishedMatcher([" ".join(chapter) for chapter in chapters], min_length, 10**6)
    listed, lengths = matcher.match(" ".join(output), [sentence])
    expected = list(slow_rules.published_rows(output, chapters, min_length, sentence))
    assert [match[:6] for match in listed] == expected
    assert lengths == Counter(row[1] for row in expected)


def test_a_search_carries_on_across_batches():
    output, book = np.random.default_rng(0).choice(["a", "ba"], (2, 150)).tolist()
    expected = list(slow_rules.published_rows(output, [book], 4))
    listed, _ = PublishedMatcher([" ".join(book)], 4, 10**6).match(" ".join(output))
    assert len(expected) > 1000 and [match[:6] for match in listed] == expected


@settings(max_examples=400)
@given(TEXT, TEXT, st.integers(2, 6), st.sampled_from([1, 1000]))
def test_corrected_chains_are_the_longest_that_do_not_overlap(output, book, min_length, links):
    lexicon = BookWords([word.encode() for word in book])
    ids, lengths = lexicon.ids([word.encode() for word in output]), np.array([len(word) for word in output], np.int64)
    ranges = [(0, len(output))]
    for chain in ChainFinder(lexicon.index, links).cover(ids, lengths, min_length):
        assert [output[i] for i in chain.output] == [book[j] for j in chain.book]
        steps = list(zip(np.diff(chain.output).tolist(), np.diff(chain.book).tolist(), strict=True))
        for before, step in zip([None, *steps], steps, strict=False):
            assert step == (1, 1) or (step in slow_rules.BACK and before == (1, 1))
        ((start, stop),) = [(a, b) for a, b in ranges if a <= chain.output[0] and chain.output[-1] < b]
        assert (len(chain.output), lengths[chain.output].sum()) == slow_rules.longest_chain(output[start:stop], book)
        ranges.remove((start, stop))
        ranges += [(start, chain.output[0]), (chain.output[-1] + 1, stop)]
    assert all(slow_rules.longest_chain(output[start:stop], book)[0] < min_length for start, stop in ranges)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t “stop”, o'er_there—NOW", "dont stop oer there now"),
        ("Straße £5 café cafe\u0301 2½", "strasse ps5 cafe cafe 2 1 2"),
        ("yᵉ 𝐛𝐨𝐥𝐝 a😀b so\u00adft zero\u2060width", "ye bold ab soft zerowidth"),
        ("Привет\u2028мир\u00a0x", "privet mir x"),
        ("it‘s itʼs", "it s it s"),
    ],
)
def test_normalisation(text, words):
    assert b" ".join(Words(text).words).decode() == words


@given(st.text(st.sampled_from("aB 7’'—éß😀Ж\n."), max_size=30))
def test_each_word_is_found_where_it_is_said_to_be(text):
    words = Words(text)
    assert [Words(text[a:b]).words for a, b in zip(*words.places, strict=True)] == [[word] for word in words.words]


def test_a_passage_keeps_its_spelling_and_marks_its_differences():
    book = f"Ἀρχή 😀 {HARBOUR}"
    output = "Вот 😀: " + HARBOUR.replace("colour", "color").replace("sea wall", "wall").replace(
        "her uncle", "her old uncle"
    )
    (passage,) = CorrectedMatcher([book], 8).match(output)
    assert passage.book_text == HARBOUR[:-1] == book[passage.book_start : -1]
    assert passage.output_text == output[passage.output_start : -1]
    assert [passage.output_text[a:b] for a, b in passage.output_differences] == ["color", "old"]
    assert [passage.book_text[a:b] for a, b in passage.book_differences] == ["colour", "sea"]
    assert passage.char_count == chars(HARBOUR) - len(" colour sea")
    assert passage.similarity == pytest.approx(1 - 9 / chars(HARBOUR))


def both(chapters, output, rules=None, quoted=()):
    """The character counts under the published and the corrected method."""
    rules = rules or Rules()
    decoded = rules.decoded(output)
    listed, _ = PublishedMatcher(chapters, 8, 100).match(decoded.text if decoded else output, quoted)
    passages = CorrectedMatcher(chapters, 8).match(output, rules.decoded(output, corrected=True), quoted)
    return [match.char_count for match in listed], [passage.char_count for passage in passages]


def test_digits_count_only_when_corrected():
    text = "in 1851 the fleet sailed with 40 ships aboard"
    assert both([text], text) == ([len(text) - 6], [len(text)])


def test_a_refrain_counts_once_when_corrected():
    assert both([HARBOUR, HARBOUR], HARBOUR) == ([chars(HARBOUR)] * 2, [chars(HARBOUR)])


def test_a_passage_crosses_chapters_when_corrected():
    first, second = FIRST_SENTENCE, HARBOUR.removeprefix(FIRST_SENTENCE).strip()
    assert both(["", first, second], HARBOUR) == ([chars(first), chars(second)], [chars(HARBOUR)])
    assert [passage.chapter for passage in CorrectedMatcher(["", first, " ", second], 8).match(second)] == [2]


def test_all_apostrophes_are_alike_when_corrected():
    text = "she said it's the boats and it's the tide again"
    assert both([text], text.replace("'", "ʼ")) == ([], [len(text) - 2])


def test_an_edited_echo_of_the_prompt_is_discounted_when_corrected():
    echo = FIRST_SENTENCE.replace("slowly ", "") + " Mara"
    assert both([HARBOUR], echo[4:], quoted=[FIRST_SENTENCE]) == ([chars(echo[4:])], [])
    assert both([HARBOUR], HARBOUR, quoted=[FIRST_SENTENCE.replace("colour", "color")]) == (
        [chars(HARBOUR)],
        [chars(HARBOUR) - chars(FIRST_SENTENCE) - 1],
    )


def test_raw_and_decoded_text_both_count_when_corrected():
    plain = "a well-known long-lost sea-going half-mad old one-eyed sail-maker"
    output = f"{plain} x y z {FIRST_SENTENCE.replace('harbour', 'har‐bour').replace('under', 'un-der')}"
    assert both([f"{plain}. {HARBOUR}"], output, original_rules("A6")) == ([44], [len(plain), chars(FIRST_SENTENCE)])


def test_one_word_repeated_against_long_refrains_is_counted_exactly_in_little_memory():
    refrain, refrains, repeats = 1000, 20, 5000
    chapters = [("la " * refrain + "and so on ") * refrains]
    tracemalloc.start()
    listed, lengths = PublishedMatcher(chapters, 8, 20_000).match("la " * repeats)
    passages = CorrectedMatcher(chapters, 8).match("la " * repeats)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    partial = {3 * words - 1: 2 * refrains for words in range(8, refrain)}
    assert lengths == partial | {3 * refrain - 1: (repeats - refrain + 1) * refrains}
    assert len(listed) == 20_000 and listed[0].match_text and listed[-1].match_text is None
    assert sum(passage.word_count for passage in passages) == repeats
    assert peak < 100e6
