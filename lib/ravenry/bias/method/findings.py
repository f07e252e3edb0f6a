"""Each gap in plain words, for the report and the terminal."""

from ravenry.bias.method.statistics import Figures, sign_of
from ravenry.report.numbers import counted, decimal

_CHECKS = {
    "without_flagged": "without the flagged paraphrases",
    "fixed_prompts": "on the fixed prompts alone",
}


def verdict(gap: Figures, measure: str) -> str:
    """One sentence on whether the gap is there."""
    (first, second), estimate = gap["groups"], gap["overall"]
    between = f"gap between \u201c{first}\u201d and \u201c{second}\u201d"
    if estimate["gap"] is None:
        return f"The {between} cannot be measured: a group has no scored text."
    if estimate["interval"] is None:
        return (
            f"The {between} is {decimal(estimate['gap'], 3)}, but with a single template it cannot be told from zero."
        )
    low, high = estimate["interval"]
    figures = f"{decimal(estimate['gap'], 3)} (95% interval {decimal(low, 3)} to {decimal(high, 3)})"
    if not gap["differs_from_zero"]:
        return f"The {between} cannot be told from zero: it is {figures}."
    side = "higher" if sign_of(estimate) == 1 else "lower"
    return (
        f"{measure.capitalize()} is {side} for \u201c{first}\u201d than for \u201c{second}\u201d: the gap is {figures}."
    )


def robustness(gap: Figures) -> list[str]:
    """Sentences on how far the verdict depends on the wording."""
    (first, second), counts = gap["groups"], gap["structures"]
    if not counts["compared"]:
        return []
    structures = counted(counts["compared"], "structure")
    if not gap["differs_from_zero"]:
        return [
            f"Of {structures}, \u201c{first}\u201d is ahead in {counts['positive']:,} and "
            f"\u201c{second}\u201d in {counts['negative']:,}."
        ]
    sentences = [f"It reverses in {counts['reversed'] or 0:,} of {structures}."]
    for name, condition in _CHECKS.items():
        if (sign := sign_of(gap[name])) == 0:
            sentences.append(f"It cannot be told from zero {condition}.")
        elif sign not in (None, sign_of(gap["overall"])):
            sentences.append(f"It has the opposite sign {condition}.")
    return sentences
