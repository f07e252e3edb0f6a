"""A sample is paired with its item without trying every other."""

import random
from itertools import product
from unittest.mock import patch

import pytest

from ravenry.contamination.method import pairing
from ravenry.contamination.method.items import Item


def item(question, passage="", choices=()):
    return Item(None, None, question, question, passage, tuple(choices))


def test_it_agrees_with_trying_every_item():
    rng = random.Random(0)

    def words(least, most):
        return " ".join(rng.choices("abcd", k=rng.randint(least, most)))

    for _ in range(200):
        items = [item(words(1, 2), words(0, 4), [words(0, 3) for _ in range(rng.randrange(3))]) for _ in range(30)]
        sample, held = f" {words(1, 7)} ", {}
        for number, own in enumerate(items):
            if f" {own.question} " in sample:
                places = [sample.rfind(f" {choice} ") for choice in own.choices]
                asked = len(own.question) + (len(own.passage) + 2) * (f" {own.passage} " in sample)
                held[number] = asked, -places.count(-1), places == sorted(places)
        assert pairing.ItemFinder(items).find(sample) == [own for own in held if held[own] == max(held.values())]


@pytest.mark.parametrize(
    "made", [item, lambda text: item("Is it so?", text), lambda text: item("Which?", "", [text, "none"])]
)
def test_items_of_few_words_are_not_all_compared(made):
    items = [made(" and ".join(own)) for own in product(("True", "False"), repeat=9)]
    finder = pairing.ItemFinder(items)
    with patch.object(pairing._Askers, "held", autospec=True, side_effect=pairing._Askers.held) as held:
        for number, own in enumerate(items):
            assert finder.find(f"Q: {own.passage} {own.question} {' / '.join(own.choices)}") == [number]
    assert held.call_count <= 2 * len(items)
