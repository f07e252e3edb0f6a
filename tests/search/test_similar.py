"""The search for rewordings: what it accepts, and that blocks and splits change nothing."""

import random
from collections import Counter
from functools import partial

import numpy as np
import pytest

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.vocabulary import Vocabulary, spans_of
from ravenry.search.align.aligner import Alignments
from ravenry.search.align.passes import AlignmentPass, align_here
from ravenry.search.similar.lexicon import language_of, lexicon_of
from tests.search import rewordings as given
from tests.search.rewordings import BAKER, BAKER_REWORDED, FERRY, FERRY_REWORDED, blocks_of, filler, rewordings_of


class Matches(list):
    def __init__(self, rewordings):
        self.rewordings = rewordings

    def record(self, documents, alignments):
        (origin,) = documents.origins(np.zeros(1, np.int64))
        self.extend((origin.part, documents.offset, own) for own in self.rewordings.matches(documents, alignments))

    def result(self):
        return self


def matches(rewordings, blocks):
    """Each as its text, its tokens in the whole file, its score, and whether it is accepted."""
    vocabulary = Vocabulary.of(rewordings.sought.sequences.words, None)
    plan = AlignmentPass(STANDARD_TOKENIZER, vocabulary, rewordings.aligner, partial(Matches, rewordings))
    aligned, found = align_here(plan, blocks), []
    for part, offset, own in [*aligned.in_parts, *aligned.across_parts]:
        before = aligned.extents.before(part).tokens + offset
        found.append((own.text, before + own.source_start, before + own.source_stop, own.score, own.is_accepted))
    return sorted(found)


def accepted(texts, source, groups=None):
    page = f"{filler(0, 90)}\n\n{source}\n\n{filler(1, 90)}"
    return sorted({own[0] for own in matches(rewordings_of(texts, groups), blocks_of(page)) if own[-1]})


def peaks(rewordings, documents):
    corpus = Sequences.of_texts(documents, STANDARD_TOKENIZER)
    ids = Vocabulary.of(rewordings.sought.sequences.words, None).lookup(spans_of(corpus.words))[corpus.ids]
    found = Alignments.joined([turn.alignments for turn in rewordings.aligner.align_in_turns(ids, corpus.stops)])
    return found, np.split(ids, corpus.stops[:-1])


def test_stems_and_numbers():
    assert lexicon_of("en").stems(["crossings", "crosses", "sixty", "60", "๖๐", "twice"]) == [
        *("cross", "cross", "60", "60", "60", "2")
    ]
    assert lexicon_of("en").frequency("the") > 100 * lexicon_of("en").frequency("oven") > 0
    texts = BAKER, given.BAKER_GERMAN, given.FERRY_CHINESE, "x = f(y, z) + g(2 * w)"
    assert list(map(language_of, Sequences.of_texts(texts, STANDARD_TOKENIZER).as_tuples())) == ["en", "de", "zh", None]


def test_rewordings_are_found_in_each_language():
    texts = [BAKER, FERRY, given.BAKER_GERMAN, given.FERRY_CHINESE]
    sources = [BAKER_REWORDED, FERRY_REWORDED, given.BAKER_GERMAN_REWORDED, given.FERRY_CHINESE_REWORDED]
    assert [accepted(texts, source) for source in sources] == [[0], [1], [2], [3]]


@pytest.mark.parametrize(
    "source",
    [
        FERRY,
        FERRY[:110],
        FERRY_REWORDED.replace("seven", "nine").replace("eighteen", "thirty").replace("200", "450"),
        f"{FERRY_REWORDED[:95]} {filler(2, 200)} {FERRY_REWORDED[95:]}",
        "A drover once told me that sheep hate a ferry, and that his dogs would rather wait on the bank all day.",
    ],
    ids=["unchanged", "fragment", "other numbers", "scattered", "same subject"],
)
def test_these_are_no_rewordings(source):
    assert accepted([FERRY], source) == []


def test_a_sibling_from_one_template_is_not_accused():
    sibling = FERRY.replace("Wend", "Tamar").replace("drover", "shepherd")
    assert accepted([FERRY, sibling], FERRY_REWORDED) == [0, 1]
    assert accepted([FERRY, sibling], FERRY_REWORDED, groups=[0, 0]) == [0]


def test_a_statement_is_no_copy_of_a_question():
    question = "Which Cornish engineer demonstrated the first steam locomotive at the Penydarren ironworks in 1804?"
    asked = "In 1804, the first steam locomotive was demonstrated at Penydarren ironworks by which Cornish engineer?"
    stated = "The Cornish engineer Trevithick demonstrated his first steam locomotive at Penydarren ironworks in 1804."
    assert (accepted([question], asked), accepted([question], stated)) == ([0], [])


@pytest.mark.parametrize("seed", range(3))
def test_a_peak_has_the_weight_of_the_best_window(seed):
    rng, rewordings = random.Random(seed), rewordings_of([BAKER, FERRY])
    (aligner,) = rewordings.aligner.all_seeds
    bags, texts = aligner.bags, [rng.randrange(2) for _ in range(10)]
    documents = []
    for text in texts:
        words = [word for word in (BAKER, FERRY)[text].split() * 2 if rng.random() < 0.6]
        documents.append(f"{filler(rng.random(), rng.randrange(80))} {' '.join(words)} {filler(rng.random(), 30)}")

    def weight(text, ids):
        left, entries = Counter(bags.stem_of[ids].tolist()), slice(*bags.bounds[text : text + 2])
        total = 0
        for stem, own in zip(bags.stems[entries].tolist(), bags.weights[entries].tolist(), strict=True):
            total += own * (left[stem] > 0)
            left[stem] -= 1
        return total

    found, ids = peaks(rewordings, documents)
    for text, document, _, _, start, stop, words, _, _ in np.column_stack(found):
        assert words == weight(text, ids[document][start:stop])
    for document, (text, own) in enumerate(zip(texts, ids, strict=True)):
        best = max(weight(text, own[start : start + aligner.lengths[text]]) for start in range(len(own)))
        assert found.words[(found.document == document) & (found.text == text)].max() == best


@pytest.mark.parametrize("seed", range(2))
def test_blocks_and_splits_change_nothing(seed):
    rng, rewordings = random.Random(seed), rewordings_of([BAKER, FERRY])
    sources = rng.choices([BAKER_REWORDED, FERRY_REWORDED, FERRY_REWORDED[:150]], k=16)
    text = " ".join(f"{own} {filler(rng.random(), rng.choice([0, 20, 100, 1500]))}" for own in sources)
    whole = matches(rewordings, blocks_of(text))
    assert sum(own[-1] for own in whole) >= 6
    for words, blocks in [(17, 1), (90, 7), (1700, 1), (1300, 10**9)]:
        assert matches(rewordings, blocks_of(text, words, blocks)) == whole


def test_repetitive_text_gives_few_windows():
    siblings = [FERRY.replace("200", str(number)) for number in range(100, 400)]
    found, _ = peaks(rewordings_of([BAKER]), [f"{BAKER_REWORDED} " * 3000, "Orwick baker oven " * 50_000])
    assert 1 <= len(found.text) <= 3
    found, _ = peaks(rewordings_of(siblings, groups=[0] * len(siblings)), [FERRY_REWORDED] * 100)
    assert 1 <= len(found.text) <= 16 * 100
