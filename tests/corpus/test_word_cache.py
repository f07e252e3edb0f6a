"""Looking words up must give the very ids that the tokenizer gives for the whole line."""

import string
import unicodedata
from functools import cache

import pytest
import tokenizers
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import models, normalizers, pre_tokenizers, trainers

from ravenry import InputError
from ravenry.corpus import word_cache as caching
from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.respelling import respelled
from ravenry.corpus.subwords import spelling_of
from ravenry.corpus.tokenizers import Tokenizer, word_cache

PUBLISHED = (
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
)
SAMPLE = "It's a well-known fact, Dr. Straße said: “naïve” cafés cost $3.50 & more of the same, of the rest."
PIECES = [
    *SAMPLE.split(),
    *(" ", " ", " ", " ", " ", "  ", "\t", "\n", "\xa0", "\u3000", "\u2028", "\x85", "\u200b", "\ufeff", "\0", "\x1c"),
    *("'s", "'", "12", "٣", "世", "界", "🙂", "\u0301", "´", "¨"),
    *("ﬁ", "Σ", "ΟΣ", "İ", "▁", "##", "Ġ", "ﷺ", "\u0600", "ｶﾞ"),
    *("<|endoftext|>", "<|im_start|>", "[MASK]", "[CLS]", "</s>", "<extra_id_0>", "<s>", "of the"),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", exclude_characters="\r"), max_size=40).map(
    "".join
)


def trained(pre_tokenizer, normalizer=None):
    tokenizer = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.normalizer = pre_tokenizer, normalizer
    trainer = trainers.BpeTrainer(vocab_size=90, special_tokens=["<unk>", "<s>"], show_progress=False)
    tokenizer.train_from_iterator([SAMPLE] * 3, trainer)
    return tokenizer


def with_a_phrase():
    tokenizer = trained(pre_tokenizers.ByteLevel(add_prefix_space=True))
    tokenizer.add_tokens(["of the", tokenizers.AddedToken("[MASK]", lstrip=True, rstrip=True)])
    return tokenizer


OWN = {
    "an added phrase": with_a_phrase,
    "merges across spaces": lambda: trained(pre_tokenizers.Metaspace(prepend_scheme="first", split=False)),
    "marks made by the normalizer": lambda: trained(
        None, normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    ),
}


@cache
def loaded(name):
    try:
        definition = (
            OWN[name]().to_str()
            if name in OWN
            else Tokenizer.load(TokenizerSettings(tokenizer=f"hf:{name}")).definition
        )
    except InputError:
        pytest.skip(f"{name} could not be fetched")
    return word_cache(definition), tokenizers.Tokenizer.from_str(definition)


def assert_same_ids(name, text):
    words, library = loaded(name)
    expected = [library.encode(line, add_special_tokens=False).ids for line in text.split("\n")]
    found = [line.split() for line in words.spaced(text.encode()).decode().split("\n")]
    assert found == [[spelling_of(library.id_to_token(id)) for id in ids] for ids in expected]


@pytest.mark.parametrize("name", [*PUBLISHED, *OWN])
@settings(max_examples=400)
@given(text=TEXTS)
@example(text=f"{SAMPLE}\n\n {SAMPLE} \n")
def test_the_ids_are_the_tokenizers_own(name, text):
    assert_same_ids(name, text)


def test_a_full_cache_starts_afresh(monkeypatch):
    for name, value in {"_WORDS_AT_ONCE": 4, "_MOST_WORDS": 16, "_MOST_BYTES": 32}.items():
        monkeypatch.setattr(caching, name, value)
    words, _ = loaded("an added phrase")
    words._forget(0)
    assert_same_ids("an added phrase", f"{SAMPLE} {'long' * 50} {SAMPLE}")
    monkeypatch.undo()
    words._forget(0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: trained(pre_tokenizers.ByteLevel(use_regex=False)),
        lambda: trained(pre_tokenizers.Whitespace(), normalizers.Replace("of the", "ofthe")),
    ],
)
def test_a_tokenizer_that_may_reach_across_spaces_gets_no_cache(make):
    assert word_cache(make().to_str()) is None


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r") | st.sampled_from("ßΐİ—’.\n")), st.booleans())
def test_compiled_folding_is_pythons(text, bare):
    kept = [
        c for c in text.casefold() if not bare or not (c in string.punctuation or unicodedata.category(c)[0] == "P")
    ]
    assert respelled(text.encode(), casefold=True, bare=bare).decode() == "".join(kept)
