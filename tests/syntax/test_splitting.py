"""The rules for sentences, prompts and generations. None of this needs Spark."""

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize.punkt import PunktParameters, save_punkt_params

from ravenry.syntax.config import SplitSettings
from ravenry.syntax.pipeline.parsing.limits import SentenceLimits
from ravenry.syntax.pipeline.parsing.outputs import placed_sentences
from ravenry.syntax.pipeline.parsing.passages import split_passages
from ravenry.syntax.pipeline.parsing.splitters import Splitter


def split(prompt, generation, **flags):
    """The prompt's sentences and the generated ones."""
    settings = SplitSettings(**flags)
    splitter = Splitter.load(settings)
    found = split_passages(
        [prompt], [generation], [None], lambda own: splitter.split_all(None, own), SentenceLimits.of(settings), settings
    )
    return [[own.text for own in found.sentences if own.place.generated == side] for side in (False, True)]


@pytest.mark.parametrize(
    ("prompt", "generation", "flags", "expected"),
    [
        ("Hi. We", " left. Dr. Li came. It", {}, [["Hi.", "We left."], ["Dr. Li came."]]),
        ("We sta", "yed. Go on.", {"space_before_generation": False}, [["We stayed."], []]),
        ("He went to the", "harbour at dawn. It was", {}, [["He went to the harbour at dawn."], []]),
        ("We", "left", {"space_before_generation": True}, [["We left"], []]),
        (
            "A title",
            "<eos> It began. So\tit went <eos> End",
            {"newline": "<eos>"},
            [["A title", "It began."], ["So it went"]],
        ),
        ("A title\n", "It began", {}, [["A title", "It began"], []]),
        ("", "One came. Two came. Three", {}, [["One came."], ["Two came."]]),
        ("Only this.", "", {}, [["Only this."], []]),
        (
            "Go.",
            " We did. Yes",
            {"keep_first_sentence": True, "keep_last_sentence": True},
            [["Go."], ["We did.", "Yes"]],
        ),
        (
            "The <unk>",
            "café . A well @-@ known man , he left . x",
            {"detokenize": True, "unk": "<unk>"},
            [["The unk café."], ["A well-known man, he left."]],
        ),
    ],
)
def test_passages(prompt, generation, flags, expected):
    assert split(prompt, generation, **flags) == expected


def test_every_sentence_has_its_generations_id_in_the_table(spark):
    settings = SplitSettings(keep_last_sentence=True)
    split = split_passages(
        ["", ""], ["a\nb", "c"], ["x", None], lambda own: [[text] for text in own], SentenceLimits(), settings
    )
    rows = placed_sentences(spark, {"m": split}).collect()
    assert {row.sentence: row.id for row in rows} == {"a": "x", "b": "x", "c": None}


def test_pieces_are_numbered_as_sentences_even_when_empty():
    settings = SplitSettings(keep_last_sentence=True)
    found = split_passages(
        ["a b c d\n"], ["e\nf"], [None], lambda own: [[text] for text in own], SentenceLimits(words=2), settings
    )
    assert [(own.text, *own.place) for own in found.sentences] == [
        ("a b", 0, 4, 0),
        ("c d", 0, 4, 1),
        ("e", 0, 4, 3),
        ("f", 0, 4, 4),
    ]
    assert found.counts["sentences_cut"] == 1


def test_cutting_falls_back_from_spaces_to_tokens_to_characters():
    assert SentenceLimits(words=3).cut("a b c") == ["a b c"]
    assert SentenceLimits(characters=5).cut("ab cde f g") == ["ab cde", "f g"]
    assert SentenceLimits(non_letters=10).cut("a;" * 21) == ["a ; " * 9 + "a ;"] * 2 + ["a ;"]
    assert SentenceLimits(characters=10).cut("é" * 25) == ["é" * 10, "é" * 10, "é" * 5]


def test_the_subword_limit_counts_with_t5():
    limits = SentenceLimits.of(SplitSettings(max_subwords=4))
    assert limits.cut("the dog saw the cat") == ["the dog saw", "the cat"]  # T5 adds an end token


@given(
    st.lists(st.text("ab1é", min_size=1, max_size=6), min_size=1, max_size=40), st.integers(1, 9), st.integers(1, 40)
)
def test_cutting_equals_a_word_by_word_loop(words, digits, characters):
    pieces = [""]
    for word in words:
        pieces[-1] = f"{pieces[-1]} {word}".strip()
        pieces += [""] * (len(pieces[-1]) >= characters or pieces[-1].count("1") >= digits)
    sentence = " ".join(words)
    too_long = len(sentence) > characters or sentence.count("1") > digits
    assert SentenceLimits(characters=characters, non_letters=digits).cut(sentence) == (
        pieces if too_long else [sentence]
    )


def test_nltks_model_is_used_only_on_request_and_is_then_required(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with pytest.raises(ValueError, match="punkt_tab"):
        Splitter.load(SplitSettings(splitter="punkt-english"))
    parameters = PunktParameters()
    parameters.abbrev_types = {"zzz"}
    (folder := tmp_path / "tokenizers" / "punkt_tab" / "english").mkdir(parents=True)
    save_punkt_params(parameters, str(folder))
    assert len(Splitter.load(SplitSettings()).split("See zzz. nine.")) == 2
    splitter = Splitter.load(SplitSettings(splitter="punkt-english"))
    assert splitter.name == "punkt english" and splitter.split("See zzz. nine.") == ["See zzz. nine."]
