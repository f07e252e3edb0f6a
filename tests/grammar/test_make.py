"""Making suites: what every paradigm must satisfy, and the notation of templates."""

import json
import re
from collections import Counter

import pyarrow.parquet as pq
import pytest

from ravenry.grammar.method.filling import make_paradigm
from ravenry.grammar.method.inflection import article_for, forms_of
from ravenry.grammar.method.lexicon import Lexicon
from ravenry.grammar.reading.definitions import load_definitions
from ravenry.runtime.session import Session
from tests.grammar.counts import vocabulary_csv

DEFINITIONS = load_definitions(Session())
REORDERINGS = ("swapped_arguments", "subjective_pronoun", "n_bar", "adjunct_island", "constraint", "matrix_question")
REPLACEMENTS = ("agreement", "transitive", "binding", "irregular", "local_attractor", "only_npi", "existential")


@pytest.fixture(scope="module")
def paradigms(suite):
    grouped = {}
    for row in pq.read_table(suite / "tables/pairs").to_pylist():
        grouped.setdefault(row["paradigm"], []).append(row)
    return grouped


def own(write, template, more=""):
    text = f"paradigms:\n  mine-test:\n    templates:\n      one: {json.dumps(template)}\n{more}"
    return "--paradigms", write("mine.yaml", text), "--only", "mine"


def test_the_default_suite_is_in_zorros_format(suite, paradigms):
    assert len(paradigms) == 23 and len({rows[0]["phenomenon"] for rows in paradigms.values()}) == 13
    assert sorted(path.stem for path in suite.glob("*.txt")) == sorted(paradigms)
    names = {name.capitalize() for name in DEFINITIONS.words_of("name")}
    for name, rows in paradigms.items():
        text = (suite / f"{name}.txt").read_text()
        assert text == "".join(f"{row['sentence_bad']}\n{row['sentence_good']}\n" for row in rows)
        assert all(re.fullmatch(r"([A-Za-z]+ )+[.?]", line) for line in text.splitlines())
        assert {word for word in text.split() if word != word.lower()} <= names
        good = {row["sentence_good"] for row in rows}
        assert len(rows) == len(good) == 2000 and good.isdisjoint(row["sentence_bad"] for row in rows)
        assert {row["template"] for row in rows} == set(DEFINITIONS.paradigms[name].templates)


def test_the_paradigms_have_zorros_names(paradigms, reference):
    assert set(paradigms) == {path.stem for path in (reference / "grammar/zorro").glob("*.txt")}


def test_a_pair_differs_in_one_contrast(paradigms):
    checked = set()
    for name, rows in paradigms.items():
        for good, bad in ((row["sentence_good"].split(), row["sentence_bad"].split()) for row in rows):
            if name.endswith(REORDERINGS):
                assert sorted(good) == sorted(bad)
            elif any(part in name for part in REPLACEMENTS):
                assert sum(one != other for one, other in zip(good, bad, strict=True)) == 1
            else:
                assert sum((Counter(good) - Counter(bad)).values()) <= 3 and abs(len(good) - len(bad)) <= 1
            checked.add(name)
    assert len(checked) == 23


def test_feature_values_are_equally_common_and_true(paradigms):
    plurals = {
        forms_of(word, "noun", {})["plural"] for name in ("noun", "person") for word in DEFINITIONS.words_of(name)
    }
    for name, rows in paradigms.items():
        counts = Counter(tuple(row["features"]) for row in rows).values()
        assert max(counts) - min(counts) <= 1
        for row in rows if name.startswith("agreement") else ():
            pairs = zip(row["sentence_good"].split(), row["sentence_bad"].split(), strict=True)
            (noun,) = (good for good, bad in pairs if good != bad)
            assert (noun in plurals) == (dict(row["features"])["number"] == "plural")


def test_articles_follow_the_next_word_and_nothing_is_negated_twice(paradigms):
    sentences = [row[side] for rows in paradigms.values() for row in rows for side in ("sentence_good", "sentence_bad")]
    articles = {found for sentence in sentences for found in re.findall(r"\b(an?) (\w+)", sentence)}
    assert {("an", "umbrella"), ("a", "useful"), ("an", "old")} <= articles
    assert all((article == "an") == (word[0] in "aeiou" and word != "useful") for article, word in articles)
    assert all(len(re.findall(r"\b(no|not|never|few)\b", sentence)) < 2 for sentence in sentences)
    assert [article_for(word) for word in ("hour", "european")] == ["an", "a"]


