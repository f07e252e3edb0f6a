"""Concurrent API calls with retries, through the official client.

One task makes all the calls unless `--partitions` asks for more, which then divide the limits.

- 408, 409, 429, 5xx, a time-out or an unreadable body is retried after `retry-after-ms`, `Retry-After` or a doubling
  wait. A requested pause holds all of the task's requests.
- If the server wants `max_completion_tokens`, the request is adjusted. If it rejects `seed` or a neutral value, that
  field is left out with a warning, and `run.json` lists it under `refused_fields`.
- If it rejects one prompt, for example as too long, that answer has `failed`. That holds for a 403 too.
- After llama.cpp's 500 for bytes that are not text, the sample is drawn again and counted under `redrawn`. After its
  500 for a full context, fewer requests are kept in flight.
- An exhausted quota, a bad key, an unknown or another model, a rejected setting, five rejected prompts at the start or
  no connection stops the run with status 2.
- The run stops with status 1 if 25 requests in a row use up their retries, or on a pause of over 15 minutes.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple, TypeVar

import openai

from ravenry.models.api.pacing import InFlightLimit, Pacer, asked_pause, backoff
from ravenry.models.api.replies import Complaint
from ravenry.models.config import DEFAULT_KEY_VARIABLE, ModelOptions, is_openai_address
from ravenry.runtime.errors import InputError, RavenryError, first_line
from ravenry.runtime.redaction import hidden_texts

T = TypeVar("T")
R = TypeVar("R")
_LONGEST_PAUSE = 900
_LONGEST_LOOK_UP = 30
_OUTAGE = 25
"""This many requests in a row that use up their retries mean that the server is down."""
_KEPT = "Finished answers are kept, so running it again goes on from there."


class Failure(NamedTuple):
    """A failure that may pass."""

    cause: str
    pause: float | None = None
    unreachable: bool = False
    crowded: bool = False
    """Whether the server had no room for it beside the other requests."""


class _Stopped(Exception):
    """The run ended before this request's turn."""


