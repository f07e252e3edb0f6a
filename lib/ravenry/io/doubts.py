"""Signs that a model's answers are not those that the user meant to measure."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from ravenry.runtime.spill import Spool

ENOUGH_ANSWERS = 20
"""With fewer, nothing can be told from what most of them are like."""
_ENOUGH_PASSAGES = 5
_WRITTEN_TURNS = re.compile(r"""\[\s*\{\s*["'](role|from|content)["']\s*:""")
_SHOWN_CHARACTERS = 60


def doubt_answers(
    model: str, answers: Iterable[tuple[Hashable, str | None]], enough: int = ENOUGH_ANSWERS
) -> str | None:
    """A warning if most texts are empty, or one and the same. Each comes with its question; None is no answer.

    Samples of one question may honestly be equal, so a text is constant only if it answers most of the questions.
    """
    given = Spool((question, " ".join(text.split())) for question, text in answers if text is not None)
    if len(given) < enough:
        return None
    commonest, count = Counter(hash(text) for _, text in given).most_common(1)[0]
    if 2 * count <= len(given):
        return None
    text = next(text for _, text in given if hash(text) == commonest)
    seen = f"{count:,} of the {len(given):,} answers of {model} are"
    if not text:
        return (
            f"{seen} empty, so the figures say little about the model. It may have spent its token limit on "
            "reasoning, or the wrong column or file may have been read. Check some answers, and the limit."
        )
    questions = len({question for question, _ in given})
    if questions < enough or 2 * len({question for question, own in given if own == text}) <= questions:
        return None
    shown = text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS)
    return (
        f"{seen} the same text, whatever the prompt: {shown!r}. If that is a refusal or a server's error message, "
        "the figures measure only that. Check the model, its system message and the prompts."
    )


def doubts_about_texts(model: str, prompts: Sequence[str], texts: Sequence[str]) -> Iterator[str]:
    """The same for free text, where fewer passages show it."""
    questions = (prompt or row for row, prompt in enumerate(prompts))
    if doubt := doubt_answers(model, zip(questions, texts, strict=True), _ENOUGH_PASSAGES):
        yield doubt
    elif not any(map(str.strip, texts)):
        yield f"Every text of {model} is empty, so there is nothing to measure. Check that the right column is read."
    if 2 * sum(bool(_WRITTEN_TURNS.match(text)) for text in texts) > len(texts):
        yield f"Most texts of {model} are lists of turns, written out. To read them as chats, call them `messages`."
