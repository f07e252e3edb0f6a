import pytest
import tokenizers
from sacremoses import MosesTokenizer

from ravenry import InputError, audit_novelty
from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer

RAW = "It's a well-known fact, Dr. Straße said: “naïve” cafés cost $3.50 & more."


def tokens(text, **settings):
    sequences = Sequences.of_texts(["", text, "x"], Tokenizer.load(TokenizerSettings(**settings)))
    return sequences.tokens(sequences.starts[1], sequences.stops[1])


@pytest.fixture(scope="module")
def bpe(tmp_path_factory):
    """A real byte-level BPE tokenizer, set to truncate as some published ones are."""
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator([RAW] * 3, vocab_size=300, show_progress=False)
    tokenizer.add_tokens(["two words"])
    tokenizer.enable_truncation(4)
    folder = tmp_path_factory.mktemp("bpe")
    tokenizer.save(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    return folder, tokenizer


def test_word_tokens():
    assert tokens("Well-known, नमस्ते 世界!", tokenizer="word") == ["Well", "-", "known", ",", "नमस्ते", "世", "界", "!"]
    assert tokens("STRASSE Straße", casefold=True) == ["strasse", "strasse"]


def test_bare_tokens_lose_their_punctuation_but_not_their_lines():
    assert tokens("It’s “well-known” — 5$ 🙂", tokenizer="bare") == ["Its", "wellknown", "5", "🙂"]
    assert tokens("a\r...\nb", tokenizer="bare", eos="<eos>") == ["a", "<eos>", "<eos>", "b"]


def test_moses_and_hugging_face_equal_their_libraries(bpe):
    assert tokens(RAW, tokenizer="moses") == MosesTokenizer().tokenize(RAW, escape=False)
    assert tokens(RAW, tokenizer=f"hf:{bpe[0]}") == bpe[1].encode(RAW).tokens
    assert tokens("two words", tokenizer=f"hf:{bpe[0]}") == ["two<U+0020>words"]


@pytest.mark.parametrize("name", ["whitespace", "word", "bare", "moses"])
def test_a_line_break_and_the_written_token_are_the_same(name):
    assert tokens("A <EOS> b\r\nc", tokenizer=name, eos="<EOS>", casefold=True) == ["a", "<EOS>", "b", "<EOS>", "c"]


@pytest.mark.parametrize("name", ["word", "bare", "moses", "hf"])
def test_both_sides_get_the_same_treatment(spark, write, bpe, name):
    name = f"hf:{bpe[0]}" if name == "hf" else name
    corpus = write("train.txt", f"Other text.\n\n{RAW}\r\n{RAW}\n")
    settings = {"tokenizer": name, "casefold": True, "eos": "<eos>"}
    result = audit_novelty(spark, corpus, [f"{RAW.upper()} <eos> {RAW}"], split_bytes=20, **settings)
    (span,) = result.to_arrow()["spans"].to_pylist()
    assert span["length"] == 2 * len(tokens(RAW, **settings)) + 1 and span["sources"][0]["line"] == 3
    assert settings.items() <= result.record["inputs"]["corpus"].items()
    assert not [warning for warning in result.warnings if not warning.startswith("Nearly all")]


@pytest.mark.parametrize(
    ("name", "cause"), [("moses:xx", "no rules for the language"), ("hf:{}", "Cannot load the tokenizer")]
)
def test_an_unknown_tokenizer_is_refused(name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        tokens("a", tokenizer=name.format(tmp_path))


def test_a_large_corpus_still_shows_a_mismatch(spark, write):
    corpus = write("train.txt", "\n" * 5 + "the raven flew , and the heron stood still .\n" * 20_000)
    result = audit_novelty(spark, corpus, ["the raven flew, and the heron stood still. " * 5], tokenizer="whitespace")
    assert result.corpus["tokens"] == 200_000 and "punctuation as separate tokens" in result.warnings[0]
