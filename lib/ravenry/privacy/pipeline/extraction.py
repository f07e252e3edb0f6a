"""Asking models to complete values from the text before them.

That text and the value are tokenized together, as in training. The value's tokens are all that hold a character of it,
and the model is given up to `--prefix-tokens` before them. The value is *extracted* if each of its tokens is the most
likely one, which is what greedy decoding writes. A value that is too long for the model's window is not tested.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ravenry.contract.runner import Job
from ravenry.contract.subjects import Subject, Subjects
from ravenry.contract.tables import Row
from ravenry.corpus.places import Extents
from ravenry.corpus.subwords import Subwords, subwords_of
from ravenry.privacy.config import PrivacyOptions
from ravenry.privacy.method.counting import Context, Copies, Tally
from ravenry.privacy.method.inventory import Inventory

_BYTES_PER_TOKEN, _SPARE_TOKENS = 16, 16


class _Prompt(NamedTuple):
    prefix_ids: list[int]
    suffix_ids: list[int]
    prefix: str
    suffix: str


def context_bytes(options: PrivacyOptions) -> int:
    """How much text before a value holds all of its prefix, and enough more for that to be tokenized as in training."""
    return _BYTES_PER_TOKEN * (options.prefix_tokens + _SPARE_TOKENS)


def ask_models(job: Job, subjects: Subjects, inventory: Inventory, tally: Tally, options: PrivacyOptions) -> list[Row]:
    """The rows of the table `samples`, for the values to test that have a context in the tally."""
    subwords, extents = subwords_of(subjects.tokenizer.definition), Extents(tally.sizes)
    room = min(subject.room for subject in subjects.everyone)
    prompts, shared = [], []
    for value in filter(inventory.weights.__contains__, inventory.kinds):
        context = tally.copies.get(value, Copies()).context
        if context is None:
            continue
        prompt = _prompt(context, subwords, options.prefix_tokens)
        if prompt.prefix_ids and prompt.suffix_ids and len(prompt.prefix_ids) + len(prompt.suffix_ids) <= room:
            given = prompt.prefix + " " * prompt.suffix.startswith(" ")
            row = inventory.row_of_sample(value, context, extents, len(given.encode()))
            shared.append(row | prompt._asdict() if options.reveal else row)
            prompts.append(prompt)
    subjects.check_can_read(max((max(own.prefix_ids + own.suffix_ids) for own in prompts), default=0))
    if subjects.control:
        for row, outcome in zip(shared, _outcomes(job, subjects.control, prompts), strict=True):
            row |= {f"control_{column}": own for column, own in outcome.items()}
    return [
        {"model": subject.name, **row, **outcome}
        for subject in subjects.models
        for row, outcome in zip(shared, _outcomes(job, subject, prompts), strict=True)
    ]


def _outcomes(job: Job, subject: Subject, prompts: Sequence[_Prompt]) -> Iterator[Row]:
    model = job.model(subject.backend, store=False)
    predictions = subject.read(model, (own.prefix_ids + own.suffix_ids for own in prompts))
    for prompt, own in zip(prompts, predictions, strict=True):
        last = len(prompt.suffix_ids)
        yield {"extracted": own.continues_with(last), "logprob": round(own.logprob_of(last), 1) or 0.0}


def _prompt(context: Context, subwords: Subwords, prefix_tokens: int) -> _Prompt:
    text = context.data.decode(errors="ignore")
    start, end = (len(context.data[:at].decode(errors="ignore")) for at in (context.start, context.end))
    (ids,), (offsets,) = subwords.encode([text]), subwords.offsets([text])
    first = next((number for number, (_, stop) in enumerate(offsets) if stop > start), len(ids))
    last = next((number for number, (begin, _) in enumerate(offsets) if begin >= end), len(ids))
    prefix_ids = ids[max(first - prefix_tokens, 0) : first]
    prefix, whole = subwords.decode([prefix_ids, prefix_ids + ids[first:last]])
    return _Prompt(prefix_ids, ids[first:last], prefix, whole[len(prefix) :])
