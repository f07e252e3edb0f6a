"""Scoring through a server that echoes a prompt with its log-probabilities, as vLLM does."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ravenry.models.api.calls import Caller, Failure
from ravenry.models.api.replies import Complaint, Echo, logprobs_in
from ravenry.models.hf.checkpoint import locate, quiet_transformers
from ravenry.models.interface import Continuation, Predictions, Scores, Sentence
from ravenry.models.tokens import NO_WINDOW, Tokens, Window, declared_window
from ravenry.runtime.errors import InputError, RavenryError, first_line, require

_TRIAL = "On 3 May, the ferryman's 12 herons crossed the weir without him."
_TRIAL_TOLERANCE = 1.0
"""Half precision moves a token's score by less than this. Another tokenizer's ids move it by far more."""
_REMEDY = "Name the model's files with --served-tokenizer hf:NAME_OR_FOLDER."


class Served(NamedTuple):
    """A served model's tokens, and the files that they come from."""

    tokens: Tokens
    fingerprint: str


def open_served(caller: Caller, tokenizer: str | None, revision: str | None) -> Served:
    """Check that the server scores prompts, and that it reads a text as the tokenizer does."""
    from_text = _echo(caller, _TRIAL).logprobs
    if len(from_text) < len(_TRIAL.split()):
        raise InputError(
            f"{caller.url} cannot score: it gives no log-probabilities for a prompt's own tokens. "
            "Serve the model with vLLM, or choose an hf: model."
        )
    require("transformers", "models", "Scoring through a server")
    card = caller.model_card()
    names = [tokenizer.removeprefix("hf:")] if tokenizer else [*filter(None, [card.get("root")]), caller.model]
    served = _first_found(f"openai:{caller.model}", names, revision, card.get("max_model_len"))
    ids = served.tokens.tokenizer(_TRIAL)["input_ids"]
    if len(from_text) - len(ids) not in (0, 1) or not _are_close(from_text[1:], _logprobs(caller, Window(ids, 1))):
        raise InputError(f"{caller.url} does not read text as {served.tokens.tokenizer.name_or_path} does. {_REMEDY}")
    return served


def windows_of(tokens: Tokens, item: Continuation | Sentence) -> list[Window]:
    if isinstance(item, Continuation):
        return tokens.windows(item)
    opening = tokens.context_ids([])
    return [Window([*opening, *item.ids], len(opening))] if item.ids else []


def score(caller: Caller, windows: Sequence[Window]) -> Scores:
    return Scores([value for window in windows for value in _logprobs(caller, window)])


def predict(caller: Caller, ids: Sequence[int]) -> Predictions:
    window = Window(list(ids), 1)
    echo = _echo(caller, window.ids)
    logprobs, highest = _checked(caller, window, echo), [top for top in echo.highest[1 : len(ids)] if top is not None]
    if len(highest) != len(logprobs):
        raise InputError(
            f"{caller.url} gives no top_logprobs for a prompt, so it cannot tell which token is the most likely. "
            "Serve the model with vLLM, or choose an hf: model."
        )
    return Predictions(logprobs, [own >= top for own, top in zip(logprobs, highest, strict=True)])


def _are_close(one: Sequence[float | None], other: Sequence[float]) -> bool:
    return all(a is not None and abs(a - b) < _TRIAL_TOLERANCE for a, b in zip(one, other, strict=False))


def _first_found(model: str, names: Sequence[str], revision: str | None, served_window: int | None) -> Served:
    for name in names[:-1]:
        with suppress(InputError):  # the server's own folder may not be on this machine
            return _read(model, name, revision, served_window)
    return _read(model, names[-1], revision, served_window)


def _read(model: str, name: str, revision: str | None, served_window: int | None) -> Served:
    from transformers import AutoConfig, AutoTokenizer

    quiet_transformers()
    try:
        source, commit, fingerprint = locate(name, revision, weights=False)
        tokenizer = AutoTokenizer.from_pretrained(source, revision=commit, trust_remote_code=False)
        config = AutoConfig.from_pretrained(source, revision=commit, trust_remote_code=False)
    except Exception as error:  # the libraries raise many kinds
        cause = f"Scoring with {model} needs its tokenizer, and hf:{name} cannot be loaded: {first_line(error)}."
        raise InputError(f"{cause} {_REMEDY}") from None
    # vLLM keeps one place free for a token of its own.
    window = served_window - 1 if served_window else declared_window(config) or NO_WINDOW
    starts = getattr(config.get_text_config(), "bos_token_id", None), tokenizer.eos_token_id
    return Served(Tokens(model, tokenizer, window, starts), fingerprint)


def _logprobs(caller: Caller, window: Window) -> list[float]:
    return _checked(caller, window, _echo(caller, window.ids))


def _checked(caller: Caller, window: Window, echo: Echo) -> list[float]:
    echoed = echo.logprobs
    values = echoed[window.first : len(window.ids)]
    if len(echoed) - len(window.ids) not in (0, 1) or None in values:  # a server may add the token that it would write
        raise InputError(
            f"{caller.url} cannot score: it gave {len(echoed) - echoed.count(None):,} log-probabilities for a prompt "
            f"of {len(window.ids):,} tokens. Serve the model with vLLM, or choose an hf: model."
        )
    return [value for value in values if value is not None]


def _echo(caller: Caller, prompt: str | list[int]) -> Echo:
    """No figure can do without one of its texts, so a request that fails for good ends the run."""
    sent = {"prompt": prompt, "echo": True, "logprobs": 1, "max_tokens": 0, "temperature": 1}
    outcome = caller.post(False, sent, logprobs_in)
    if isinstance(outcome, Failure):
        raise RavenryError(f"{caller.url} failed to score a text ({outcome.cause}). A rerun goes on from there.")
    if isinstance(outcome, Complaint):
        remedy = "Use shorter windows" if outcome.too_long else "Serve the model with vLLM, or choose an hf: model"
        raise InputError(f"{caller.url} cannot score a text ({outcome}). {remedy}.")
    return outcome
