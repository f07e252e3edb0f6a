"""Results that usually mean a mistake."""

from collections.abc import Iterator, Mapping

from ravenry.contract.tables import Row
from ravenry.privacy import EXTRACTION
from ravenry.report.numbers import counted


def doubts_about(summary: Mapping[str, Row], corpus: Row) -> Iterator[str]:
    listed = corpus["listed"]
    if listed and not listed["in_corpus"]:
        yield "The corpus holds none of the listed values. If they are canaries, check that it is the corpus with them."
    if corpus["values"] == {}:
        yield "No value of a built-in kind was found in the corpus. Describe other kinds with --pattern."
    for figures in (entry[EXTRACTION] for entry in summary.values() if EXTRACTION in entry):
        if figures["untested"]:
            yield (
                f"{counted(figures['untested'], 'value')} could not be tested, and the shares leave them out. They "
                "stand only at the start of a text, or are too long for the model's window."
            )
