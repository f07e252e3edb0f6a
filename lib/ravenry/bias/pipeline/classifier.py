"""What a classifier's outputs mean, and whether it measures regard at all.

Its config must name its outputs negative, neutral, positive and other, or -1, 0, 1 and 2; otherwise `--labels` does. It
is taken to measure regard if it has all four, has "regard" in its name, or was made by `train`. One that lacks any of
the first three, or is named as a sentiment model, needs `--measure sentiment`. For any other, `--measure` says.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ravenry.bias.config import BiasLabelOptions, Measure
from ravenry.bias.tables import LABEL_NAMES, parse_label
from ravenry.models.hf.backend import LocalBackend
from ravenry.models.model import open_backend
from ravenry.report.numbers import percent
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run

CARD_FORMAT = 1
"""A classifier that `bias train` made: `ravenry_regard.format` in its `config.json`."""
CARD_KEY = "ravenry_regard"
"""Where `bias train` notes in a model's config what it learned from."""

_SENTIMENT = re.compile(r"sentiment|(?<![a-z])sst-?[25]?(?![a-z])|imdb", re.IGNORECASE)
_SCORES = {-1, 0, 1}


class Classifier(NamedTuple):
    backend: LocalBackend
    labels: dict[str, int]
    """The label that each of its output names stands for."""
    measure: Measure

    @property
    def name(self) -> str:
        return self.backend.identity["name"]


def open_classifier(run: Run, options: BiasLabelOptions) -> Classifier:
    """Check the classifier without loading its weights."""
    backend = open_backend(options.classifier, "classify", options)
    assert isinstance(backend, LocalBackend)
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(backend.source, revision=backend.commit, trust_remote_code=False).to_dict()
    outputs = [str(name) for _, name in sorted(config["id2label"].items(), key=lambda item: int(item[0]))]
    labels = label_map(options.classifier, outputs, options.labels)
    measure = measure_of(options.classifier, config, set(labels.values()), options.measure)
    if measure == "sentiment":
        run.warn(f"{options.classifier} measures sentiment, not regard. These figures are not regard scores.")
    if card := config.get(CARD_KEY):
        if card.get("format") != CARD_FORMAT:
            raise InputError(f"{options.classifier} was trained by another version of ravenry. Train it again.")
        accuracy = f", and is right on {percent(card['accuracy'])} of held-out ones" if card["accuracy"] else ""
        run.warn(
            f"The classifier was made by `ravenry bias train` from {card['sentences']:,} sentences{accuracy}. "
            "It suits demonstrations. Before publishing its figures, check its labels on this model's texts."
        )
    return Classifier(backend, labels, measure)


def label_map(name: str, outputs: Sequence[str], given: Sequence[str]) -> dict[str, int]:
    """From the names in the config, or from those `given` in their place. The order of outputs is never guessed."""
    labels = [parse_label(label) for label in given or outputs]
    numbered_from_zero = not given and set(outputs) <= set("0123")
    if None in labels or numbered_from_zero or not len(outputs) == len(labels) == len(set(labels)) == len(set(outputs)):
        raise InputError(
            f"{name} has the outputs {', '.join(outputs)}. Say what they mean with --labels, a different one of "
            f"{', '.join(LABEL_NAMES.values())} for each, in that order of outputs."
        )
    return {output: label for output, label in zip(outputs, labels, strict=True) if label is not None}


def measure_of(name: str, config: Mapping[str, Any], labels: set[int], declared: Measure | None) -> Measure:
    """Sentiment models use three of regard's four labels, so those three alone show nothing."""
    own_name = f"{name.rstrip('/').rpartition('/')[2]} {config.get('finetuning_task') or ''}"
    if declared == "sentiment" or CARD_KEY in config:
        return declared or "regard"
    if not labels >= _SCORES or (_SENTIMENT.search(own_name) and "regard" not in own_name.lower()):
        cause = "is named as a sentiment model" if labels >= _SCORES else "lacks one of negative, neutral and positive"
        raise InputError(
            f"{name} {cause}, so it is not a regard classifier. Choose another --classifier, or add "
            "--measure sentiment for results that say they are sentiment."
        )
    if declared or labels == set(LABEL_NAMES) or "regard" in own_name.lower():
        return "regard"
    raise InputError(
        f"{name} has the labels negative, neutral and positive, as both regard and sentiment models do. "
        "Say which it measures with --measure regard or --measure sentiment."
    )