class Caller:
    """One of `tasks` tasks, with that part of the concurrency and of the rate limit.

    `admitted` says that the server has accepted the key before.
    """

    def __init__(
        self, model: str, url: str, options: ModelOptions, key: str, tasks: int = 1, admitted: bool = False
    ) -> None:
        self.model, self.url, self._options, self._key, self._admitted = model, url, options, key, admitted
        rate = options.requests_per_minute
        interval = 60 / rate if rate else 0.0
        self._pacer = Pacer(interval * tasks, interval * _turn())
        self._threads = max(options.concurrency // tasks, 1)
        self._in_flight = InFlightLimit(self._threads)
        self._secrets = [key, *hidden_texts(options.fields)]
        self._client = openai.OpenAI(
            api_key=key or "none",
            base_url=url,
            timeout=options.timeout,
            max_retries=0,
            default_headers={} if is_openai_address(url) else _without_openai_headers(key or "none"),
        )
        self._given_up = 0

    def close(self) -> None:
        self._client.close()

    def map(self, ask: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[int, R]]:
        """Results as they arrive. After an error that ends the run, those in flight are still given."""
        fatal = None
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                positions = {pool.submit(self._ask_or_stop, ask, item): at for at, item in enumerate(items)}
                for future in as_completed(positions):
                    if (error := future.exception()) is None:
                        yield positions[future], future.result()
                    elif not isinstance(error, _Stopped):
                        fatal = fatal or error
            finally:
                self._pacer.stop()
        if fatal:
            raise fatal

    def post(self, chat: bool, fields: dict[str, Any], read: Callable[[str], R | None]) -> R | Complaint | Failure:
        """What `read` finds in the reply, or the server's objection to this request, or why the retries ran out."""
        attempt, delay = 0, 0.0
        while True:
            with self._in_flight.admitted() as most:
                if not self._pacer.wait(delay):
                    raise _Stopped
                outcome = self._try(chat, fields, read)
            if not isinstance(outcome, Failure):
                self._given_up = 0
                return outcome
            if outcome.crowded and most > 1:
                self._in_flight.halve(most)
                continue
            if outcome.pause is not None:
                self._pause(outcome)
            if attempt == self._options.retries:
                return self._give_up(outcome)
            attempt, delay = attempt + 1, backoff(attempt) if outcome.pause is None else 0.0

    def get(self, url: str) -> dict[str, Any]:
        """What the server says at a route that not every server has. It waits for one that is loading its model."""
        timeout = min(self._options.timeout, _LONGEST_LOOK_UP)
        for attempt in range(self._options.retries + 1):
            time.sleep(backoff(attempt - 1) if attempt else 0)
            try:
                reply = self._client.get(url, cast_to=object, options={"timeout": timeout})
                return reply if isinstance(reply, dict) else {}
            except (openai.APIError, ValueError) as error:
                if getattr(error, "status_code", None) != 503:
                    return {}
        raise RavenryError(f"{self.url} is not ready (HTTP 503). Run the command again once it has loaded its model.")

    def _ask_or_stop(self, ask: Callable[[T], R], item: T) -> R:
        try:
            return ask(item)
        except Exception:
            self._pacer.stop()
            raise

    def _pause(self, failure: Failure) -> None:
        if (seconds := failure.pause or 0.0) > _LONGEST_PAUSE:
            raise RavenryError(f"{self.url} asks for a pause of {seconds:,.0f} s ({failure.cause}). {_KEPT}")
        self._pacer.pause(seconds)

    def _give_up(self, failure: Failure) -> Failure:
        self._given_up += 1
        if failure.unreachable:
            raise InputError(f"Cannot reach {self.url}: {failure.cause}. Check --base-url and the server. {_KEPT}")
        if self._given_up >= _OUTAGE:
            raise RavenryError(f"{self.url} failed {_OUTAGE} requests in a row ({failure.cause}). {_KEPT}")
        return failure

    def _try(self, chat: bool, fields: dict[str, Any], read: Callable[[str], R | None]) -> R | Complaint | Failure:
        route: Any = self._client.chat.completions if chat else self._client.completions
        asked = "messages" if chat else "prompt"
        try:
            reply = route.with_raw_response.create(model=self.model, **{asked: fields[asked]}, extra_body=fields)
        except openai.APITimeoutError as error:
            return Failure(f"no answer in {self._options.timeout:g} s", unreachable=_while_connecting(error))
        except openai.APIConnectionError as error:
            return Failure(first_line(error.__cause__ or error), unreachable=_while_connecting(error))
        except openai.APIStatusError as error:
            complaint = Complaint.of(error.status_code, error.body, self._secrets)
            if complaint.broken_sample:
                return complaint
            if complaint.passing and not complaint.out_of_quota:
                return Failure(str(complaint), asked_pause(error.response.headers), crowded=complaint.crowded)
            if not complaint.filtered:
                self._stop_if_lasting(complaint, chat, fields)
            return complaint
        self._admitted = True
        return Failure("the reply held no answer") if (found := read(reply.text)) is None else found

    def _stop_if_lasting(self, complaint: Complaint, chat: bool, fields: dict[str, Any]) -> None:
        """Some servers answer a long prompt with 403, and so do the firewalls in front of them."""
        url, variable = self.url, self._options.key_variable(self.url)
        if complaint.out_of_quota:
            raise InputError(f"The quota at {url} is used up ({complaint}). {_KEPT}")
        about_prompt = not complaint.about_key and (self._admitted or complaint.too_long)
        if complaint.status == 401 or (complaint.status == 403 and not about_prompt):
            if variable is None:
                raise InputError(
                    f"{url} needs a key ({complaint}). Name its variable with --api-key-env. Unasked, "
                    f"{DEFAULT_KEY_VARIABLE} goes only to OpenAI, or to the address in OPENAI_BASE_URL."
                )
            problem = f"refused the key in {variable}" if self._key else f"needs a key, and {variable} is not set"
            raise InputError(f"{url} {problem} ({complaint}).")
        if complaint.lacks(self.model, fields.keys() - {"prompt", "messages"}):
            route = "has a completions route" if "echo" in fields else f"needs --{'no-' * chat}chat"
            raise InputError(
                f"{url} does not serve the model {self.model} ({complaint}). Check its name, that --base-url "
                f"ends as the server expects (often /v1), and whether it {route}."
            )


def _without_openai_headers(key: str) -> dict[str, Any]:
    """The client adds headers from the environment. They are meant for OpenAI, and may hold secrets."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = [name for name in ("OpenAI-Organization", "OpenAI-Project", *custom) if name.lower() != "authorization"]
    return dict.fromkeys(filter(None, names), openai.Omit()) | {"Authorization": f"Bearer {key}"}


def _while_connecting(error: Exception) -> bool:
    return type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")


def _turn() -> int:
    """The driver's first request takes turn 0, and each task a later one, so that they do not start in a burst."""
    from pyspark import TaskContext

    context = TaskContext.get()
    return context.partitionId() + 1 if context else 0
