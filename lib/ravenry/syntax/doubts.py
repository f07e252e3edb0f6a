"""Warnings about rates of novelty that usually come from a mistake."""

from collections.abc import Mapping
from typing import Any

from ravenry.report.numbers import percent

_ENOUGH_SENTENCES = 30
_HARDLY_ANY = 0.01
_MANY_NEW_TAGS = 0.2
"""With one tag set on both sides, about one known word in a hundred has a new tag."""


def doubt_novelty(model: str, figures: Mapping[str, Any]) -> str | None:
    """From a model's entry in `summary.json`. Whole sentences and long paths are nearly all novel in honest text."""
    generated, measures = figures["sentences"]["generated"], figures["measures"]
    if not generated:
        return (
            f"No sentence of {model} counts as generated, so there are no rates. All are marked as the prompt's. "
            "Check the marks, or parse again with --keep-first-sentence and --keep-last-sentence."
        )
    if generated < _ENOUGH_SENTENCES:
        return None
    tags, arcs = measures["pos_tags"], measures["dependency_arcs_labeled"]
    # An arc has two ends, and each of them is counted as a role if training has its word.
    if arcs["total"] and measures["dependency_roles"]["total"] < arcs["total"]:
        return (
            f"Most words of {model} occur nowhere in the training parses, so their arcs are novel by that alone. The "
            "two sides may differ in language, letter case or tokenization, or most of the training text may be "
            "missing. Check --training, and compare some sentences of each."
        )
    if (tags["rate"] or 0) > _MANY_NEW_TAGS:
        return (
            f"{percent(tags['rate'])} of the known words of {model} have a tag that they never had in training. The "
            "two sides probably use different tag sets, such as Penn and universal. Check that one parser made both."
        )
    what, figure = ("labeled arcs", arcs) if arcs["total"] else ("tag sequences", measures["pos_sequences"])
    if figure["total"] and figure["rate"] < _HARDLY_ANY:
        return (
            f"Hardly anything that {model} wrote is novel: {percent(figure['rate'])} of its {what}. The generations "
            "may be part of the training text, or repeat their prompts or themselves. Check the files behind "
            "--training and --generations."
        )
    return None
