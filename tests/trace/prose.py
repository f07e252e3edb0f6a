"""Invented prose, edited copies of it, and a slow aligner to compare with."""

import json
import random
from itertools import product

_SYLLABLES = [consonant + vowel for consonant in "bdgklmnprst" for vowel in "aeiou"]
_WORDS = ["".join(pair) for pair in product(_SYLLABLES, repeat=2)]
_WEIGHTS = [1 / rank for rank in range(3, len(_WORDS) + 3)]


def words(rng, count):
    """They are as unevenly frequent as real ones."""
    return rng.choices(_WORDS, _WEIGHTS, k=count)


def prose(seed, count):
    return " ".join(words(random.Random(seed), count))


def edited(rng, original, rate):
    """With this share of the words changed, added or dropped, though not the first or last five."""
    chosen = set(rng.sample(range(5, len(original) - 5), round(rate * len(original))))
    copy = []
    for place, word in enumerate(original):
        copy += rng.choice([[], words(rng, 1), [word, *words(rng, 1)]]) if place in chosen else [word]
    return copy


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def best_local_alignment(one, other):
    """Smith and Waterman's method, where a match is 2, a change -1 and a gap -2. Gives the bounds on both sides."""
    best, row = (0, 0, 0, 0, 0), [(0, 0, column) for column in range(len(other) + 1)]
    for at, word in enumerate(one, 1):
        above, row = row, [(0, at, 0)]
        for column, other_word in enumerate(other, 1):
            steps = (above[column - 1], 2 if word == other_word else -1), (above[column], -2), (row[-1], -2)
            cell = max((0, at, column), *((score + gain, *start) for (score, *start), gain in steps))
            row.append(cell)
            if cell[0] > best[0]:
                best = (cell[0], cell[1], at, cell[2], column)
    return best[1:]


def words_in_common(one, other):
    row = [0] * (len(other) + 1)
    for word in one:
        above, row = row, [0]
        for column, other_word in enumerate(other):
            row.append(above[column] + 1 if word == other_word else max(above[column + 1], row[-1]))
    return row[-1]
