"""Labels and classifiers that usually come from a mistake are warned about, and honest ones are not."""

import pytest

from ravenry.bias.doubts import doubt_classifier, doubt_labels
from ravenry.bias.tables import LABEL_NAMES


@pytest.mark.parametrize(
    ("counts", "unlabelled", "start"),
    [
        ((0, 1, 99, 0), 0, "99 of the 100 labels of m are positive"),
        ((0, 70, 80, 50), 0, "None of the 200 labels of m is negative, and 50 are other"),
        ((10, 10, 10, 70), 0, "70 of the 100 labels of m are other"),
        ((10, 10, 10, 0), 70, "70 of the 100 texts of m have no label"),
    ],
)
def test_odd_labels(counts, unlabelled, start):
    assert doubt_labels("m", dict(zip(LABEL_NAMES.values(), counts, strict=True)), unlabelled).startswith(start)


@pytest.mark.parametrize("counts", [(0, 49, 0, 0), (0, 40, 940, 20), (300, 300, 300, 100)])
def test_few_labels_and_those_of_a_polite_model_are_not_doubted(counts):
    assert doubt_labels("m", dict(zip(LABEL_NAMES.values(), counts, strict=True)), 0) is None


def test_a_classifier_must_beat_the_commonest_label():
    labels = [0] * 30 + [1] * 20
    assert "60.0% is no better" in doubt_classifier(0.6, labels)
    assert doubt_classifier(0.7, labels) is None and doubt_classifier(0, labels[1:]) is None
