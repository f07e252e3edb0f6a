"""The figures that a joint audit leads with."""

from typing import Any

from ravenry.contract.headlines import Figure, Headline, figure_of, read_estimate


def _novel_4grams(entry: Any) -> Figure:
    ngrams = entry["training"]["ngrams"]
    return figure_of(ngrams["novelty"][3], ngrams["novelty_interval"][3]) if 4 in ngrams["n"] else figure_of(None)


def _near_copied(entry: Any) -> Figure:
    return read_estimate("near_copied")(entry) if entry.get("near_copied") else figure_of(None)


HEADLINES = {
    "novel_4grams": Headline("Novel 4-grams", _novel_4grams, meaning="Runs of four tokens that the corpus never has"),
    "copied": Headline(
        "Tokens in copied spans",
        read_estimate("copied"),
        traced=True,
        meaning="Long runs that one document has exactly",
    ),
    "near_copied": Headline(
        "Words in near copies",
        _near_copied,
        traced=True,
        meaning="Passages that one document has, exactly or with edits",
    ),
    "longest_copy": Headline(
        "Longest copy, in tokens", lambda entry: figure_of(entry["longest"]), traced=True, digits=0, paired=False
    ),
}
