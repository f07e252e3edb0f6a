"""Warnings about results that usually mean a mistake in the prompt, the settings or the files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract.tables import Row
from ravenry.facts.config import SHORT_TYPES
from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import UNSETTLED, Asked
from ravenry.facts.method.words import key_of
from ravenry.io.doubts import ENOUGH_ANSWERS
from ravenry.runtime.record import Run
from ravenry.runtime.rows import row_hashes, rows_of

_ENOUGH_FOR_NONE, _ENOUGH_FOR_ALL = 30, 50
_MOST_READ = 1000
"""The replies of a larger group are sampled."""
_SAMPLES = {"binary_answer": ["binary_answer"], "multi_choices": ["multi_choices"], "short": SHORT_TYPES}
_OF_REPLY = {"model", "context", "id", "position", "status", "predicted", "pick", *Asked._fields}
_CONSTANT = 0.95
_MANY_UNSETTLED = 0.2
_LOPSIDED = 0.9
"""A constant answer is no sign of anything where it is right this often."""
_OF_CHANCE, _DEVIATIONS = 0.6, 3
"""Far below chance is under this part of it, and under it by this many standard deviations."""
_TRUTHS = ("correct", "incorrect")
_BY_LIKELIHOOD = "For a base model, use --method likelihood."


class _Kind(NamedTuple):
    """All that the doubts need to know of a verdict."""

    answer_type: str
    choices: int
    is_true: bool
    verdict: str
    invalid: bool
    rule: str
    judge: str | None


_Kinds = Counter[_Kind]


@dataclass
class _Replies:
    """What the doubts need to know of one model's replies in one context."""

    given: int = 0
    said: Counter[str] = field(default_factory=Counter)
    """How many are not empty, by type."""
    sampled: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    """The replies with the least hashes of their ids, by type. Short answers are one type."""

    def add(self, replies: pa.Table) -> None:
        replies = replies.filter(~pc.field("status").isin(["failed", "refused", "blocked"]))
        said = replies.filter(pc.utf8_trim_whitespace(pc.field("predicted")) != "")
        self.given += len(replies)
        for name, types in _SAMPLES.items():
            own = said.filter(pc.field("answer_type").isin(types))
            hashes = row_hashes(own.select(["id"]))
            least = np.argsort(hashes, kind="stable")[:_MOST_READ]
            self.said[name] += len(own)
            self._draw(name, own.take(least).append_column("hash", pa.array(hashes[least])).to_pylist())

    def update(self, other: _Replies) -> None:
        self.given += other.given
        self.said += other.said
        for name, drawn in other.sampled.items():
            self._draw(name, drawn)

    def _draw(self, name: str, more: list[Row]) -> None:
        self.sampled[name] = sorted(self.sampled[name] + more, key=itemgetter("hash", "position"))[:_MOST_READ]


@dataclass
class Doubts:
    """By model and context, the sums that warnings are drawn from. Tasks may each make their own."""

    replies: dict[tuple[str, str], _Replies] = field(default_factory=lambda: defaultdict(_Replies))
    verdicts: dict[tuple[str, str], _Kinds] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, piece: pa.Table) -> None:
        """Count a piece of `GRADED`."""
        self.add_replies(piece)
        self._add_verdicts(piece.filter(pc.field("verdict").is_valid()))

    def add_replies(self, answers: pa.Table) -> None:
        """Count a piece of `ANSWERS`, which need not have been graded."""
        own = answers.select([name for name in answers.column_names if name in _OF_REPLY])
        runs = own.group_by(["model", "context"], use_threads=False).aggregate([])
        for model, context in rows_of(runs, ["model", "context"]):
            is_theirs = (pc.field("model") == model) & (pc.field("context") == context)
            self.replies[model, context].add(own.filter(is_theirs))

    def _add_verdicts(self, verdicts: pa.Table) -> None:
        own = verdicts.append_column("is_true", pc.equal(pc.list_element(verdicts["answers"], 0), "correct"))
        own = own.drop_columns("choices").append_column("choices", pc.list_value_length(verdicts["choices"]))
        keys = ["model", "context", *_Kind._fields]
        kinds = own.group_by(keys, use_threads=False).aggregate([([], "count_all")])
        for model, context, *kind, count in rows_of(kinds, [*keys, "count_all"]):
            self.verdicts[model, context][_Kind(*kind)] += count

    def update(self, other: Doubts) -> None:
        for key, replies in other.replies.items():
            self.replies[key].update(replies)
        for key, kinds in other.verdicts.items():
            self.verdicts[key].update(kinds)

    def tell(self, run: Run) -> None:
        """Asking and grading say what shows in the replies in the same words, so it is said once."""
        for model, context in sorted(self.replies):
            _warn(model, context, _of_replies(self.replies[model, context]), run)
        for model, context in sorted(self.verdicts):
            _warn(model, context, _of_verdicts(self.verdicts[model, context], context), run)


