"""Results that usually mean a mistake."""

from collections.abc import Iterator
from typing import Any

from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.pipeline.sampling import Drawn
from ravenry.report.numbers import counted


def doubt_sample(drawn: Drawn, options: MemorizationOptions) -> Iterator[str]:
    if len(drawn.samples) < options.samples:
        windows = drawn.corpus["windows"] + drawn.corpus["short_documents"]
        yield f"The corpus has only {counted(windows, 'window')}, and all of them were tested."
    if seen := sum(sample.count > 0 for sample in drawn.held_out):
        yield (
            f"{seen:,} of {counted(len(drawn.held_out), 'held-out window')} are in the corpus. "
            "They are left out of the test of the membership scores."
        )


def doubt_model(name: str, figures: dict[str, Any]) -> Iterator[str]:
    if not figures["extracted"]:
        yield (
            f"No window was extracted from {name}. That is usual for a small model and for text seen once. It also "
            "happens if the model was trained on other text, or on this text cleaned or formatted in another way."
        )
    elif figures["extractable"]["value"] > 0.5 and not figures["control"]:
        yield (
            f"Most windows were extracted from {name}. Text that any model can predict, such as counting or loops, "
            "is not memorized. Name a model that never saw the corpus with --control."
        )
