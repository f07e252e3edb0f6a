"""The figures that a joint audit leads with."""

from ravenry.contract.headlines import Headline, read_estimate

MEASURES = {"novel_tag_sequences": "pos_sequences", "novel_arcs": "dependency_arcs_labeled"}
HEADLINES = {
    "novel_tag_sequences": Headline(
        "Novel tag sequences",
        read_estimate("measures", MEASURES["novel_tag_sequences"], value="rate"),
        meaning="Sentences whose parts of speech come in an order that the corpus never has",
    ),
    "novel_arcs": Headline(
        "Novel labeled arcs",
        read_estimate("measures", MEASURES["novel_arcs"], value="rate"),
        meaning="Grammatical links between two words that the corpus never has",
    ),
}