def doubt_replies(answers: Iterable[pa.Table], run: Run) -> None:
    """Warn of what shows in pieces of `ANSWERS` before they are graded."""
    doubts = Doubts()
    for piece in answers:
        doubts.add_replies(piece)
    doubts.tell(run)


def _warn(model: str, context: str, doubts: Iterable[str | None], run: Run) -> None:
    for doubt in filter(None, doubts):
        run.warn(f"{model}{'' if context == 'none' else f', in the context {context}'}: {doubt}")


def _where(kinds: _Kinds, holds: Callable[[_Kind], bool]) -> _Kinds:
    return Counter({kind: count for kind, count in kinds.items() if holds(kind)})


def _count(kinds: _Kinds, holds: Callable[[_Kind], bool]) -> int:
    return _where(kinds, holds).total()


def is_most(count: int, total: int) -> bool:
    return total >= ENOUGH_ANSWERS and count > total / 2


def _of_replies(replies: _Replies) -> Iterator[str | None]:
    if is_most(empty := replies.given - replies.said.total(), replies.given):
        yield (
            f"{empty:,} of {replies.given:,} answers are empty. The prompt may not suit the model, or reasoning may "
            "have used up --max-new-tokens. Check that and --prompt-style, or the column `predicted` of your own file."
        )
    yield _one_truth(replies)
    yield _one_position(replies)
    yield _one_text(replies)


def _one_truth(replies: _Replies) -> str | None:
    if not (constant := _constant_pick(replies, "binary_answer")):
        return None
    position, share = constant
    return (
        f"it says {_TRUTHS[position]!r} to {share} true/false questions that it answers. Its score there shows a "
        "liking for that word, not knowledge. Read the prompt, and try --types multi_choices or a tuned model."
    )


def _one_position(replies: _Replies) -> str | None:
    if not (constant := _constant_pick(replies, "multi_choices")):
        return None
    position, share = constant
    return (
        f"it picks choice number {position + 1} in {share} multiple-choice questions that it answers. Its score there "
        "shows a liking for that place, not knowledge. Read the prompt, and try --method likelihood, which hides the "
        "order."
    )


def _constant_pick(replies: _Replies, type: str) -> tuple[int, str] | None:
    """The position of the option that nearly every reply picks, and how many do, in words."""
    read = replies.sampled[type]
    picks = [(position, row) for row in read if (position := _picked(row)) is not None]
    if len(picks) < ENOUGH_ANSWERS:
        return None
    ((position, count),) = Counter(position for position, _ in picks).most_common(1)
    right = sum(key_of(_options(row)[own]) in map(key_of, row["answers"]) for own, row in picks)
    if count < _CONSTANT * len(picks) or right > _LOPSIDED * len(picks):
        return None
    return position, _share_of(count, len(picks), replies, type)


def _share_of(count: int, total: int, replies: _Replies, type: str) -> str:
    is_sample = len(replies.sampled[type]) < replies.said[type]
    return f"{count:,} of {total:,}{' sampled' * is_sample}"


def _options(row: Row) -> Sequence[str]:
    return _TRUTHS if row["answer_type"] == "binary_answer" else row["choices"]


def _picked(row: Row) -> int | None:
    return row["pick"] if "pick" in row else grade(_asked(row), row["predicted"]).pick


def _asked(row: Row) -> Asked:
    return Asked(*(row[name] for name in Asked._fields))


def _one_text(replies: _Replies) -> str | None:
    read = replies.sampled["short"]
    if len(read) < ENOUGH_ANSWERS:
        return None
    ((text, count),) = Counter(row["predicted"].strip() for row in read).most_common(1)
    if count < _CONSTANT * len(read):
        return None
    verdicts = Counter(grade(_asked(row), text).verdict for row in read)
    if verdicts["incorrect"] < (1 - _LOPSIDED) * verdicts.total():  # abstentions have their own warning
        return None
    return (
        f"{_share_of(count, len(read), replies, 'short')} short answers are {text[:60]!r}. The question may not "
        "reach the model, or a server may be returning a fixed text. Read the prompts and the replies."
    )


