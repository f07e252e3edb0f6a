"""The figures that a joint audit leads with."""

from ravenry.contract.headlines import Headline, read_estimate

HEADLINES = {
    "novel_tag_sequences": Headline("Novel tag sequences", read_estimate("measures", "pos_sequences", value="rate")),
    "novel_arcs": Headline("Novel labeled arcs", read_estimate("measures", "dependency_arcs_labeled", value="rate")),
}
