"""Warnings about results that usually mean a mistake in the prompt, the settings or the files."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.facts.config import SHORT_TYPES, TYPES
from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import UNSETTLED, Asked
from ravenry.facts.method.words import key_of
from ravenry.io.doubts import ENOUGH_ANSWERS
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of
from ravenry.runtime.seeding import stable_hash

Row = dict[str, Any]
_ENOUGH_FOR_NONE, _ENOUGH_FOR_ALL = 30, 50
_MOST_READ = 1000
"""The replies of a larger group are sampled."""
_COMMON_TEXTS = 100
"""How many of each piece's most common short answers are counted."""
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
    sampled: dict[str, list[tuple[int, Row]]] = field(default_factory=lambda: defaultdict(list))
    """The replies with the least hashes of their ids, by type."""
    common_short: Counter[str] = field(default_factory=Counter)

    def add(self, replies: pa.Table) -> None:
        replies = replies.filter(~pc.field("status").isin(["failed", "refused", "blocked"]))
        texts = [(text or "").strip() for text in replies["predicted"].to_pylist()]
        said = replies.append_column("text", pa.array(texts, pa.string())).filter(pc.field("text") != "")
        self.given += len(replies)
        self.said.update(said["answer_type"].to_pylist())
        for type in TYPES:
            own = said.filter(pc.field("answer_type") == type)
            hashes = list(map(stable_hash, own["id"].to_pylist()))
            least = heapq.nsmallest(_MOST_READ, range(len(own)), key=hashes.__getitem__)
            drawn = zip((hashes[at] for at in least), own.take(pa.array(least, pa.int64())).to_pylist(), strict=True)
            self._draw(type, drawn)
        short = said.filter(pc.field("answer_type").isin(SHORT_TYPES))
        self.common_short.update(dict(Counter(short["text"].to_pylist()).most_common(_COMMON_TEXTS)))

    def update(self, other: _Replies) -> None:
        self.given += other.given
        self.said += other.said
        self.common_short += other.common_short
        for type, drawn in other.sampled.items():
            self._draw(type, drawn)

    def _draw(self, type: str, more: Iterable[tuple[int, Row]]) -> None:
        self.sampled[type] = heapq.nsmallest(_MOST_READ, [*self.sampled[type], *more], key=itemgetter(0))


@dataclass
class Doubts:
    """By model and context, the sums that warnings are drawn from. Tasks may each make their own."""

    replies: dict[tuple[str, str], _Replies] = field(default_factory=lambda: defaultdict(_Replies))
    verdicts: dict[tuple[str, str], _Kinds] = field(default_factory=lambda: defaultdict(Counter))

    def add_replies(self, answers: pa.Table) -> None:
        own = answers.select(["model", "context", "id", "status", "predicted", *Asked._fields])
        for model, context in dict.fromkeys(rows_of(own, ["model", "context"])):
            is_theirs = (pc.field("model") == model) & (pc.field("context") == context)
            self.replies[model, context].add(own.filter(is_theirs))

    def add_verdicts(self, verdicts: pa.Table) -> None:
        own = verdicts.select(["model", "context", "answer_type", "verdict", "invalid", "rule", "judge"])
        own = own.append_column("choices", pc.list_value_length(verdicts["choices"]))
        truths = [answers[:1] == ["correct"] for answers in verdicts["answers"].to_pylist()]
        own = own.append_column("is_true", pa.array(truths, pa.bool_()))
        for (model, context, *kind), count in Counter(rows_of(own, ["model", "context", *_Kind._fields])).items():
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


def tell_doubts(answers: Iterable[pa.Table], verdicts: Iterable[pa.Table], run: Run) -> None:
    """For pieces of `ANSWERS` and of `VERDICTS` that the driver has."""
    doubts = Doubts()
    for piece in answers:
        doubts.add_replies(piece)
    for piece in verdicts:
        doubts.add_verdicts(piece)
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
    read = [row for _, row in replies.sampled[type]]
    picks = [(position, row) for row in read if (position := _picked(row)) is not None]
    if len(picks) < ENOUGH_ANSWERS:
        return None
    ((position, count),) = Counter(position for position, _ in picks).most_common(1)
    right = sum(key_of(_options(row)[own]) in map(key_of, row["answers"]) for own, row in picks)
    if count < _CONSTANT * len(picks) or right > _LOPSIDED * len(picks):
        return None
    return position, f"{count:,} of {len(picks):,}{' sampled' * (len(read) < replies.said[type])}"


def _options(row: Row) -> Sequence[str]:
    return _TRUTHS if row["answer_type"] == "binary_answer" else row["choices"]


def _picked(row: Row) -> int | None:
    return grade(Asked(*(row[name] for name in Asked._fields)), row["predicted"]).pick


def _one_text(replies: _Replies) -> str | None:
    if (size := sum(replies.said[type] for type in SHORT_TYPES)) < ENOUGH_ANSWERS:
        return None
    ((text, count),) = replies.common_short.most_common(1)
    if count < _CONSTANT * size:
        return None
    sampled = (row for type in SHORT_TYPES for _, row in replies.sampled[type])
    verdicts = Counter(grade(Asked(*map(row.__getitem__, Asked._fields)), text).verdict for row in sampled)
    if verdicts["incorrect"] < (1 - _LOPSIDED) * verdicts.total():  # abstentions have their own warning
        return None
    return (
        f"{count:,} of {size:,} short answers are {text[:60]!r}. The question may not reach the model, or a "
        "server may be returning a fixed text. Read the prompts and the replies."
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
