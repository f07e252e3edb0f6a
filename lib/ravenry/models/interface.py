"""What can be asked of a model, what comes back, and what a back end must provide."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from ravenry.models.config import Decoding
from ravenry.runtime.devices import Share
from ravenry.runtime.seeding import stable_hash
from ravenry.runtime.waves import Finished, Spread

Method = Literal["generate", "score", "score_masked", "score_sentences", "classify"]
"""What a back end is opened for. Each is a method of `Model`, but `score_masked`, which asks for a masked model."""
Scoring = Literal["pll", "pll-word-l2r", "holistic", "causal"]
Status = Literal["ok", "empty", "refused", "failed"]


@dataclass(frozen=True)
class Request:
    """One text to generate. Requests that differ only in `trial` are independent samples."""

    prompt: str
    decoding: Decoding = field(default_factory=Decoding)
    system: str | None = None
    seed: int = 0
    trial: int = 0

    @property
    def stream(self) -> int:
        """The seed of this request's own random numbers."""
        return stable_hash(self.seed, self.system, self.prompt, self.trial)

    def as_messages(self) -> list[Any]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]

    def as_text(self) -> str:
        """For a model that does not chat: the system message, a blank line and the prompt."""
        return f"{self.system}\n\n{self.prompt}" if self.system else self.prompt


class Answer(NamedTuple):
    status: Status
    text: str | None = None
    """None unless the model returned text. An `empty` answer has blank text, or none."""
    finish_reason: str | None = None
    tokens: int | None = None
    detail: str | None = None
    """The words of a refusal, or the cause of a failure."""
    truncated: bool = False
    """Whether part of the prompt did not fit the model's window."""

    @classmethod
    def of(cls, text: str | None, finish_reason: str | None, tokens: int | None, truncated: bool = False) -> Answer:
        return cls("ok" if text and text.strip() else "empty", text, finish_reason, tokens, None, truncated)


class Continuation(NamedTuple):
    """A text to score after a prompt. A longer passage is read in windows that start `stride` tokens apart."""

    prompt: str
    text: str
    window: int | None = None
    """At most the model's own window, which is the default."""
    stride: int | None = None
    """Half the window by default."""


class Sentence(NamedTuple):
    """A tokenized text to score by itself. For a masked model it includes the special tokens."""

    ids: tuple[int, ...]
    scoring: Scoring
    words: tuple[int | None, ...] = ()
    """For a masked model, a number that the pieces of one word share; None for a special token."""

    @property
    def is_empty(self) -> bool:
        return not self.ids if self.scoring == "causal" else all(word is None for word in self.words)


class Scores(NamedTuple):
    logprobs: list[float]
    """The natural logarithm of each scored token's probability."""
    truncated: bool = False
    """Whether the prompt was cut to fit an encoder."""

    @property
    def total(self) -> float:
        return math.fsum(self.logprobs)


class Classified(NamedTuple):
    label: str
    probabilities: dict[str, float]
    truncated: bool = False


class Backend(Protocol):
    """A checked model. It holds no weights and no connection, and travels to executors in the task."""

    @property
    def identity(self) -> dict[str, Any]:
        """Everything about the model that its answers depend on."""

    @property
    def spread(self) -> Spread:
        """How its work is best divided."""

    @property
    def preload(self) -> Sequence[str]:
        """Modules that its tasks import."""

    @property
    def probes(self) -> bool:
        """Whether only a real request can show that it works. The driver then makes the first one itself."""

    def check_request(self, request: Request) -> None:
        """Refuse a request whose settings it cannot follow."""

    def for_executors(self, local: bool) -> Backend:
        """The copy to send to tasks, which run on this machine if `local`."""

    def run(self, method: Method, items: list[Any], share: Share) -> Iterator[Finished]:
        """Answer the items in this process."""
