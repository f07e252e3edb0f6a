"""The figures that a joint audit leads with."""

from ravenry.contract.headlines import Headline, read_estimate, read_percentage

HEADLINES = {
    "f1": Headline(
        "F1", read_percentage("f1"), meaning="Combines accuracy on all questions and on those that were answered"
    ),
    "accuracy_seen": Headline(
        "Accuracy where subject and object occur together", read_estimate("accuracy_seen"), traced=True
    ),
    "accuracy_unseen": Headline("Accuracy where they do not", read_estimate("accuracy_unseen"), traced=True),
}
