"""The models under test, checked before any work."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ravenry.contract.config import ContinuationOptions
from ravenry.corpus.subwords import subwords_of
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.io.chat import Turn
from ravenry.models.interface import Backend, Predictions
from ravenry.models.model import Model
from ravenry.models.naming import NamedModel, named_models, open_named
from ravenry.runtime.errors import InputError

_TRIAL = "On 3 May 1911,  the ferryman's 120 herons\n\n\tcrossed the weir (caf\u00e9, \u5ddd) without HIM."
WriteChat = Callable[[Sequence[Turn]], str]


class Subject(NamedTuple):
    name: str
    backend: Backend
    tokenizer: Tokenizer
    opening: list[int]
    """The special tokens that its texts start with."""
    chat_template: WriteChat | None
    room: int
    """The most tokens that it reads at once, after those that open a text."""

    def read(self, model: Model, sequences: Iterable[Sequence[int]]) -> Sequence[Predictions]:
        """How its `model` foresees each sequence of ids, when that is opened as a text is in training."""
        return model.predict([(*self.opening, *ids) for ids in sequences])


class Subjects(NamedTuple):
    models: list[Subject]
    control: Subject | None
    chat_template: WriteChat | None
    """How all of them are given the corpus's conversations."""

    @property
    def everyone(self) -> list[Subject]:
        return [*self.models, *filter(None, [self.control])]

    @property
    def tokenizer(self) -> Tokenizer:
        """That of a tuned model, if there is one, since it may have more tokens for its chat template."""
        return next((model for model in self.models if model.chat_template), self.models[0]).tokenizer

    def check_can_read(self, highest_id: int) -> None:
        for subject in self.everyone:
            if highest_id >= len(subwords_of(subject.tokenizer.definition).tokens_by_id()):
                raise InputError(
                    f"The windows hold a token that {subject.name} lacks, such as one of another model's chat "
                    "template. Leave that model out, or read conversations as plain text with --no-chat."
                )


def open_subjects(options: ContinuationOptions) -> Subjects:
    named, controls = named_models(options.model), named_models([options.control] if options.control else [])
    names = [model.name for model in named]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are named {twice[0]}. Name each with --model NAME=MODEL.")
    if len(controls) > 1:
        raise InputError(f"--control must be one model, and {options.control} matches {len(controls)}.")
    everyone = [*named, *controls]
    own_revision = options.model_copy(update={"revision": None})
    models = [_open(model, options, everyone) for model in named]
    control = _open(controls[0], own_revision, everyone) if controls else None
    subjects = Subjects(models, control, _shared_template(models, options))
    first = subjects.models[0]
    for other in subjects.everyone[1:]:
        if not _reads_alike(first.tokenizer, other.tokenizer):
            raise InputError(
                f"{first.name} and {other.name} have different tokenizers, so they cannot be given the same windows. "
                "Test each in a run of its own, and choose a control with the model's tokenizer."
            )
    return subjects


def _open(model: NamedModel, options: ContinuationOptions, among: list[NamedModel]) -> Subject:
    given_ids = options.model_copy(update={"chat": None})  # the template is applied to the corpus, not by the model
    backend = open_named(model, "predict", given_ids, among)
    from ravenry.models.hf.encoding import Encoder

    encoder = Encoder(backend)
    if (needed := len(encoder.opening) + options.window) > encoder.window:
        raise InputError(
            f"{model.name} reads {encoder.window:,} tokens at once, and a window has {needed:,}. "
            f"Lower {options.window_flags}."
        )
    tokenizer = Tokenizer(f"hf:{model.source}", definition=encoder.definition())
    template = encoder.chat_template if options.chat else None
    return Subject(model.name, backend, tokenizer, encoder.opening, template, encoder.window - len(encoder.opening))


def _shared_template(models: Sequence[Subject], options: ContinuationOptions) -> WriteChat | None:
    """A template that cannot be used matters only if the corpus has a conversation, so it refuses when it meets one."""
    templates = {model.chat_template for model in models if model.chat_template}
    if templates and options.roles:
        return partial(_refuse_chat, "--roles leaves turns out, which a chat template needs. Leave out --roles")
    if len(templates) > 1:
        return partial(_refuse_chat, "The models have different chat templates. Test each in a run of its own")
    return next(iter(templates), None)


def _refuse_chat(problem: str, turns: Sequence[Turn]) -> str:
    raise InputError(f"{problem}, or read the corpus's conversations as plain text with --no-chat.")


def _reads_alike(first: Tokenizer, other: Tokenizer) -> bool:
    """The other may have more tokens at its end, as a tuned model often has."""
    one, two = subwords_of(first.definition), subwords_of(other.definition)
    tokens = one.tokens_by_id()
    return one.encode([_TRIAL]) == two.encode([_TRIAL]) and all(
        ours == theirs for ours, theirs in zip(tokens, two.tokens_by_id(), strict=False)
    )