def _of_verdicts(kinds: _Kinds, context: str) -> Iterator[str | None]:
    size, abstained = kinds.total(), _count(kinds, lambda kind: kind.verdict == "abstain")
    malformed = _count(kinds, lambda kind: kind.invalid and kind.rule != "empty")
    if is_most(abstained, size):
        yield (
            f"it abstains on {abstained:,} of {size:,} questions, so precision rests on the few others. The "
            "prompt may invite that, or the server may be refusing. Read those replies in tables/verdicts."
        )
    elif is_most(malformed, size):
        yield (
            f"{malformed:,} of {size:,} answers have the wrong form, and count as incorrect. The model may not follow "
            f"the instruction, or not reply in English. Read them, and check --prompt-style. {_BY_LIKELIHOOD}"
        )
    elif context != "antifactual":  # that context is meant to mislead
        yield _none_right(kinds) or _below_chance(kinds)
    if context == "none" and _count(kinds, _is_right) == size >= _ENOUGH_FOR_ALL:
        yield (
            f"all {size:,} answers are right. Unless the facts are very easy, the prompt gives the answer away or "
            "`predicted` is a copy of the true answers. Read a few prompts and replies."
        )
    unsettled = _count(kinds, lambda kind: kind.rule in UNSETTLED)
    if unsettled >= ENOUGH_ANSWERS and unsettled > _MANY_UNSETTLED * size and not is_most(malformed, size):
        yield (
            f"the rules cannot settle {unsettled:,} of {size:,} answers, so the scores may be off by that many. Read "
            "them in tables/verdicts, or add --judge MODEL --judge-scope unsettled."
        )
    yield _one_judgement(_where(kinds, lambda kind: kind.judge in ("yes", "no") and kind.rule != "judge"))


def _is_right(kind: _Kind) -> bool:
    return kind.verdict == "correct"


def _none_right(kinds: _Kinds) -> str | None:
    given = _where(kinds, lambda kind: kind.verdict != "abstain" and kind.rule != "empty")
    if given.total() < _ENOUGH_FOR_NONE or any(map(_is_right, given)):
        return None
    return (
        f"none of its {given.total():,} answers is right. The replies may belong to other questions, or the true "
        "answers may be ids or in another language. Compare the two in the report's wrong answers."
    )


def _below_chance(kinds: _Kinds) -> str | None:
    """Chance is what the model's own picks would earn if they had nothing to do with the questions."""
    picks = _where(kinds, lambda kind: kind.verdict != "abstain" and not kind.invalid)
    statements = _where(picks, lambda kind: kind.answer_type == "binary_answer")
    choices = _where(picks, lambda kind: kind.answer_type == "multi_choices")
    for name, own, chances in (
        ("true/false", statements, [(_chance_of_truths(statements), statements.total())]),
        ("multiple-choice", choices, [(1 / kind.choices, count) for kind, count in choices.items()]),
    ):
        right, expected = _count(own, _is_right), sum(count * chance for chance, count in chances)
        deviation = sum(count * chance * (1 - chance) for chance, count in chances) ** 0.5
        if own.total() >= ENOUGH_ANSWERS and right < min(_OF_CHANCE * expected, expected - _DEVIATIONS * deviation):
            return (
                f"{right:,} of {own.total():,} {name} answers are right, where guessing would get {expected:,.0f}. The "
                "true answers may be inverted, or the choices listed in another order than the model saw. Check both."
            )
    return None


def _chance_of_truths(kinds: _Kinds) -> float:
    if not kinds:
        return 0
    true = _count(kinds, lambda kind: kind.is_true) / kinds.total()
    affirmed = _count(kinds, lambda kind: kind.is_true == _is_right(kind)) / kinds.total()
    return true * affirmed + (1 - true) * (1 - affirmed)


def _one_judgement(kinds: _Kinds) -> str | None:
    if (size := kinds.total()) < ENOUGH_ANSWERS:
        return None
    approved = _count(kinds, lambda kind: kind.judge == "yes")
    count, word = max((approved, "yes"), (size - approved, "no"))
    agreed = _count(kinds, lambda kind: (kind.judge == "yes") == _is_right(kind))
    if count < _CONSTANT * size or agreed > size / 2:
        return None
    return (
        f"the judge says {word} to {count:,} of {size:,} answers, and agrees with the rules on only {agreed:,}. "
        "It may be too small to follow its instruction. Try another --judge."
    )
