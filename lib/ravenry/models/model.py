"""A model as audits use it: requests in, answers out, computed on executors and stored as they finish.

An unknown model, a method that it cannot do and a missing key are reported before Spark starts. For an API, the driver
finds out by sending one of the run's own requests first.

An answer's key is the model, the prompt, the system message, the decoding, `--thinking`, the request fields, the seed
and the trial. A local model is its name, its precision, and its commit or a digest of its files. An API model is its
name, its address and whatever the server says of its files. Batch size, partitions and `--trim` are not in the key. A
function's `resume=` folder always reuses answers.

Requests pass through the driver 50,000 at a time, and wait with their answers in its `TMPDIR`. Texts that reached the
token limit are counted under `cut_texts` in `run.json`, and later steps carry that count on.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from ravenry.models import doubts, released_answers
from ravenry.models.config import Decoding, LocalOptions, ModelOptions
from ravenry.models.interface import (
    Answer,
    Backend,
    Classified,
    Continuation,
    Embedded,
    Method,
    Predictions,
    Request,
    Scores,
    Sentence,
)
from ravenry.runtime import spill
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.devices import Share
from ravenry.runtime.errors import InputError, RavenryError
from ravenry.runtime.record import Run
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session, local_cores
from ravenry.runtime.spill import Spool
from ravenry.runtime.waves import Item, compute

ANSWERS_VERSION = 1
"""Part of every key. Raise it with any change that alters answers, so that older ones are not served."""

_CHARACTERS_PER_TOKEN = 4
_LOCAL_ROOM = 512
"""Tokens for a local chat model's answer. A batch goes on until its last text ends, and small models loop."""
_MOST_PROBES = 5
R = TypeVar("R", Answer, Scores, Predictions, Classified, Embedded)
HoldsAnswer = Callable[[Request, str], bool]
"""Whether the text of a reply that was cut off already answers its request."""


def open_backend(name: str, method: Method, options: LocalOptions | None = None) -> Backend:
    """Check, without Spark, that the model `hf:NAME_OR_FOLDER` or `openai:NAME` is there and can do `method`."""
    given = options.model_dump(include=set(ModelOptions.model_fields)) if options else {}
    kind, _, model = name.partition(":")
    if kind == "hf" and model:
        from ravenry.models.hf.backend import LocalBackend

        return LocalBackend.open(model, method, ModelOptions(**given))
    if kind == "openai" and model:
        from ravenry.models.api.endpoint import Endpoint

        return Endpoint.open(model, method, ModelOptions(**given))
    raise InputError(f"A model is named hf:NAME_OR_FOLDER or openai:NAME, not {name!r}.")


def stop_if_all_failed(model: str, answers: Sequence[Answer]) -> None:
    """Then there is no result worth writing, whatever is allowed."""
    if answers and all(answer.status == "failed" for answer in answers):
        raise RavenryError(f"Every request to {model} failed. The first: {answers[0].detail}.")


