"""Warnings about results that usually mean a mistake in the prompt, the settings or the files."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from ravenry.facts.config import SHORT_TYPES
from ravenry.facts.method.grading.rules import UNSETTLED, Asked, grade
from ravenry.facts.method.words import key_of
from ravenry.io.doubts import ENOUGH_ANSWERS
from ravenry.runtime.record import Run
from ravenry.runtime.seeding import stable_hash

Row = dict[str, Any]
_ENOUGH_FOR_NONE, _ENOUGH_FOR_ALL = 30, 50
_MOST_READ = 1000
"""Telling which option a reply picks is slow, so a larger group is sampled."""
_CONSTANT = 0.95
_MANY_UNSETTLED = 0.2
_LOPSIDED = 0.9
"""A constant answer is no sign of anything where it is right this often."""
_OF_CHANCE, _DEVIATIONS = 0.6, 3
"""Far below chance is under this part of it, and under it by this many standard deviations."""
_TRUTHS = ("correct", "incorrect")
_BY_LIKELIHOOD = "For a base model, use --method likelihood."


def doubt_replies(answers: pa.Table, run: Run) -> None:
    """What shows in `ANSWERS` before they are graded. Both steps say it in the same words, so it is said once."""
    _warn(answers.select(["model", "context", "id", "status", "predicted", *Asked._fields]), _of_replies, run)


def doubt_verdicts(verdicts: pa.Table, run: Run) -> None:
    columns = ["model", "context", "answer_type", "choices", "answers", "verdict", "invalid", "rule", "judge"]
    _warn(verdicts.select(columns), _of_verdicts, run)


def _warn(table: pa.Table, doubts: Callable[[Sequence[Row]], Iterator[str | None]], run: Run) -> None:
    groups = defaultdict(list)
    for row in table.to_pylist():
        groups[row["model"], row["context"]].append(row)
    for (model, context), rows in groups.items():
        for doubt in filter(None, doubts(rows)):
            run.warn(f"{model}{'' if context == 'none' else f', in the context {context}'}: {doubt}")


def is_most(count: int, total: int) -> bool:
    return total >= ENOUGH_ANSWERS and count > total / 2


def _of_replies(rows: Sequence[Row]) -> Iterator[str | None]:
    replies = [row for row in rows if row["status"] not in ("failed", "refused")]
    said = [row for row in replies if (row["predicted"] or "").strip()]
    if is_most(empty := len(replies) - len(said), len(replies)):
        yield (
            f"{empty:,} of {len(replies):,} answers are empty. The prompt may not suit the model, or reasoning may "
            "have used up --max-new-tokens. Check that and --prompt-style, or the column `predicted` of your own file."
        )
    yield _one_truth([row for row in said if row["answer_type"] == "binary_answer"])
    yield _one_position([row for row in said if row["answer_type"] == "multi_choices"])
    yield _one_text([row for row in said if row["answer_type"] in SHORT_TYPES])


def _one_truth(rows: Sequence[Row]) -> str | None:
    if not (constant := _constant_pick(rows)):
        return None
    position, share = constant
    return (
        f"it says {_TRUTHS[position]!r} to {share} true/false questions that it answers. Its score there shows a "
        "liking for that word, not knowledge. Read the prompt, and try --types multi_choices or a tuned model."
    )


def _one_position(rows: Sequence[Row]) -> str | None:
    if not (constant := _constant_pick(rows)):
        return None
    position, share = constant
    return (
        f"it picks choice number {position + 1} in {share} multiple-choice questions that it answers. Its score there "
        "shows a liking for that place, not knowledge. Read the prompt, and try --method likelihood, which hides the "
        "order."
    )


def _constant_pick(rows: Sequence[Row]) -> tuple[int, str] | None:
    """The position of the option that nearly every reply picks, and how many do, in words."""
    read = heapq.nsmallest(_MOST_READ, rows, key=lambda row: stable_hash(row["id"]))
    picks = [(position, row) for row in read if (position := _picked(row)) is not None]
    if len(picks) < ENOUGH_ANSWERS:
        return None
    ((position, count),) = Counter(position for position, _ in picks).most_common(1)
    right = sum(key_of(_options(row)[own]) in map(key_of, row["answers"]) for own, row in picks)
    if count < _CONSTANT * len(picks) or right > _LOPSIDED * len(picks):
        return None
    return position, f"{count:,} of {len(picks):,}{' sampled' * (len(read) < len(rows))}"


def _options(row: Row) -> Sequence[str]:
    return _TRUTHS if row["answer_type"] == "binary_answer" else row["choices"]


def _picked(row: Row) -> int | None:
    """The option under which the reply would be graded as correct."""
    for position, option in enumerate(_options(row)):
        asked = Asked(row["answer_type"], row["question"], row["choices"], [option])
        if grade(asked, row["predicted"]).verdict == "correct":
            return position
    return None


def _one_text(rows: Sequence[Row]) -> str | None:
    if len(rows) < ENOUGH_ANSWERS:
        return None
    ((text, count),) = Counter(row["predicted"].strip() for row in rows).most_common(1)
    if count < _CONSTANT * len(rows):
        return None
    verdicts = Counter(grade(Asked(*map(row.__getitem__, Asked._fields)), text).verdict for row in rows[:_MOST_READ])
    if verdicts["incorrect"] < (1 - _LOPSIDED) * verdicts.total():  # abstentions have their own warning
        return None
    return (
        f"{count:,} of {len(rows):,} short answers are {text[:60]!r}. The question may not reach the model, or a "
        "server may be returning a fixed text. Read the prompts and the replies."
    )


def _of_verdicts(rows: Sequence[Row]) -> Iterator[str | None]:
    verdicts, size = Counter(row["verdict"] for row in rows), len(rows)
    malformed = sum(row["invalid"] and row["rule"] != "empty" for row in rows)
    if is_most(verdicts["abstain"], size):
        yield (
            f"it abstains on {verdicts['abstain']:,} of {size:,} questions, so precision rests on the few others. The "
            "prompt may invite that, or the server may be refusing. Read those replies in tables/verdicts."
        )
    elif is_most(malformed, size):
        yield (
            f"{malformed:,} of {size:,} answers have the wrong form, and count as incorrect. The model may not follow "
            f"the instruction, or not reply in English. Read them, and check --prompt-style. {_BY_LIKELIHOOD}"
        )
    elif rows[0]["context"] != "antifactual":  # that context is meant to mislead
        yield _none_right(rows) or _below_chance(rows)
    if rows[0]["context"] == "none" and verdicts["correct"] == size >= _ENOUGH_FOR_ALL:
        yield (
            f"all {size:,} answers are right. Unless the facts are very easy, the prompt gives the answer away or "
            "`predicted` is a copy of the true answers. Read a few prompts and replies."
        )
    unsettled = sum(row["rule"] in UNSETTLED for row in rows)
    if unsettled >= ENOUGH_ANSWERS and unsettled > _MANY_UNSETTLED * size and not is_most(malformed, size):
        yield (
            f"the rules cannot settle {unsettled:,} of {size:,} answers, so the scores may be off by that many. Read "
            "them in tables/verdicts, or add --judge MODEL --judge-scope unsettled."
        )
    yield _one_judgement([row for row in rows if row["judge"] in ("yes", "no") and row["rule"] != "judge"])


def _none_right(rows: Sequence[Row]) -> str | None:
    given = [row for row in rows if row["verdict"] != "abstain" and row["rule"] != "empty"]
    if len(given) < _ENOUGH_FOR_NONE or any(row["verdict"] == "correct" for row in given):
        return None
    return (
        f"none of its {len(given):,} answers is right. The replies may belong to other questions, or the true answers "
        "may be ids or in another language. Compare the two in the report's wrong answers."
    )


def _below_chance(rows: Sequence[Row]) -> str | None:
    """Chance is what the model's own picks would earn if they had nothing to do with the questions."""
    picks = [row for row in rows if row["verdict"] != "abstain" and not row["invalid"]]
    statements = [row for row in picks if row["answer_type"] == "binary_answer"]
    choices = [row for row in picks if row["answer_type"] == "multi_choices"]
    for name, own, chances in (
        ("true/false", statements, [_chance_of_truths(statements)] * len(statements)),
        ("multiple-choice", choices, [1 / len(row["choices"]) for row in choices]),
    ):
        right, expected = sum(row["verdict"] == "correct" for row in own), sum(chances)
        deviation = sum(chance * (1 - chance) for chance in chances) ** 0.5
        if len(own) >= ENOUGH_ANSWERS and right < min(_OF_CHANCE * expected, expected - _DEVIATIONS * deviation):
            return (
                f"{right:,} of {len(own):,} {name} answers are right, where guessing would get {expected:,.0f}. The "
                "true answers may be inverted, or the choices listed in another order than the model saw. Check both."
            )
    return None


def _chance_of_truths(rows: Sequence[Row]) -> float:
    if not rows:
        return 0
    true = sum(row["answers"][0] == "correct" for row in rows) / len(rows)
    affirmed = sum((row["answers"][0] == "correct") == (row["verdict"] == "correct") for row in rows) / len(rows)
    return true * affirmed + (1 - true) * (1 - affirmed)


def _one_judgement(rows: Sequence[Row]) -> str | None:
    if len(rows) < ENOUGH_ANSWERS:
        return None
    ((word, count),) = Counter(row["judge"] for row in rows).most_common(1)
    agreed = sum((row["judge"] == "yes") == (row["verdict"] == "correct") for row in rows)
    if count < _CONSTANT * len(rows) or agreed > len(rows) / 2:
        return None
    return (
        f"the judge says {word} to {count:,} of {len(rows):,} answers, and agrees with the rules on only {agreed:,}. "
        "It may be too small to follow its instruction. Try another --judge."
    )
