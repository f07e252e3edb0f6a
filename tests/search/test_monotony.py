"""Tables and loops give no work by chance, and what really copies them is found whole."""

import json
import random

import numpy as np
import pytest

import ravenry
from ravenry.contamination.method.graded import GradedRule
from ravenry.contamination.method.items import Item
from ravenry.contamination.method.questions import WeighedQuestions
from ravenry.contamination.method.reworded import rewordings_of
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.search.align.aligner import Aligner
from ravenry.search.align.monotony import word_bits
from ravenry.search.questions import NearCopyRule
from ravenry.search.similar.shapes import Shapes, Symbols, same_shapes, shape_of
from tests.trace.prose import json_lines, words

ALPHABETS = ["0", "01", "12345", "0123456789", ["yes", "no", "maybe"], "etaoinsr"]


def table(rng, alphabet, size):
    return rng.choices(alphabet, k=size)


def count_alignments(aligner, vocabulary, document):
    spans = STANDARD_TOKENIZER.tokenize(" ".join(document).encode(), np.zeros(0, np.int64))[0]
    ids = Vocabulary.of(vocabulary, None).lookup(spans)
    return sum(len(turn.alignments.text) for turn in aligner.align_in_turns(ids, np.array([len(ids)])))


@pytest.mark.parametrize("alphabet", ALPHABETS, ids=str)
def test_an_unrelated_table_leaves_next_to_nothing_to_judge(alphabet):
    rng = random.Random(0)
    strings = [" ".join(words(rng, 12) + table(rng, alphabet, size) + words(rng, 9)) for size in [8, 15, 40, 300] * 3]
    document, texts = table(rng, alphabet, 50_000), Sequences.of_texts(strings, STANDARD_TOKENIZER)
    aligner = Aligner.of(texts.ids, texts.stops, NearCopyRule(), word_bits(texts.words))
    assert count_alignments(aligner, texts.words, document) < 20
    items = [Item(None, None, text, text) for text in strings]
    rule = GradedRule.of(questions := WeighedQuestions.of([items], STANDARD_TOKENIZER), STANDARD_TOKENIZER, 0.5)
    rule.rewordings = rewordings_of(questions, items)
    assert count_alignments(rule.aligner, rule.texts.words, document) < 20


@pytest.mark.parametrize("seed", range(4))
def test_every_exact_copy_of_the_least_length_is_found(seed):
    rng = random.Random(seed)
    for _ in range(150):
        rule, rare = NearCopyRule(rng.choice([5, 8, 12, 20, 50])), rng.choice([0.02, 0.3, 1])
        loop = table(rng, "012", rng.randint(1, 4)) * 150
        text = [rng.choice("0123456789") if rng.random() < rare else own for own in loop[:150]]
        start = rng.randrange(100)
        copy = text[start : start + rule.min_words]
        texts = Sequences.of_tokens([text, copy])
        aligner = Aligner.of(texts.ids_of(0), texts.stops[:1], rule._replace(min_identity=1), word_bits(texts.words))
        is_repeated = " ".join(text).count(" ".join(copy[:5])) > 8  # later turns are found from the first ones
        if len(set(copy)) >= rule.least_different and not is_repeated:
            assert rule.min_words in aligner.align(texts.ids_of(1), texts.sizes[1:]).words


@pytest.mark.parametrize("split_bytes", [None, 200, 1500])
def test_copies_go_on_through_tables_and_loops_however_the_corpus_is_split(cli, write, tmp_path, split_bytes):
    rng = random.Random(1)
    texts = [words(rng, 8) + table(rng, alphabet, 900) for alphabet in ALPHABETS]
    texts += [table(rng, alphabet, 900) + words(rng, 8) for alphabet in ALPHABETS]
    texts.append(table(rng, "0123456789", 20))
    corpus = write("corpus.txt", "\n".join(" ".join(["filler"] * 400 + text) for text in texts))
    answers = write("answers.jsonl", json_lines(map(" ".join, texts)))
    flags = ["--split-bytes", split_bytes] if split_bytes else []
    cli("trace", "--corpus", corpus, "--generations", answers, "--out", tmp_path / "out", *flags).ok()
    cli("index", "--corpus", corpus, "--out", tmp_path / "index", *flags).ok()
    cli("trace", "--index", tmp_path / "index", "--generations", answers, "--out", tmp_path / "looked-up").ok()
    for out in ("out", "looked-up"):
        rows = ravenry.open_result(tmp_path / out).to_arrow()["alignments"].to_pylist()
        assert [(row["passage"], row["words"], row["identity"]) for row in rows] == [
            (number, len(text), 1) for number, text in enumerate(texts)
        ]


def test_a_leak_that_is_mostly_a_table_is_flagged_and_an_unrelated_table_is_not(cli, write, tmp_path):
    rng = random.Random(2)
    questions = [words(rng, 4) + table(rng, alphabet, 60) for alphabet in ALPHABETS * 2]
    leaked = [[*own[:30], "7", *own[31:]] for own in questions[: len(ALPHABETS)]]
    corpus = write("corpus.jsonl", json_lines(map(" ".join, leaked + [table(rng, own, 20_000) for own in ALPHABETS])))
    benchmark = write("quiz.jsonl", "".join(json.dumps({"question": " ".join(own)}) + "\n" for own in questions))
    cli("contamination", "--corpus", corpus, "--benchmark", benchmark, "--out", tmp_path / "out").ok()
    verdicts = ravenry.open_result(tmp_path / "out").to_arrow()["items"]["verdict"].to_pylist()
    assert verdicts[1 : len(ALPHABETS)] == ["question"] * (len(ALPHABETS) - 1)  # the items of zeros share them
    assert set(verdicts[len(ALPHABETS) + 1 :]) <= {"clean", "shared"}


CODE = "def total(rows, key=None):\n    found = [row.size * 2 for row in rows if row]\n    return sum(found, 0) - 1\n"


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("rows", "all_données", True),
        (":\n", ':  # "why"\n    r"""Adds them.\n\n    return 1\n    """\n', True),
        (" * 2", " /* twice */ * (2) // or so\n", True),
        ("0)", "0,\n)", True),
        (".size", ".width", False),
        (" * 2", " * 3", False),
        (" if ", " and ", False),
        (" * 2", " /* 2", False),
    ],
)
def test_a_shape_ignores_names_remarks_and_formatting_and_nothing_else(old, new, is_same):
    assert (shape_of(CODE.replace(old, new)).tolist() == shape_of(CODE).tolist()) == is_same


def test_a_stretch_of_a_document_is_compared_as_if_it_stood_alone():
    document, shapes = f"x = 1 # {CODE} /* {CODE} */ y", Shapes.of({0: shape_of(CODE)}, 1)
    starts = np.array([document.index(CODE), document.rindex(CODE), 0])
    ends = np.array([starts[0] + len(CODE), len(document), len(document)])
    found = same_shapes(shapes, Symbols.of(document), np.zeros(3, np.int64), starts, ends, 0.99)
    assert found == [(number, 1, start, start + len(CODE) - 1) for number, start in enumerate(starts[:2])]