class Model:
    """A back end at work in one run. Results come in the order asked; equal questions are computed once.

    With a `store`, only what is missing from it is computed, and Spark does not start if nothing is. Whatever was
    refused, failed or truncated is counted in the run's record. Questions are put a piece at a time, and they and the
    results wait on disk.
    """

    def __init__(self, backend: Backend, session: Session, run: Run, store: AnswerStore | None = None) -> None:
        backend = backend.placed(session)
        self.backend, self.session, self._run, self.store = backend, session, run, store and backend.answers_in(store)
        self._has_answered = False
        records, identity = run.inputs.setdefault("models", {}), backend.identity
        name, fingerprint = identity["name"], identity.get("fingerprint")
        if name in records and records[name].get("fingerprint") != fingerprint:  # another revision of it
            name = f"{name}@{fingerprint}"
        self._record = records.setdefault(name, {**identity, "computed": 0, "reused": 0})

    def generate(
        self, requests: Iterable[Request], doubt_cut_off: bool = True, holds_answer: HoldsAnswer | None = None
    ) -> Sequence[Answer]:
        """Continue or answer each prompt. A failed answer is not stored, so a rerun asks again.

        A caller that cuts answers off on purpose, or warns of that itself, turns off `doubt_cut_off`. With
        `holds_answer`, a reply that is cut off before its answer has failed.
        """
        requests = Spool(requests)
        for request in {(request.decoding, request.system): request for request in requests}.values():
            self.backend.check_request(request)
        run, name, is_served = self._run, self._record["name"], "url" in self._record

        def is_cut_short(request: Request, answer: Answer) -> bool:
            is_cut = (answer.status, answer.finish_reason) == ("ok", "length") and ends_by_itself(self.backend)
            if not is_cut or holds_answer is None:
                return False
            return not holds_answer(request, answer.text or "") and not doubts.is_looping(answer)

        def is_usable(request: Request, stored: Any) -> bool:
            is_current = released_answers.is_usable(is_served, request, stored)
            return is_current and not is_cut_short(request, released_answers.read(**stored))

        answers = self._ask("generate", "Generating", requests, released_answers.read, _key_parts, _order, is_usable)
        if is_served:
            answers = doubts.with_unclosed_reasoning_failed(answers)
        if holds_answer:
            pairs = zip(requests, answers, strict=True)
            answers = Spool(answer.cut_short() if is_cut_short(asked, answer) else answer for asked, answer in pairs)
        if self._record.get("thinking") == "off":
            doubts.check_thinking_off(name, answers, run)
        doubts.tell_of_losses(answers, run)
        doubts.describe_serving(name, answers, self._record, run)
        run.count_cut_texts(name, sum(answer.finish_reason == "length" for answer in answers), len(answers))
        if doubt_cut_off and ends_by_itself(self.backend):
            doubts.doubt_cut_off(name, answers, run)
        if self.store and run.skipped["failed_answers"] and not run.settings.get("allow_failures"):
            self.store.leave_unfinished()
        return answers

    def score(self, continuations: Iterable[Continuation]) -> Sequence[Scores]:
        """The log-probability of every token of each text, given its prompt, under a generating model."""
        return self._ask("score", "Scoring", Spool(continuations), Scores)

    def score_sentences(self, sentences: Sequence[Sentence]) -> Sequence[Scores]:
        """The log-probability of every token of each sentence, which must fit the window of its `Encoder`."""
        return self._ask("score_sentences", "Scoring", sentences, Scores, order=_neighbours)

    def predict(self, sequences: Sequence[tuple[int, ...]]) -> Sequence[Predictions]:
        """Read each sequence of ids exactly as it is, in one pass. It must fit the window of the `Encoder`."""
        return self._ask("predict", "Predicting", sequences, Predictions, order=lambda ids: ("", len(ids)))

    def classify(self, texts: Sequence[str]) -> Sequence[Classified]:
        """Each text's most probable label. A text longer than the model's window is judged by its start."""
        return self._ask("classify", "Classifying", texts, Classified)

    def embed(self, texts: Sequence[str]) -> Sequence[Embedded]:
        """Each text's vector under a sentence model."""
        return self._ask("embed", "Embedding", texts, Embedded)

    def count(self, computed: int, reused: int) -> None:
        """Add to the run's record of how many results were new, and how many came from the store."""
        self._record["computed"] += computed
        self._record["reused"] += reused

    def _ask(
        self,
        method: Method,
        label: str,
        questions: Sequence[Any],
        result: Callable[..., R],
        described: Callable[[Any], Any] = lambda question: question,
        order: Callable[[Any], tuple[Any, float]] = lambda question: ("", len(str(question))),
        usable: Callable[[Any, Any], bool] = lambda question, stored: True,
    ) -> Sequence[R]:
        scope, results = work_key(ANSWERS_VERSION, method, self.backend.identity), Spool[R]()
        with self._store_for(len(questions)) as store:
            for start in range(0, len(questions), spill.PIECE_ROWS):
                piece = questions[start : start + spill.PIECE_ROWS]
                keys = [work_key(scope, described(question)) for question in piece]
                found = self._find(method, label, dict(zip(keys, piece, strict=True)), order, usable, store)
                results.extend(result(**found[key]) for key in keys)
        if truncated := sum(result.truncated for result in results):
            self._run.skipped["truncated_inputs"] += truncated
            self._run.warn(f"{truncated:,} of {len(results):,} inputs were cut to fit the model's window.")
        return results

    @contextmanager
    def _store_for(self, questions: int) -> Iterator[AnswerStore | None]:
        """Equal questions in different pieces get the same result only through a store."""
        if self.store or questions <= spill.PIECE_ROWS:
            yield self.store
            return
        with tempfile.TemporaryDirectory(prefix="ravenry-") as folder:
            yield AnswerStore(self.session, folder)

    def _find(
        self,
        method: Method,
        label: str,
        distinct: dict[str, Any],
        order: Callable[[Any], tuple[Any, float]],
        usable: Callable[[Any, Any], bool],
        store: AnswerStore | None,
    ) -> dict[str, Any]:
        """Each question's result by its key: the stored one, or else a new one."""
        found = store.read(distinct, lambda key, stored: usable(distinct[key], stored)) if store else {}
        # Like goes with like, so that batches need little padding; the longest go first, so that tasks end together.
        places = {key: order(question) for key, question in distinct.items() if key not in found}
        ordered = sorted(places, key=places.__getitem__, reverse=True)
        self.count(len(ordered), len(found))
        items = [Item(key, distinct[key], 1 + places[key][1]) for key in ordered]
        return found | self._compute(method, label, items, store)

    def _compute(self, method: Method, label: str, items: list[Item], store: AnswerStore | None) -> dict[str, Any]:
        backend, results = self.backend, {}
        if items and backend.probes:
            with self._run.step("Trying the model"):
                results = self._probe(method, items, store)
        if items:
            self.session.start(backend.preload)
            spark = self._run.spark(self.session)
            work = partial(backend.for_executors(local_cores(spark) is not None).run, method)
            with self._run.step(label, spark):
                results |= compute(spark, items, work, backend.spread, store)
        return results

    def _probe(self, method: Method, items: list[Item], store: AnswerStore | None) -> dict[str, Any]:
        """Take out the cheapest item and answer it here. If it is rejected, a few others show whether all would be."""
        results, name = {}, self._record["name"]
        for attempt in range(_MOST_PROBES):
            item = items.pop(-1 - attempt * len(items) // _MOST_PROBES)
            (first,) = self.backend.run(method, [item.value], Share())
            results[item.key] = first.result
            if self._record.get("thinking") == "off":
                doubts.check_thinking_off(name, [Answer(**first.result)], self._run)
            if store and first.lasting:
                store.add({item.key: first.result})
            self._has_answered |= bool(self._record["reused"]) or not first.result.get("rejected")
            if self._has_answered or not items:
                return results
        raise InputError(
            f"The server of {name} rejected each of the first {_MOST_PROBES} requests ({first.result['detail']}). "
            "Correct the setting that it objects to."
        )


def with_room(backend: Backend, decoding: Decoding, for_base_model: int) -> Decoding:
    """The decoding with room for a whole reply, unless the user has set a limit."""
    if decoding.max_new_tokens or (ends_by_itself(backend) and "url" in backend.identity):
        return decoding
    return decoding.model_copy(update={"max_new_tokens": _LOCAL_ROOM if ends_by_itself(backend) else for_base_model})


def ends_by_itself(backend: Backend) -> bool:
    """A base model writes until it is stopped."""
    return backend.identity["chat"] or backend.identity.get("kind") == "sequence-to-sequence"


def _key_parts(request: Request) -> Any:
    return request.prompt, request.system, request.decoding.model_dump(), request.seed, request.trial


def _order(request: Request) -> tuple[Any, float]:
    decoding = request.decoding
    most = decoding.max_new_tokens or 0
    return (decoding.label, most), len(request.prompt) + _CHARACTERS_PER_TOKEN * most * decoding.beams


def _neighbours(sentence: Sentence) -> tuple[Any, float]:
    """Sentences that can share work go to the same task."""
    length = len(sentence.ids)
    if sentence.scoring == "causal":
        return (0, sentence.ids), length
    return (length, sentence.ids), length if sentence.scoring == "holistic" else length * length
