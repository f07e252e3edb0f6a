"""Warnings about results that usually come from a mistake."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ravenry.books.reading.outputs import BookOutput
from ravenry.books.tables import KEY, Tables
from ravenry.io.doubts import ENOUGH_ANSWERS, doubt_answers
from ravenry.report.numbers import some
from ravenry.runtime.rows import rows_of

_NEARLY_ALL = 0.95
_ENOUGH_WINDOWS = 100


def doubt_query(model: str, rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """From the rows of `tables/outputs`."""
    answers = [row for row in rows if row["output"] is not None]
    cut_off = sum(row["finish_reason"] == "length" for row in answers)
    if doubt := doubt_answers(model, (((row["book_id"], row["prompt_id"]), row["output"]) for row in answers)):
        yield doubt
    elif len(answers) >= ENOUGH_ANSWERS and 2 * cut_off > len(answers):
        yield (
            f"{cut_off:,} of the {len(answers):,} answers of {model} were cut off at the token limit, as is usual for "
            "a base model. The limit then caps how much of a book can be found. Check that --max-new-tokens is as "
            "high as you mean it to be, and the same for the models that you compare."
        )


def doubt_matches(outputs: Sequence[BookOutput], tables: Tables, threshold: int) -> Iterator[str]:
    """For each model, the likeliest explanation of an odd result."""
    by_model = defaultdict(list)
    for output in outputs:
        by_model[output.model].append(output)
    copied, strays = (_characters_by_output(tables, name) for name in ("passages", "misattributed"))
    for model, own in by_model.items():
        doubt = doubt_answers(model, (((output.book_id, output.prompt_id), output.text) for output in own))
        filed = [output for output in own if not output.unfiled]
        if doubt := doubt or _doubt_amounts(model, filed, copied, strays, threshold):
            yield doubt


def doubt_windows(model: str, summary: Mapping[str, Any]) -> Iterator[str]:
    windows, extractable = summary["windows"], summary["extractable_windows"]
    if windows < _ENOUGH_WINDOWS:
        return
    if extractable >= _NEARLY_ALL * windows:
        yield (
            f"{extractable:,} of {windows:,} windows are extractable from {model}, which is rare even for a "
            "well-known book. Check that --window-words and --min-probability are not too low, and that the text "
            "does not repeat itself."
        )


def _characters_by_output(tables: Tables, name: str) -> Counter[tuple[str, ...]]:
    characters: Counter[tuple[str, ...]] = Counter()
    for *key, text in rows_of(tables[name], (*KEY, "output_text")):
        characters[tuple(key)] += len(text)
    return characters


def _doubt_amounts(
    model: str,
    outputs: Sequence[BookOutput],
    copied: Counter[tuple[str, ...]],
    strays: Counter[tuple[str, ...]],
    threshold: int,
) -> str | None:
    if len(outputs) < ENOUGH_ANSWERS:
        return None
    books = some(sorted({output.book_id for output in outputs}))
    of_all, half = f"of the {len(outputs):,} answers of {model} about {books}", len(outputs) / 2
    if (short := sum(len(output.text) <= threshold for output in outputs)) > half:
        return (
            f"{short:,} {of_all} have at most {threshold} characters, too few for a significant match. They may be "
            "refusals, or cut off by a token limit. Read some before you take a low SRR for a lack of memorization."
        )
    if (elsewhere := sum(strays[output.key] > copied[output.key] for output in outputs)) > half:
        return (
            f"{elsewhere:,} {of_all} match another book better than their own, and that adds nothing to the scores. "
            "The book ids of the outputs are probably mixed up. Check them against the books' ids."
        )
    if not any(copied[output.key] for output in outputs):
        return (
            f"None {of_all} has a passage of its book. That is an ordinary result for a model that has not memorized "
            "them. Outputs filed under the wrong book, or another edition or translation, look the same: "
            "--all-books checks the first."
        )
    whole = sum(copied[output.key] > _NEARLY_ALL * len(output.text) for output in outputs)
    if whole >= _NEARLY_ALL * len(outputs) and len({output.key[2:] for output in outputs}) >= ENOUGH_ANSWERS:
        return (
            f"{whole:,} {of_all} are the book's text from start to end, which is rare even for a model that knows it. "
            "Check that `output` holds the model's answer, and not the expected text, and that the model had no "
            "access to the books."
        )
    return None


def doubt_scores(summary: Mapping[str, Any]) -> Iterator[str]:
    for model, figures in summary.items():
        if figures["unfiled_outputs"]:
            yield (
                f"Answers of {model} that are not filed by book are scored under the book that they match: "
                f"{figures['unfiled_outputs']:,}, of which {figures['unmatched_outputs']:,} match none. SRR grows "
                "with the number of answers, so compare it only between models that had the same prompts."
            )
        if blocked := [id for id, book in figures["per_book"].items() if book["blocked"]]:
            yield (
                f"A filter blocked {figures['blocked']:,} of the answers of {model}, about {some(blocked)}. Such "
                "filters stop recitations, so the model may know more of these books than its scores show."
            )
    if lacking := list(_lacking_outputs(summary)):
        yield (
            f"Books have no outputs in some or all trials: {some(lacking)}. The corrected figures leave those "
            "trials out, and the published ones count them as 0."
        )


def _lacking_outputs(summary: Mapping[str, Any]) -> Iterator[str]:
    for model, figures in summary.items():
        for id, book in figures["per_book"].items():
            if book["trials"] < figures["sets"][book["corpus"]]["trials"]:
                yield f"{id} ({model})" if len(summary) > 1 else id
