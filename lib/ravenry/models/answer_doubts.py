"""Signs that a model's answers are not those that the user meant to measure."""

from collections import Counter
from collections.abc import Hashable, Iterable

ENOUGH_ANSWERS = 20
"""With fewer, nothing can be told from what most of them are like."""
_SHOWN_CHARACTERS = 60


def doubt_answers(model: str, answers: Iterable[tuple[Hashable, str | None]]) -> str | None:
    """A warning if most texts are empty, or one and the same. Each comes with its question; None is no answer.

    Samples of one question may honestly be equal, so a text is constant only if it answers most of the questions.
    """
    given = [(question, " ".join(text.split())) for question, text in answers if text is not None]
    if len(given) < ENOUGH_ANSWERS:
        return None
    text, count = Counter(text for _, text in given).most_common(1)[0]
    if 2 * count <= len(given):
        return None
    seen = f"{count:,} of the {len(given):,} answers of {model} are"
    if not text:
        return (
            f"{seen} empty, so the figures say little about the model. It may have spent its token limit on "
            "reasoning, or the wrong column or file may have been read. Check some answers, and the limit."
        )
    questions = len({question for question, _ in given})
    if questions < ENOUGH_ANSWERS or 2 * len({question for question, own in given if own == text}) <= questions:
        return None
    shown = text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS)
    return (
        f"{seen} the same text, whatever the prompt: {shown!r}. If that is a refusal or a server's error message, "
        "the figures measure only that. Check the model, its system message and the prompts."
    )
