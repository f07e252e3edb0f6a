"""Scoring through a server that echoes a prompt with its log-probabilities, as vLLM does.

It sends token ids, in the same windows as for a local model, so it needs transformers but no weights. The tokenizer and
the config are found by the `root` that the server lists for the model, or else by the model's name. The window is the
server's `max_model_len` less one token, or less eight on SGLang.

Before any work, one sentence is scored as text and as ids, and a server that cannot score, or that has another
tokenizer, is refused. A text that cannot be scored stops the run. A joint audit's grammar steps leave served models
out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ravenry.models.api.calls import Caller, Failure
from ravenry.models.api.discovery import Deployment
from ravenry.models.api.replies import Complaint, Echo, logprobs_in
from ravenry.models.hf.checkpoint import load_tokenizer, locate, quiet_transformers
from ravenry.models.interface import Continuation, Method, Predictions, Scores, Sentence
from ravenry.models.tokens import NO_WINDOW, Tokens, Window, declared_window
from ravenry.runtime.errors import InputError, RavenryError, first_line, require
from ravenry.runtime.waves import Finished

_TRIAL = "On 3 May, the ferryman's 12 herons crossed the weir without him."
_TRIAL_TOLERANCE = 1.0
"""Half precision moves a token's score by less than this. Another tokenizer's ids move it by far more."""
_REMEDY = "Name the model's files with --served-tokenizer hf:NAME_OR_FOLDER."
_OTHER_SERVER = "Serve the model with vLLM or SGLang, or choose an hf: model."


class Served(NamedTuple):
    """A served model's tokens, and the files that they come from."""

    tokens: Tokens
    fingerprint: str
    new_tokens: int
    """The fewest that the server can be asked to write after a prompt."""

    def run(self, caller: Caller, method: Method, items: list[Any]) -> Iterator[Finished]:
        scorer = _Scorer(caller, self.new_tokens)
        results: Iterator[tuple[int, Predictions | Scores]]
        if method == "predict":
            results = caller.map(scorer.predict, items)
        else:
            results = caller.map(scorer.score, [windows_of(self.tokens, item) for item in items])
        for position, result in results:
            yield Finished(position, result._asdict())


def open_served(caller: Caller, deployment: Deployment, tokenizer: str | None, revision: str | None) -> Served:
    """Check that the server scores prompts, and that it reads a text as the tokenizer does."""
    scorer, card = _Scorer(caller, deployment.server.least_new_tokens), deployment.card
    from_text = scorer.echo(_TRIAL).logprobs
    if len(from_text) < len(_TRIAL.split()):
        raise InputError(
            f"{caller.url} cannot score: it gives no log-probabilities for a prompt's own tokens. {_OTHER_SERVER}"
        )
    require("transformers", "models", "Scoring through a server")
    names = [tokenizer.removeprefix("hf:")] if tokenizer else [*filter(None, [card.get("root")]), caller.model]
    window = card.get("max_model_len") and card["max_model_len"] - deployment.server.reserved_tokens
    tokens, fingerprint = _first_found(f"openai:{caller.model}", names, revision, window)
    ids = tokens.tokenizer(_TRIAL)["input_ids"]
    if len(from_text) - len(ids) not in (0, 1) or not _are_close(
        from_text[1:], scorer.score([Window(ids, 1)]).logprobs
    ):
        raise InputError(f"{caller.url} does not read text as {tokens.tokenizer.name_or_path} does. {_REMEDY}")
    return Served(tokens, fingerprint, scorer.new_tokens)


def windows_of(tokens: Tokens, item: Continuation | Sentence) -> list[Window]:
    if isinstance(item, Continuation):
        return tokens.windows(item)
    opening = tokens.context_ids([])
    return [Window([*opening, *item.ids], len(opening))] if item.ids else []


class _Scorer:
    def __init__(self, caller: Caller, new_tokens: int) -> None:
        self._caller, self.new_tokens = caller, new_tokens

    def score(self, windows: Sequence[Window]) -> Scores:
        return Scores([value for window in windows for value in self._checked(window, self.echo(window.ids))])

    def predict(self, ids: Sequence[int]) -> Predictions:
        window = Window(list(ids), 1)
        echo = self.echo(window.ids)
        logprobs, highest = self._checked(window, echo), [top for top in echo.highest[1 : len(ids)] if top is not None]
        if len(highest) != len(logprobs):
            raise InputError(
                f"{self._caller.url} gives no top_logprobs for a prompt, so it cannot tell which token is the most "
                f"likely. {_OTHER_SERVER}"
            )
        return Predictions(logprobs, [own >= top for own, top in zip(logprobs, highest, strict=True)])

    def echo(self, prompt: str | list[int]) -> Echo:
        """No figure can do without one of its texts, so a request that fails for good ends the run."""
        url = self._caller.url
        sent = {"prompt": prompt, "echo": True, "logprobs": 1, "max_tokens": self.new_tokens, "temperature": 1}
        outcome = self._caller.post(False, sent, logprobs_in)
        if isinstance(outcome, Failure):
            raise RavenryError(f"{url} failed to score a text ({outcome.cause}). A rerun goes on from there.")
        if not isinstance(outcome, Complaint):
            return outcome
        if not sent["max_tokens"] and outcome.names("max_tokens") and not outcome.too_long:
            self.new_tokens = 1
            return self.echo(prompt)
        remedy = "Use shorter windows." if outcome.too_long else _OTHER_SERVER
        raise InputError(f"{url} cannot score a text ({outcome}). {remedy}")

    def _checked(self, window: Window, echo: Echo) -> list[float]:
        echoed = echo.logprobs
        values = echoed[window.first : len(window.ids)]
        if len(echoed) - len(window.ids) not in (0, 1) or None in values:  # the token that it writes may follow
            raise InputError(
                f"{self._caller.url} cannot score: it gave {len(echoed) - echoed.count(None):,} log-probabilities "
                f"for a prompt of {len(window.ids):,} tokens. {_OTHER_SERVER}"
            )
        return [value for value in values if value is not None]


def _are_close(one: Sequence[float | None], other: Sequence[float]) -> bool:
    return all(a is not None and abs(a - b) < _TRIAL_TOLERANCE for a, b in zip(one, other, strict=False))


def _first_found(
    model: str, names: Sequence[str], revision: str | None, served_window: int | None
) -> tuple[Tokens, str]:
    for name in names[:-1]:
        with suppress(InputError):  # the server's own folder may not be on this machine
            return _read(model, name, revision, served_window)
    return _read(model, names[-1], revision, served_window)


def _read(model: str, name: str, revision: str | None, served_window: int | None) -> tuple[Tokens, str]:
    from transformers import AutoConfig

    quiet_transformers()
    try:
        source, commit, fingerprint = locate(name, revision, weights=False)
        tokenizer = load_tokenizer(source, commit)
        config = AutoConfig.from_pretrained(source, revision=commit, trust_remote_code=False)
    except Exception as error:  # the libraries raise many kinds
        cause = f"Scoring with {model} needs its tokenizer, and hf:{name} cannot be loaded: {first_line(error)}."
        raise InputError(f"{cause} {_REMEDY}") from None
    window = served_window or declared_window(config) or NO_WINDOW
    starts = getattr(config.get_text_config(), "bos_token_id", None), tokenizer.eos_token_id
    return Tokens(model, tokenizer, window, starts), fingerprint
