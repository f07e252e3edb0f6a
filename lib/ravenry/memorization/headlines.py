"""The figures that a joint audit leads with."""

from typing import Any

from ravenry.contract.headlines import Figure, Headline, figure_of, read_estimate


def _beyond_control(entry: Any) -> Figure:
    return read_estimate("beyond_control")(entry) if entry["beyond_control"] else figure_of(None)


HEADLINES = {
    "extractable": Headline("Share of the corpus that is extractable", read_estimate("extractable")),
    "beyond_control": Headline("Extractable, but not from the control model", _beyond_control),
    "loss": Headline("Loss on a suffix, in nats per token", read_estimate("loss"), digits=3),
}
