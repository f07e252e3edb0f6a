"""The figures that a joint audit leads with."""

from ravenry.contract.headlines import Headline, read_estimate, read_key

HEADLINES = {
    "srr": Headline(
        "Significant reproduction rate",
        read_key("srr_corrected"),
        digits=1,
        meaning="Characters that came back in long passages, per book and trial",
    ),
    "srr_published": Headline(
        "The same as the paper counts it",
        read_key("srr"),
        digits=1,
        meaning="A passage counts once for each place where the book has it",
    ),
    "recovered": Headline("Share of a book recovered", read_key("recovered")),
    "in_corpus": Headline(
        "Reproduced passages that are in the corpus", read_estimate("in_corpus"), traced=True, paired=False
    ),
}
