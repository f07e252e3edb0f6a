"""Counting a vocabulary, choosing its legal words and counterbalancing them."""

import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from ravenry.grammar.api import count_vocabulary, run_grammar_words
from ravenry.grammar.config import GrammarWordsConfig
from ravenry.grammar.method.balance import counterbalanced
from ravenry.grammar.reading.entries import read_entries
from ravenry.grammar.reading.lists import built_in
from ravenry.grammar.reading.vocabulary import read_vocabulary
from ravenry.io.config import UTF8
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.grammar.counts import vocabulary_csv

NOUNS = ["tiger", "lemon", "engine", "pocket"]
ROWS = [
    *((noun, "NN", (50 - at, 40)) for at, noun in enumerate(NOUNS)),
    *((f"{noun}s", "NNS", (20, 30)) for noun in NOUNS),
    *((word, tag, (9, 9)) for word, tag in [("sand", "NN"), ("sands", "NNS"), ("wisdom", "NN"), ("main", "JJ")]),
    *((word, tag, (9, 9)) for word, tag in [("green", "JJ"), ("anna", "NNP"), ("took", "VBD"), ("melted", "VBD")]),
    ("odd", "JJ", (1, 1)),
]
ONLY = ("--only", "agreement_determiner_noun-between_neighbors")


def saved(path, model, splitter, normalizer=None):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = splitter
    if normalizer:
        tokenizer.normalizer = normalizer
    tokenizer.add_special_tokens(["<unk>"])
    tokenizer.save(str(path))
    return f"hf:{path}"


def numbered(tokens):
    return {token: number for number, token in enumerate(["<unk>", *tokens.split()])}


def vocabulary_in(location):
    return read_vocabulary(Session(), str(location), UTF8, Run("test", GrammarWordsConfig(vocab="x", out="x")))


def legal(result):
    return {(row["tag"], row["word"]) for row in result.rows("decisions") if row["is_legal"]}


def test_vocab_counts_by_tag_and_corpus_however_the_text_is_split(grammar, write, tmp_path, spark):
    entries = numbered("Ġa Ġthe Ġdog dog Ġdogs Ġsaw Ġnull Ġ42 Ġx Ġunicorn ran Ġumm Ġ=x Ġ. ĠcafÃ©")
    name = saved(tmp_path / "t.json", models.WordLevel(entries, "<unk>"), pre_tokenizers.ByteLevel())
    text = "We saw the dog.\nThe dogs ran to the café. Dog x has 42 null umm\n" * 3
    wiki = write("w.jsonl", '{"text": "A dog.", "summary": "Nothing else lives in this one small record of ours"}')
    corpora = ("--corpus", write("child.txt", text), "--corpus", f"wiki={wiki}")
    flags = (*corpora, "--tokenizer", name, "--non-dictionary", write("not.txt", "umm\n"), "--split-bytes", 40)
    result = grammar("vocab", *flags)
    rows = {row["word"]: row for row in result.rows("vocabulary")}
    assert [rows["dog"][key] for key in ("NN", "total-frequency", "child-frequency", "wiki-frequency")] == [4, 4, 3, 1]
    assert (rows["dogs"]["NNS"], rows["saw"]["VBD"], next(iter(rows))) == (3, 3, ".")
    assert {word: row["reason"] for word, row in rows.items() if row["is_excluded"]} == {
        "the": "stop word",
        "42": "digits",
        "ran": "no word-initial form",
        "umm": "not a dictionary word",
        **dict.fromkeys(("x", "."), "single character"),
        **dict.fromkeys(("a", "unicorn", "=x"), "unseen"),
    }
    assert "\n'=x," in (result.path / "vocab.csv").read_text()
    assert not result.run["warnings"]
    assert result.only["corpora"]["wiki"]["words"] == 3 + 10  # the mark between two fields is no word
    assert vocabulary_in(result.path).to_arrow().to_pylist() == list(rows.values())
    frame = count_vocabulary({"child": [{"text": text}]}, name)
    assert {row["word"]: row["total-frequency"] for row in frame.collect()} == {
        word: row["child-frequency"] for word, row in rows.items()
    }


@pytest.mark.parametrize(
    ("model", "splitter"),
    [
        (models.WordPiece(numbered("a dog ##ing"), unk_token="<unk>"), pre_tokenizers.BertPreTokenizer()),
        (models.WordLevel(numbered("▁a ▁dog ing"), "<unk>"), pre_tokenizers.Metaspace()),
        (models.BPE(numbered("a</w> dog</w> ing"), [], end_of_word_suffix="</w>"), pre_tokenizers.Whitespace()),
    ],
)
def test_every_kind_of_word_marker_is_taken_off(tmp_path, model, splitter):
    entries = read_entries(saved(tmp_path / "t.json", model, splitter, normalizers.Lowercase()))
    assert entries.words == {"a": True, "dog": True, "ing": False} and entries.lower_cases


def test_vocab_checks_its_input(refuses, write):
    corpus = write("a/c.txt", "a dog\n")
    refuses("vocab", "--corpus", corpus, "--tokenizer", "word", saying=["hf:NAME_OR_FOLDER"])
    flags = ("--tokenizer", "hf:unused", "--corpus", corpus)
    refuses("vocab", *flags, "--corpus", write("b/c.txt", "x\n"), saying=["NAME=PATH"])
    refuses("vocab", *flags, "--corpus", f"total={corpus}", saying=["cannot be named 'total'"])
    refuses("vocab", *flags, "--spacy-model", "no_such_model", saying=["spacy download"])


