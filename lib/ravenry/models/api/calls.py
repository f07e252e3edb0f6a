"""Concurrent API calls with retries, through the official client."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple

import openai

from ravenry.models.api.pacing import Pacer, asked_pause, backoff
from ravenry.models.api.replies import Complaint, answer_in
from ravenry.models.config import OPENAI_URL, Decoding, ModelOptions
from ravenry.models.interface import Answer, Request
from ravenry.runtime.errors import InputError, RavenryError, first_line

_LONGEST_PAUSE = 900
_OUTAGE = 25
"""This many requests in a row that use up their retries mean that the server is down."""
_KEPT = "Finished answers are kept, so running it again goes on from there."


class _Setback(NamedTuple):
    """A failure that may pass."""

    cause: str
    pause: float | None = None
    unreachable: bool = False


class Caller:
    """One of `tasks` tasks, with that part of the concurrency and of the rate limit."""

    def __init__(self, model: str, url: str, options: ModelOptions, key: str, tasks: int) -> None:
        self._model, self._url, self._options, self._key = model, url, options, key
        self._chat = options.chat is not False
        rate = self._options.requests_per_minute
        interval = 60 / rate if rate else 0.0
        self._pacer = Pacer(interval * tasks, interval * _turn())
        self._threads = max(self._options.concurrency // tasks, 1)
        self._client = openai.OpenAI(
            api_key=key or "none", base_url=self._url, timeout=self._options.timeout, max_retries=0
        )
        self._new_limit_name = self._chat and self._url == OPENAI_URL
        self._sends_seed = True
        self._given_up = 0

    def ask_all(self, requests: Sequence[Request]) -> Iterator[tuple[int, Answer]]:
        """Answers as they arrive. After an error that ends the run, those in flight are still given."""
        fatal = None
        with self._client, ThreadPoolExecutor(self._threads) as pool:
            try:
                positions = {pool.submit(self._ask_or_stop, request): at for at, request in enumerate(requests)}
                for future in as_completed(positions):
                    if error := future.exception():
                        fatal = fatal or error
                    elif answer := future.result():
                        yield positions[future], answer
            finally:
                self._pacer.stop()
        if fatal:
            raise fatal

    def _ask_or_stop(self, request: Request) -> Answer | None:
        try:
            return self._ask(request)
        except Exception:
            self._pacer.stop()
            raise

    def _ask(self, request: Request) -> Answer | None:
        """None if the run was stopped first."""
        attempt, delay = 0, 0.0
        while self._pacer.wait(delay):
            outcome = self._try(request)
            if isinstance(outcome, Answer):
                self._given_up = 0
                return outcome
            if outcome is None:
                continue
            if outcome.pause is not None:
                self._pause(outcome)
            if attempt == self._options.retries:
                return self._give_up(outcome)
            attempt, delay = attempt + 1, backoff(attempt) if outcome.pause is None else 0.0
        return None

    def _pause(self, setback: _Setback) -> None:
        if (seconds := setback.pause or 0.0) > _LONGEST_PAUSE:
            raise RavenryError(f"{self._url} asks for a pause of {seconds:,.0f} s ({setback.cause}). {_KEPT}")
        self._pacer.pause(seconds)

    def _give_up(self, setback: _Setback) -> Answer:
        self._given_up += 1
        url = self._url
        if setback.unreachable:
            raise InputError(f"Cannot reach {url}: {setback.cause}. Check --base-url and the server. {_KEPT}")
        if self._given_up >= _OUTAGE:
            raise RavenryError(f"{url} failed {_OUTAGE} requests in a row ({setback.cause}). {_KEPT}")
        return Answer("failed", detail=setback.cause)

    def _try(self, request: Request) -> Answer | _Setback | None:
        """One call. None if it should be made again with other parameters."""
        parameters, chat = self._parameters(request), self._chat
        route: Any = self._client.chat.completions if chat else self._client.completions
        try:
            reply = route.with_raw_response.create(**parameters)
        except openai.APITimeoutError as error:
            return _Setback(f"no answer in {self._options.timeout:g} s", unreachable=_while_connecting(error))
        except openai.APIConnectionError as error:
            return _Setback(first_line(error.__cause__ or error), unreachable=_while_connecting(error))
        except openai.APIStatusError as error:
            complaint = Complaint.of(error.status_code, error.body, self._key)
            if complaint.passing and not complaint.out_of_quota:
                return _Setback(str(complaint), asked_pause(error.response.headers))
            return None if self._adapted(complaint, parameters) else self._rejected(complaint, request.decoding)
        return answer_in(reply.text, chat) or _Setback("the reply held no answer")

    def _parameters(self, request: Request) -> dict[str, Any]:
        decoding = request.decoding
        asked = {"messages": request.as_messages()} if self._chat else {"prompt": request.as_text()}
        parameters = {
            "model": self._model,
            **asked,
            "max_completion_tokens" if self._new_limit_name else "max_tokens": decoding.max_new_tokens,
            "temperature": (decoding.temperature or 1.0) if decoding.samples else 0.0,
            "top_p": decoding.top_p,
            "seed": request.stream % (1 << 31) if self._sends_seed else None,
            "extra_body": decoding.top_k and {"top_k": decoding.top_k},
        }
        return {name: value for name, value in parameters.items() if value is not None}

    def _adapted(self, complaint: Complaint, sent: dict[str, Any]) -> bool:
        """Change a parameter that the user did not choose, if the server objects to it."""
        wants_new_name = self._chat and "max_tokens" in sent and complaint.names("max_completion_tokens")
        if wants_new_name:
            self._new_limit_name = True
        elif "seed" in sent and complaint.names("seed"):
            self._sends_seed = False
        else:
            return False
        return True

    def _rejected(self, complaint: Complaint, decoding: Decoding) -> Answer:
        """The answer if the fault lies with this prompt. One that every request would meet ends the run."""
        url, variable = self._url, self._options.api_key_env
        if complaint.filtered:
            return Answer("refused", finish_reason="content_filter", detail=complaint.message)
        if complaint.out_of_quota:
            raise InputError(f"The quota at {url} is used up ({complaint}). {_KEPT}")
        if complaint.status in (401, 403):
            problem = f"refused the key in {variable}" if self._key else f"needs a key, and {variable} is not set"
            raise InputError(f"{url} {problem} ({complaint}).")
        if complaint.lacks(self._model):
            raise InputError(
                f"{url} does not serve the model {self._model} ({complaint}). Check its name, that --base-url "
                f"ends as the server expects (often /v1), and whether it needs --{'no-' * self._chat}chat."
            )
        if self._chat and complaint.names("chat template"):
            raise InputError(f"{url} cannot chat with this model ({complaint}). A base model needs --no-chat.")
        if complaint.names("temperature") and not decoding.samples:
            raise InputError(f"{url} refused greedy decoding, which is temperature 0 ({complaint}). Set --temperature.")
        for setting in ("top_k", "top_p", "temperature"):
            if complaint.names(setting) and getattr(decoding, setting) is not None:
                raise InputError(f"{url} refused the value of --{setting.replace('_', '-')} ({complaint}).")
        return Answer("failed", detail=str(complaint))


def _while_connecting(error: Exception) -> bool:
    return type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")


def _turn() -> int:
    """The driver's first request takes turn 0, and each task a later one, so that they do not start in a burst."""
    from pyspark import TaskContext

    context = TaskContext.get()
    return context.partitionId() + 1 if context else 0
