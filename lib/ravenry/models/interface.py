"""What can be asked of a model, what comes back, and what a back end must provide."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ravenry.io.reasoning import split_reasoning
from ravenry.models.config import Decoding
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.devices import Share
from ravenry.runtime.seeding import stable_hash
from ravenry.runtime.session import Session
from ravenry.runtime.waves import Finished, Spread

Method = Literal["generate", "score", "score_masked", "score_sentences", "predict", "classify", "embed"]
"""What a back end is opened for. Each is a method of `Model`, but `score_masked`, which asks for a masked model."""
Scoring = Literal["pll", "pll-word-l2r", "holistic", "causal"]
Status = Literal["ok", "empty", "refused", "blocked", "failed"]
"""A model refuses in its own words. A filter of the service blocks what the model would have written."""
SPENT_ON_REASONING = "its reasoning used up the token limit. Raise --max-new-tokens, or lower --thinking"
CUT_SHORT = "it reached the token limit before it gave an answer. Raise --max-new-tokens"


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
    """Without the reasoning. None unless the model returned text. An `empty` answer has blank text, or none.

    A `blocked` one has what arrived before the filter stopped it.
    """
    finish_reason: str | None = None
    tokens: int | None = None
    detail: str | None = None
    """The words of a refusal, or the cause of a failure."""
    truncated: bool = False
    """Whether part of the prompt did not fit the model's window."""
    reasoning: str | None = None
    """What the model wrote on the way to its answer. Empty if it had a place for that and showed none."""
    refused_fields: list[str] | None = None
    """The neutral values and the seed that the server would not take."""
    answered_by: str | None = None
    """The server's own name for the model."""
    rejected: bool = False
    """Whether it failed because the server would not take the request."""
    redraws: int = 0
    """How many samples the server could not send before this one."""

    def cut_short(self) -> Answer:
        """The failure that this is if it holds no answer yet. Its text was only on the way to one."""
        reasoning = "\n".join(filter(None, (self.reasoning, (self.text or "").strip()))) or self.reasoning
        return self._replace(status="failed", text=None, detail=CUT_SHORT, reasoning=reasoning)

    @classmethod
    def of(
        cls,
        text: str | None,
        finish_reason: str | None,
        tokens: int | None,
        truncated: bool = False,
        reasoning: str | None = None,
        opened: bool = False,
    ) -> Answer:
        """`reasoning` is any that came apart from the text. `opened` says that the prompt ends inside the reasoning."""
        if text is not None:
            text, inside = split_reasoning(text, opened)
            reasoning = reasoning or (reasoning if inside is None else inside)
        if text and text.strip():
            text = text if reasoning is None else text.lstrip("\n")
            return cls("ok", text, finish_reason, tokens, None, truncated, reasoning)
        if finish_reason == "length" and reasoning is not None:
            return cls("failed", None, finish_reason, tokens, SPENT_ON_REASONING, truncated, reasoning)
        return cls("empty", text, finish_reason, tokens, None, truncated, reasoning)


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


class Predictions(NamedTuple):
    """How a causal model foresaw each token of a sequence but the first."""

    logprobs: list[float]
    greedy: list[bool]
    """Whether it was the most likely token."""
    standardized: list[float] | None = None
    """Its log-probability, in deviations from the mean one under the model's own distribution. No server tells."""
    truncated: bool = False

    def continues_with(self, last: int) -> bool:
        """Whether greedy decoding writes the `last` tokens when it is given those before them."""
        return all(self.greedy[-last:])

    def logprob_of(self, last: int) -> float:
        """The log-probability of the `last` tokens together."""
        return math.fsum(self.logprobs[-last:])


class Classified(NamedTuple):
    label: str
    probabilities: dict[str, float]
    truncated: bool = False


class Embedded(NamedTuple):
    packed: str
    """A unit vector of 16-bit floats, in Base64."""
    truncated: bool = False
    """Never, since a sentence model is meant to judge a long text by its start."""

    @classmethod
    def of(cls, vector: NDArray) -> Embedded:
        return cls(base64.b64encode(vector.astype("<f2").tobytes()).decode())

    @property
    def vector(self) -> NDArray[np.float32]:
        return np.frombuffer(base64.b64decode(self.packed), "<f2").astype(np.float32)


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

    def answers_in(self, store: AnswerStore) -> AnswerStore:
        """The part of a store whose answers still hold for it."""

    def placed(self, session: Session) -> Backend:
        """The back end with every setting decided that depends on where its tasks will run."""

    def for_executors(self, local: bool) -> Backend:
        """The copy to send to tasks, which run on this machine if `local`."""

    def run(self, method: Method, items: list[Any], share: Share) -> Iterator[Finished]:
        """Answer the items in this process."""
