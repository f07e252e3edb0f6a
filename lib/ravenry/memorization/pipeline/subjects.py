"""The models under test, checked before any work."""

from __future__ import annotations

from typing import NamedTuple

from ravenry.corpus.subwords import subwords_of
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.memorization.config import MemorizationOptions
from ravenry.models.interface import Backend
from ravenry.models.naming import NamedModel, named_models, open_named
from ravenry.runtime.errors import InputError

_TRIAL = "On 3 May 1911,  the ferryman's 120 herons\n\n\tcrossed the weir (caf\u00e9, \u5ddd) without HIM."


class Subject(NamedTuple):
    name: str
    backend: Backend
    tokenizer: Tokenizer
    opening: list[int]
    """The special tokens that its texts start with."""


class Subjects(NamedTuple):
    models: list[Subject]
    control: Subject | None

    @property
    def everyone(self) -> list[Subject]:
        return [*self.models, *filter(None, [self.control])]

    @property
    def tokenizer(self) -> Tokenizer:
        return self.models[0].tokenizer


def open_subjects(options: MemorizationOptions) -> Subjects:
    named, controls = named_models(options.model), named_models([options.control] if options.control else [])
    names = [model.name for model in named]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are named {twice[0]}. Name each with --model NAME=MODEL.")
    if len(controls) > 1:
        raise InputError(f"--control must be one model, and {options.control} matches {len(controls)}.")
    everyone = [*named, *controls]
    own_revision = options.model_copy(update={"revision": None})
    subjects = Subjects(
        [_open(model, options, everyone) for model in named],
        _open(controls[0], own_revision, everyone) if controls else None,
    )
    first = subjects.models[0]
    for other in subjects.everyone[1:]:
        if not _reads_alike(first.tokenizer, other.tokenizer):
            raise InputError(
                f"{first.name} and {other.name} have different tokenizers, so they cannot be given the same windows. "
                "Test each in a run of its own, and choose a control with the model's tokenizer."
            )
    return subjects


def _open(model: NamedModel, options: MemorizationOptions, among: list[NamedModel]) -> Subject:
    backend = open_named(model, "predict", options, among)
    from ravenry.models.hf.encoding import Encoder

    encoder = Encoder(backend)
    if (needed := len(encoder.opening) + options.window) > encoder.window:
        raise InputError(
            f"{model.name} reads {encoder.window:,} tokens at once, and a window has {needed:,}. "
            "Lower --prefix-tokens or --suffix-tokens."
        )
    return Subject(
        model.name, backend, Tokenizer(f"hf:{model.source}", definition=encoder.definition()), encoder.opening
    )


def _reads_alike(first: Tokenizer, other: Tokenizer) -> bool:
    """The other may have more tokens at its end, as a tuned model often has."""
    one, two = subwords_of(first.definition), subwords_of(other.definition)
    tokens = one.tokens_by_id()
    return one.encode([_TRIAL]) == two.encode([_TRIAL]) and all(
        ours == theirs for ours, theirs in zip(tokens, two.tokens_by_id(), strict=False)
    )