def test_words_are_chosen_automatically_and_make_uses_their_balanced_sample(grammar, write):
    words = grammar("words", "--vocab", write("v.csv", vocabulary_csv(ROWS)), *ONLY, "--tolerance", 6, out="words")
    assert legal(words) == {*(("NN", noun) for noun in NOUNS), ("JJ", "green"), ("VBD", "took"), ("VBD", "melted")}
    assert (words.path / "NN.csv").read_text().startswith("word,is_legal\ntiger,1\n")
    (chosen,) = (row for row in words.rows("choices") if row["word_class"] == "noun")
    assert len(chosen["words"]) == 2 and chosen["gap"] == sum(map(NOUNS.index, chosen["words"]))
    made = grammar("make", "--words", words.path, *ONLY, "--pairs", 8)
    assert {row["sentence_good"].split()[3].removesuffix("s") for row in made.rows("pairs")} == set(chosen["words"])


def test_a_review_is_saved_as_it_goes_and_resumes(grammar, write, tmp_path):
    vocab, asked = write("v.csv", vocabulary_csv(ROWS)), []

    def review(*answers, ending=EOFError):
        def ask(question):
            asked.append(question.split(": ")[1].split("  ")[0])
            if not remaining:
                raise ending
            return remaining.pop(0)

        remaining = list(answers)
        run_grammar_words(GrammarWordsConfig(vocab=vocab, out=tmp_path / "out", review=True, only=ONLY[1]), ask=ask)

    with pytest.raises(MemoryError):
        review("y", "undo", "?", "n", "Y", ending=MemoryError)
    assert asked == [f"Anna saw one {noun} ." for noun in ("tiger", "lemon", "tiger", "tiger", "lemon", "engine")]
    asked.clear()
    review("y", "s", "s", "n")
    assert asked[0] == "Anna saw one engine ." and asked[3:] == ["yesterday Anna took ..."]
    result = grammar("words", "--vocab", vocab, "--reviewed-only", *ONLY)
    assert legal(result) == {("NN", "lemon"), ("NN", "engine")}


def test_given_word_files_win_over_the_automatic_choice(grammar, refuses, write):
    vocab = write("v.csv", vocabulary_csv([*ROWS, ("bill", "NN", (9, 9)), ("bills", "NNS", (9, 9))]))
    write("legal/NN.csv", "word;is_legal\r\nbill;TRUE\r\ntiger;0\r\n")
    folder = write("legal/names.txt", "Bill male\n").parent
    words = grammar("words", "--vocab", vocab, "--legal", folder, *ONLY, out="words")
    assert {word for tag, word in legal(words) if tag == "NN"} == {"bill"}
    assert (words.path / "names.txt").read_text() == "bill male\n"
    write("legal/NN.csv", "word,is_legal\ntiger,1\nlemon,\n")
    refuses("words", "--vocab", vocab, "--legal", folder, saying=["NN.csv, line 3", "is_legal is missing"])


def test_words_that_cannot_be_balanced_say_by_how_much(grammar, refuses, write):
    vocab = write("v.csv", vocabulary_csv([("tiger", "NN", (9, 2000)), ("tigers", "NNS", (9, 9))]))
    refuses("words", "--vocab", vocab, saying=["differs by 1,991", "--tolerance"])
    refuses("words", "--vocab", vocab, "--balance", "child,news", saying=["news", "child, wiki"])
    assert grammar("words", "--vocab", vocab, "--no-counterbalance", *ONLY).run["inputs"]["balance"] is None
    refuses("words", "--vocab", write("w.csv", vocab.read_text().replace("2009", "2.009")), saying=["w.csv, line 2"])


def test_counterbalancing_takes_the_smallest_size_that_works_up_to_the_whole_list():
    def drawn(gaps, size):
        counts = np.array([[[500 + gap, 500]] for gap in gaps])
        return counterbalanced(counts, size, 5, np.random.default_rng(4))

    assert drawn([300, 100, -99, 40], 1) == ([1, 2], 1)
    assert drawn([100, 200, -300], 1) == ([0, 1, 2], 0)
    assert drawn([100, 20, 300], 1) == ([1], 20)
    assert drawn([0] * 12 + [50] * 40, 12) == (list(range(12)), 0)  # far too rare for a draw


def test_counterbalancing_weights_words_by_the_first_corpus():
    counts, rng = np.array([[[9, 9], [9, 9]], [[99, 99], [99, 99]]]), np.random.default_rng(0)
    assert np.mean([counterbalanced(counts, 1, 1, rng).positions for _ in range(400)]) == pytest.approx(0.8, abs=0.06)


def test_zorros_word_files_make_a_whole_suite_within_its_vocabulary(grammar, reference):
    files = reference / "grammar/words"
    flags = ("--vocab", files / "vocab_words/babyberta.csv", "--legal", files / "legal_words")
    words = grammar("words", *flags, "--only", "agreement_subject_verb-across_prepositional_phrase", out="words")
    assert words.only["tags"]["VB"]["legal"] == 44 and words.run["inputs"]["balance"]["corpora"][0] == "aochildes"
    (nouns,) = (row for row in words.rows("choices") if row["word_class"] == "noun")
    assert len(nouns["words"]) >= 50 and nouns["gap"] < 1000
    made, vocabulary = (
        grammar("make", "--words", files / "legal_words", *flags[:2], "--pairs", 100),
        vocabulary_in(flags[1]),
    )
    used = {word for row in made.rows("pairs") for word in f"{row['sentence_good']} {row['sentence_bad']}".split()}
    assert len(made.only["paradigms"]) == 23
    assert all(vocabulary.entry(word) for word in used - built_in("stop_words") - {".", "?"})
