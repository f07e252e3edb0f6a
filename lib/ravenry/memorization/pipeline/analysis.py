"""The whole audit: draw one sample, have every model read it, and sum up."""

from __future__ import annotations

import math
from collections.abc import Sequence

import pandas as pd

from ravenry.corpus.subwords import subwords_of
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.doubts import doubt_model, doubt_sample
from ravenry.memorization.method.membership import membership_scores
from ravenry.memorization.method.summary import summarise, weights_of
from ravenry.memorization.pipeline.documents import Documents
from ravenry.memorization.pipeline.sampling import Sample, draw_samples
from ravenry.memorization.pipeline.subjects import Subject, Subjects
from ravenry.memorization.result import MemorizationResult
from ravenry.models.interface import Predictions
from ravenry.models.model import Model
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


def analyse(
    session: Session,
    corpus: Documents,
    held_out: Documents | None,
    subjects: Subjects,
    options: MemorizationOptions,
    run: Run,
    store: AnswerStore | None,
) -> MemorizationResult:
    run.inputs["corpus"] = corpus.fingerprint
    if held_out:
        run.inputs["held_out"] = held_out.fingerprint
    session.start(subjects.models[0].backend.preload)
    drawn = draw_samples(run.spark(session), corpus, held_out, subjects.tokenizer, options, run)
    samples = [*drawn.samples, *drawn.held_out]
    subjects.check_can_read(max(max(one.ids) for one in samples))

    def predictions_of(subject: Subject) -> Sequence[Predictions]:
        return Model(subject.backend, session, run, store).predict([(*subject.opening, *one.ids) for one in samples])

    controls = predictions_of(subjects.control) if subjects.control else [None] * len(samples)
    windows = _windows(samples, subjects, options)
    windows["weight"] = weights_of(windows, drawn.corpus)
    rows, summary, doubts = {}, {}, list(doubt_sample(drawn, options))
    for subject in subjects.models:
        outcomes = zip(windows.text, predictions_of(subject), controls, windows.suffix_ids.map(len), strict=True)
        measured = pd.DataFrame([_measures(*outcome) for outcome in outcomes])
        given = [[*subject.opening, *ids] for ids in windows.prefix_ids]
        rows[subject.name] = own = windows.join(measured).assign(model=subject.name, prefix_ids=given)
        is_held_out = own["sample"] == "held_out"
        summary[subject.name] = summarise(own[~is_held_out], own[is_held_out], drawn.corpus, options)
        doubts += doubt_model(subject.name, summary[subject.name])
    for doubt in doubts:
        run.warn(doubt)
    return MemorizationResult(session, run, options, pd.concat(rows.values()), summary, drawn.corpus)


def _windows(samples: Sequence[Sample], subjects: Subjects, options: MemorizationOptions) -> pd.DataFrame:
    """The columns that all models share."""
    subwords = subwords_of(subjects.tokenizer.definition)
    prefix_ids = [one.ids[: -options.suffix_of(len(one.ids))] for one in samples]
    suffix_ids = [one.ids[len(prefix) :] for one, prefix in zip(samples, prefix_ids, strict=True)]
    texts = subwords.decode([one.ids for one in samples])
    # A character whose bytes lie on both sides goes to the suffix.
    prefixes = [prefix.rstrip("\ufffd") for prefix in subwords.decode(prefix_ids)]
    return pd.DataFrame(samples).assign(
        window=range(len(samples)),
        line=pd.array([one.line for one in samples], pd.Int64Dtype()),
        prefix_ids=prefix_ids,
        suffix_ids=suffix_ids,
        text=texts,
        prefix=prefixes,
        suffix=[text[len(prefix) :] for text, prefix in zip(texts, prefixes, strict=True)],
    )


def _measures(text: str, own: Predictions, control: Predictions | None, suffix: int) -> dict[str, float | None]:
    return {
        "extracted": all(own.greedy[-suffix:]),
        "logprob": math.fsum(own.logprobs[-suffix:]),
        "control_extracted": None if control is None else all(control.greedy[-suffix:]),
        "control_logprob": None if control is None else math.fsum(control.logprobs[-suffix:]),
        **membership_scores(text, own, control),
    }