def test_the_seed_decides_everything_and_a_smaller_suite_starts_a_larger_one(paradigms):
    def made(seed):
        return [pair.sentence_bad for pair in make_paradigm("irregular-verb", Lexicon(DEFINITIONS), 50, seed)]

    assert made(0) == [row["sentence_bad"] for row in paradigms["irregular-verb"][:50]] != made(1)


@pytest.mark.parametrize(
    ("verb", "forms"),
    [
        ("carry", "carried, carrying, carries, carried"),
        ("play with", "played with, playing with, plays with, played with"),
        ("agree", "agreed, agreeing, agrees, agreed"),
        ("touch", "touched, touching, touches, touched"),
        ("go home", "went home, going home, goes home, gone home"),
        ("tie", "tied, tying, ties, tied"),
    ],
)
def test_verb_forms(verb, forms):
    assert ", ".join(forms_of(verb, "verb", DEFINITIONS.verbs).values()) == f"{verb}, {forms}"


def test_a_user_adds_a_paradigm_and_too_few_words_are_counted(grammar, refuses, write):
    classes = "classes:\n  bird: {kind: noun, words: [owl, goose, null, sheep]}\n"
    flags = own(write, "{a} [{bird}|{bird.plural}] {saw/met} no {bird2} .", classes)
    refuses("make", *flags, saying=["mine-test: 12 possible", "Lower --pairs to 12"])
    rows = grammar("make", *flags, "--pairs", 12).rows("pairs")
    pairs = {(row["sentence_good"], row["sentence_bad"]) for row in rows}
    assert len(pairs) == 12 and ("an owl met no null .", "an owls met no null .") in pairs
    assert ("a goose saw no owl .", "a geese saw no owl .") in pairs and "sheep" not in str(pairs)


def test_slots_that_always_clash_end(refuses, write):
    flags = own(write, "{lone} {lone2} {noun} {person} {name} {trait} [is|are] .", "classes:\n  lone: {words: [x]}\n")
    refuses("make", *flags, saying=["mine-test: 0 possible"])


def test_a_vocabulary_limits_every_word(grammar, refuses, write):
    rows = [(word, "NN", (9, 9)) for word in ("cup", "cups", "hat", "hats", "key", "anna", "took", "old", "looked")]
    vocab = write("vocab.csv", vocabulary_csv([*rows, ("pen", "NN", (9, 9)), ("pens", "NNS", (9, 9), True)]))
    only = ("--vocab", vocab, "--only", "agreement_determiner_noun-between_neighbors")
    refuses("make", *only, saying=["between_neighbors: 32 possible", "question lacks {social}"])
    made = grammar("make", *only, "--pairs", 32)
    words = {word for row in made.rows("pairs") for word in f"{row['sentence_good']} {row['sentence_bad']}".split()}
    assert " ".join(sorted(words)) == ". Anna at cup cups for hat hats looked old that these this those took"
    assert made.run["skipped"] == {"templates": 1}
    refuses("make", "--vocab", vocab, saying=["quantifiers-superlative: 0 possible", "--only"])


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("the {noun} is here .", "two different sentences"),
        ("the {nuon} [is|are] .", "none of the word classes"),
        ("the {noun.past} [is|are] .", "singular, plural"),
        ("the {noun [is|are] .", "do not pair up"),
        ("the [is are] .", "do not pair up"),
        ("the $thing [is|are] .", "$thing is not set"),
        ("[{x/y}|{y/x}] {noun} .", "same sentence twice"),
    ],
)
def test_a_faulty_template_is_named(refuses, write, template, message):
    refuses("make", *own(write, template), saying=["one of the paradigm mine-test", message])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paradigms:\n  a-b:\n    templates:\n      x: {noun} [is|are]\n", "line 4"),
        ("paradigms:\n  a-b:\n    template: {}\n", "paradigms.a-b.template"),
        ("paradigms:\n  ../b:\n    templates: {x: '[a|b]'}\n", "../b"),
        ("format: 2\n", "format version 2"),
        ("", "must hold"),
    ],
)
def test_a_faulty_file_is_named(refuses, write, text, message):
    refuses("make", "--paradigms", write("mine.yaml", text), saying=["mine.yaml", message])


def test_an_unknown_paradigm_gets_a_suggestion(refuses):
    refuses("make", "--only", "elipsis", saying=["ellipsis"])
