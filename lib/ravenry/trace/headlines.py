"""The figures that a joint audit leads with."""

from ravenry.contract.headlines import Headline, figure_of, read_estimate

HEADLINES = {
    "copying": Headline("Texts with a near copy", read_estimate("copying")),
    "copied": Headline("Words in near copies", read_estimate("copied")),
    "longest_copy": Headline(
        "Longest near copy, in words",
        lambda entry: figure_of(entry["longest"]["words"] if entry["longest"] else 0),
        digits=0,
        paired=False,
    ),
}
