"""The figures that a joint audit leads with."""

from ravenry.contract.headlines import Headline, read_estimate, read_percentage

HEADLINES = {
    "accuracy": Headline(
        "Accuracy", read_percentage("overall"), meaning="How often the grammatical sentence of a pair is preferred"
    ),
    "accuracy_unseen": Headline(
        "Without pairs that are in the corpus", read_estimate("accuracy", "not_in_corpus"), traced=True
    ),
    "accuracy_against_counts": Headline(
        "Where n-gram counts mislead", read_estimate("accuracy", "counts_favour_bad"), traced=True
    ),
}
