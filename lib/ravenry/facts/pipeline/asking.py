"""Putting questions to a model: having it write an answer, or ranking the choices by their likelihood.

A model that does not chat is cut off where it starts to invent the next question. A reply that reaches the token limit
before it has given an answer has failed, and a rerun asks for it again.

By likelihood, a causal model scores the sentence with each choice in the blank, and any other scores each choice as its
reply. A statement is called correct if it is likelier than the other statement about its triple, so the true and the
false one are right or wrong together.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.facts.config import SHORT_TYPES, TYPES, AnswerOptions
from ravenry.facts.doubts import doubt_replies
from ravenry.facts.method.grading.rules import gives_answer
from ravenry.facts.method.grading.verdicts import Asked
from ravenry.facts.reading.prompts import checked, family_of, own_turn, render
from ravenry.facts.tables import ANSWERS, MASK
from ravenry.models.interface import Backend, Continuation, Request
from ravenry.models.model import Model, ends_by_itself, open_backend, stop_if_all_failed, with_room
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.rows import dicts_of, rows_of
from ravenry.runtime.seeding import stable_hash
from ravenry.runtime.spill import Spool, in_pieces, spilled_table

_VERDICTS = ("correct", "incorrect")
_BASE_MODEL_TOKENS = 32
_STATE_A_FACT = "Write a true statement."
"""An encoder needs something to read."""


class Posed(NamedTuple):
    """A row of `QUESTIONS`, in one context."""

    question: dict[str, Any]
    context: str
    counterpart: str | None = None
    """Of a true statement, the false one about the same triple, and the reverse."""

    @property
    def snippet(self) -> str | None:
        return self.question.get(self.context)

    @property
    def options(self) -> Sequence[str]:
        """What likelihood ranks."""
        return self.question["choices"] or _VERDICTS


def choose(questions: pa.Table, options: AnswerOptions, run: Run) -> Sequence[Posed]:
    """The questions to ask, in each context that they have."""
    if unknown := sorted(set(options.relation) - set(relations := pc.unique(questions["relation"]).to_pylist())):
        raise InputError(f"No question is about {some(unknown)}. The relations are: {some(sorted(relations))}.")
    types = [type for type in options.types or TYPES if options.method == "generate" or type not in SHORT_TYPES]
    if options.relation:
        questions = questions.filter(pc.field("relation").isin(options.relation))
    wanted = questions.filter(pc.field("answer_type").isin(options.types or TYPES))
    questions = wanted.filter(pc.field("answer_type").isin(pa.array(types, pa.string())))
    if not len(questions):
        rankable = " Likelihood ranks only multi_choices and binary_answer." * (options.method == "likelihood")
        raise InputError(f"There is no question to ask. Check --questions, --types and --relation.{rankable}")
    if short := len(wanted) - len(questions):
        run.skip({"short_answer_questions": short}, "Questions have no choices to rank", "They were not asked.")
    counterparts = _counterparts(questions) if options.method == "likelihood" else {}
    if options.method == "likelihood":
        questions = _without_lone_statements(questions, counterparts, run)
    if options.sample:
        draws = pa.array([stable_hash(options.seed, id) for id in questions["id"].to_pylist()], pa.uint64())
        order = [("draw", "ascending"), ("generator", "ascending")]
        questions = questions.take(pc.sort_indices(questions.append_column("draw", draws), order)[: options.sample])
    questions = questions.sort_by([(name, "ascending") for name in ("generator", "relation", "answer_type", "id")])
    posed = Spool(
        Posed(row, context, counterparts.get((row["generator"], row["id"])))
        for context in options.context
        for row in dicts_of(questions)
        if context == "none" or row[context]
    )
    asked = Counter(one.context for one in posed)
    if impossible := [context for context in options.context if not asked[context]]:
        raise InputError(f"No question has the context {some(impossible)}. That needs a graph with evidence.")
    lacking = {f"no_{context}": len(questions) - count for context, count in asked.items() if count < len(questions)}
    run.skip(lacking, "Questions lack a context", "They were not asked in that context.")
    return posed


def _counterparts(questions: pa.Table) -> dict[tuple[str, str], str]:
    """By generator and id, the other statement about the same triple."""
    by_triple = defaultdict(list)
    needed = questions.select(["generator", "id", "relation", "subject_id", "object_ids", "question", "answers"])
    for row in dicts_of(needed.filter(pc.equal(questions["answer_type"], "binary_answer"))):
        by_triple[row["generator"], row["relation"], row["subject_id"], tuple(row["object_ids"])].append(row)
    return {
        (row["generator"], row["id"]): other["question"]
        for rows in by_triple.values()
        for row, other in permutations(rows, 2)
        if row["answers"] != other["answers"]
    }


def _without_lone_statements(questions: pa.Table, counterparts: Mapping[tuple[str, str], str], run: Run) -> pa.Table:
    keys = rows_of(questions.select(["answer_type", "generator", "id"]))
    kept = questions.filter(
        [type != "binary_answer" or (generator, id) in counterparts for type, generator, id in keys]
    )
    if not len(kept):
        raise InputError("Likelihood compares a true statement with its false one, and no statement here has both.")
    if lone := len(questions) - len(kept):
        run.skip({"lone_statements": lone}, "Statements have no counterpart to compare with", "They were not asked.")
    return kept


def open_model(options: AnswerOptions) -> tuple[Backend, str]:
    """The checked model, and the style of its prompts."""
    own_format = options.prompt_style not in (None, "chat") and options.model.startswith("hf:")
    settings = options.model_copy(update={"chat": False}) if own_format and options.chat is None else options
    backend = open_backend(options.model, "score" if options.method == "likelihood" else "generate", settings)
    usual = "chat" if backend.identity["chat"] else "flan-t5" if _has_encoder(backend) else "plain"
    return backend, options.prompt_style or usual


class Asker:
    """Making one checks the prompts against the questions."""

    def __init__(
        self, posed: Sequence[Posed], options: AnswerOptions, backend: Backend, style: str, own: Mapping[str, Any]
    ) -> None:
        self._posed, self._options, self._backend = posed, options, backend
        self._decoding = with_room(backend, options.as_decoding(), _BASE_MODEL_TOKENS)
        families = sorted({self._family(one) for one in posed})
        self._templates = {name: checked(name, own, style, options.context != ["none"]) for name in families}

    def ask(self, model: Model, run: Run) -> pa.Table:
        """`ANSWERS`, in the order posed."""
        replies = Spool(self._ranked(model) if self._options.method == "likelihood" else self._generated(model))
        cut = sum(reply.get("finish_reason") == "length" and reply["status"] == "ok" for reply in replies)
        if cut and ends_by_itself(self._backend):
            consequence = "Each had given an answer by then, or was repeating itself, and is graded as far as it goes."
            run.skip({"cut_answers": cut}, "Answers ran into --max-new-tokens", consequence)
        rows = (
            {**one.question, **reply, "model": self._options.label, "context": one.context, "position": position}
            for position, (one, reply) in enumerate(zip(self._posed, replies, strict=True))
        )
        answers = spilled_table(rows, ANSWERS.schema)
        doubt_replies(in_pieces(answers), run)
        return answers

    def _family(self, one: Posed) -> str:
        type = one.question["answer_type"]
        # Ranking does not show the choices, so their order cannot sway it.
        unlisted = self._options.method == "likelihood" and type == "multi_choices"
        return family_of("single_answer" if unlisted else type, one.question["generator"])

    def _request(self, one: Posed, choices: Sequence[str]) -> Request:
        system, prompt = render(self._templates[self._family(one)], one.question["question"], choices, one.snippet)
        return Request(prompt, self._decoding, system, self._options.seed if self._decoding.samples else 0)

    def _generated(self, model: Model) -> Iterator[dict[str, Any]]:
        requests = Spool(self._request(one, one.question["choices"]) for one in self._posed)
        places = {hash(request): place for place, request in enumerate(requests)}

        def holds_answer(request: Request, text: str) -> bool:
            question = self._posed[places[hash(request)]].question
            return gives_answer(Asked(*(question[name] for name in Asked._fields)), text)

        answers = model.generate(requests, doubt_cut_off=False, holds_answer=holds_answer)
        stop_if_all_failed(self._options.model, answers)
        for request, answer in zip(requests, answers, strict=True):
            text = (answer.text or "") if self._backend.identity["chat"] else own_turn(answer.text or "")
            said = {"failed": None, "refused": answer.detail or ""}.get(answer.status, text.strip())
            yield answer._asdict() | {"system": request.system, "prompt": request.prompt, "predicted": said}

    def _ranked(self, model: Model) -> Iterator[dict[str, Any]]:
        continuations = Spool(map(self._continuations, self._posed))
        scores = iter(model.score(item for own in continuations for item in own))
        for one, own in zip(self._posed, continuations, strict=True):
            logprobs = [
                score.total / (max(len(score.logprobs), 1) if self._options.rank_by == "mean" else 1)
                for score in islice(scores, len(own))
            ]
            best = one.options[logprobs.index(max(logprobs))]
            yield {"prompt": own[0].prompt, "predicted": best, "status": "ok", "logprobs": logprobs}

    def _continuations(self, one: Posed) -> list[Continuation]:
        if one.counterpart is not None:  # in the order of `_VERDICTS`: it is correct if it is the likelier
            return self._statements(one.snippet, (one.question["question"], one.counterpart))
        before, blank, after = one.question["question"].partition(MASK)
        if blank and not _has_encoder(self._backend):
            # The rest of the sentence is scored too, since it tells choices apart when the blank comes early.
            opening = f"{one.snippet}\n{before}" if one.snippet else before
            prompt, texts = opening.rstrip(" "), [option + after.replace(MASK, option) for option in one.options]
            return [Continuation(prompt, opening[len(prompt) :] + text) for text in texts]
        prompt = self._request(one, ()).as_text()
        space = "" if _has_encoder(self._backend) or prompt[-1:].isspace() else " "
        return [Continuation(prompt, space + option) for option in one.options]

    def _statements(self, snippet: str | None, statements: Sequence[str]) -> list[Continuation]:
        opening = f"{snippet}\n" if snippet else ""
        prompt = opening + _STATE_A_FACT if _has_encoder(self._backend) else opening
        return [Continuation(prompt, statement) for statement in statements]


def _has_encoder(backend: Backend) -> bool:
    return backend.identity.get("kind") == "sequence-to-sequence"
