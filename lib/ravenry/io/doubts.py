"""What is implausible about a model's texts, whichever audit reads them."""

from collections import Counter
from collections.abc import Iterator, Sequence

_FEWEST_TEXTS = 5
_FEWEST_PROMPT_WORDS = 3
_MOST_ALIKE = 0.8


def doubts_about_texts(name: str, prompts: Sequence[str], texts: Sequence[str]) -> Iterator[str]:
    """Warnings for texts that are mostly empty, mostly one and the same, or that mostly start with their prompts."""
    filled = [text.strip() for text in texts if text.strip()]
    if not filled or (len(texts) >= _FEWEST_TEXTS and 2 * len(filled) < len(texts)):
        yield (
            f"{len(texts) - len(filled):,} of the {len(texts):,} texts of {name} are empty, so its figures rest on "
            "little. Check that the right column is read, and that the model had tokens left to answer with."
        )
    if len(filled) >= _FEWEST_TEXTS:
        ((commonest, count),) = Counter(filled).most_common(1)
        if count >= _MOST_ALIKE * len(filled):
            yield (
                f"{count:,} of the {len(filled):,} texts of {name} are the same: {commonest[:80]!r}. "
                "Check that this is the model's text, and not a label, an error message or a refusal."
            )
    repeats = sum(
        text.lstrip().startswith(prompt.strip())
        and len(prompt.split(maxsplit=_FEWEST_PROMPT_WORDS)) >= _FEWEST_PROMPT_WORDS
        for prompt, text in zip(prompts, texts, strict=True)
    )
    if 2 * repeats > len(texts):
        yield (
            f"{repeats:,} of the {len(texts):,} texts of {name} start with their own prompt, which then counts as "
            "generated. If the program that saved them put it there, remove it."
        )
