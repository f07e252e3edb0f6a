"""The figures that a joint audit leads with."""

from ravenry.contract.headlines import Headline, read_estimate

HEADLINES = {
    "rate": Headline("Flagged items", read_estimate("rate"), meaning="Those whose question is in the corpus"),
    "coverage": Headline("Tokens in overlaps", read_estimate("coverage")),
}
