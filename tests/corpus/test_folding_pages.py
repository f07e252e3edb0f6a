"""`fold` composes only the pages of its text that need it."""

import random
import unicodedata

from ravenry.corpus.folding import fold


def test_marks_compose_wherever_they_fall():
    rng = random.Random(0)
    for rarity in (1, 30, 300):
        words = rng.choices(["cafe\u0301", "\u1112\u1161\u11ab", "e\u0301" * 900, *["plain", "x\ny"] * rarity], k=3000)
        assert fold(" ".join(words).encode()).decode() == unicodedata.normalize("NFC", " ".join(words))
