"""Questions with rewordings and translations of them, which are model-labelled, and a search of them without Spark."""

import random

import numpy as np

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.tokens import Part, tokenized
from ravenry.search.similar.rewordings import Rewordings
from ravenry.search.similar.sought import Sought
from tests.contamination.material import BAKER, FERRY  # noqa: F401

BAKER_REWORDED = (
    "Before dawn, an Orwick baker fires up the oven at 4 to bake sixty loaves. The inn buys half, while carters "
    "passing by take another twelve. When the bells of the church ring noon, what number of loaves remains on the "
    "shelf?"
)
BAKER_GERMAN = (
    "Eine Bäckerin in Orwick heizt um vier Uhr ihren Ofen an und backt vor dem Morgengrauen 60 Brote. Die Hälfte "
    "verkauft sie an das Gasthaus und 12 weitere an vorbeifahrende Fuhrleute. Wie viele Brote liegen noch in ihrem "
    "Regal, wenn die Kirchenglocke zu Mittag läutet?"
)
BAKER_GERMAN_REWORDED = (
    "Vor dem Morgengrauen backt eine Bäckerin aus Orwick, die den Ofen um 4 Uhr anheizt, sechzig Brote. Das Gasthaus "
    "nimmt die Hälfte, und vorbeifahrenden Fuhrleuten verkauft sie noch zwölf. Wenn mittags die Kirchenglocken "
    "läuten, welche Zahl von Broten ist dann im Regal übrig?"
)
FERRY_LOOSELY = (
    "A boat on the Wend takes 18 sheep per trip, 7 times daily in fair weather. Of a flock of 200, which a herdsman "
    "brings along with a couple of dogs, how many must wait for tomorrow?"
)
FERRY_REWORDED = (
    "On calm days, the Wend ferry crosses seven times, and it can carry eighteen sheep per crossing. If a drover turns "
    "up with 200 sheep and a pair of weary dogs, how many of the sheep will be waiting on the bank till tomorrow?"
)
FERRY_CHINESE = (
    "温德河上的渡船每次运18只羊，风平浪静时一天往返7次。"
    "一个赶羊人带着200只羊和两条疲惫的狗来了。有多少只羊必须在岸边等到明天？"
)
FERRY_CHINESE_REWORDED = (
    "赶羊人带来了两条疲惫的狗和200只羊。风平浪静的一天里，温德河的渡船能往返7次，"
    "每次可运18只羊。到明天为止，得在岸边等的羊有多少只？"
)
DICTIONARY = {
    "bäckerin": "baker",
    "ofen": "oven",
    "backt": "bakes",
    "brote": "loaves",
    "gasthaus": "inn",
    "regal": "shelf",
    "boat": "ferry",
    "herdsman": "drover",
    "flock": "sheep",
    "hunde": "dogs",
    "pears": "pear",
}
"""What the tests' sentence model knows."""
_FILLER = (
    "rain had fallen all week and nobody in the valley remembered such a spring so they stayed indoors by their fires "
    "mending nets while old men told long stories of ships that never came home"
)


def filler(seed, words):
    return " ".join(random.Random(seed).choices(_FILLER.split(), k=words)) + "."


def rewordings_of(texts, groups=None):
    """Each text is a group of its own, unless `groups` says otherwise."""
    sequences = Sequences.of_texts(texts, STANDARD_TOKENIZER)
    groups = np.array(groups or range(len(texts)))
    is_own, is_wanted = np.ones(len(sequences.ids), bool), np.ones(len(texts), bool)
    return Rewordings.of(Sought(sequences, texts, groups, is_own, is_wanted, np.zeros((len(texts), 0), np.int64)))


def blocks_of(text, words_per_block=10**9, blocks_per_split=10**9):
    """A file that is one document."""
    words = text.split(" ")
    pieces = [" ".join([*words[at : at + words_per_block], ""]) for at in range(0, len(words), words_per_block)]
    is_split = blocks_per_split < len(pieces)
    parts = [Part("a.txt", number // blocks_per_split, is_split) for number in range(len(pieces))]
    return tokenized(zip(parts, map(str.encode, pieces), strict=True), STANDARD_TOKENIZER)
