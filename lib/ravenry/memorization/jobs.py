"""`ravenry memorization`: draw one sample, have every model read it, and sum up."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.subjects import Subject, Subjects, open_subjects
from ravenry.contract.tables import Table
from ravenry.corpus.subwords import subwords_of
from ravenry.indexing.documents import Documents, open_indexed, open_text
from ravenry.io.splits import SplitChoice
from ravenry.memorization.config import MemorizationConfig, MemorizationOptions
from ravenry.memorization.doubts import doubt_model, doubt_sample
from ravenry.memorization.method.membership import membership_scores
from ravenry.memorization.method.summary import memorized_documents, summarise, weights_of
from ravenry.memorization.pipeline.sampling import Sample, draw_samples
from ravenry.memorization.report import print_summary, render
from ravenry.memorization.tables import DOCUMENTS, HELD_OUT, SAMPLES
from ravenry.models.interface import Predictions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def memorization(job: Job, config: MemorizationConfig) -> Output:
    return measure(job, config.corpus, config.index, config.held_out or None, config)


def measure(
    job: Job,
    source: Sequence[str] | DataFrame,
    index: str | None,
    unseen: Sequence[str] | DataFrame | None,
    options: MemorizationOptions,
) -> Output:
    """The corpus is the `index` if there is one, and otherwise the `source`. `unseen` is the held-out text."""
    with job.run.step("Checking the models"):
        subjects = open_subjects(options)
    reading = subjects.tokenizer, options, job.run, subjects.chat_template
    splits = SplitChoice(options.held_out_split, "--held-out-split", held_out=True)
    held_out = None if unseen is None else open_text(job.session, unseen, *reading, held_out=splits)
    corpus = open_indexed(job.session, index, *reading) if index else open_text(job.session, source, *reading)
    return _analyse(job, corpus, held_out, subjects, options)


def _analyse(
    job: Job, corpus: Documents, held_out: Documents | None, subjects: Subjects, options: MemorizationOptions
) -> Output:
    run = job.run
    job.lock()
    run.inputs["corpus"] = corpus.fingerprint
    if held_out:
        run.inputs["held_out"] = held_out.fingerprint
    job.session.start(subjects.models[0].backend.preload)
    drawn = draw_samples(job.session, corpus, held_out, subjects.tokenizer, options, run)
    samples = [*drawn.samples, *drawn.held_out]
    subjects.check_can_read(max(max(one.ids) for one in samples))

    def predictions_of(subject: Subject) -> Sequence[Predictions]:
        return subject.read(job.model(subject.backend), (one.ids for one in samples))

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
    run.warn_of(doubts)
    tables, size = _tables(pd.concat(rows.values())), {"corpus": drawn.corpus}
    page = partial(render, run, options, summary, drawn.corpus, tables)
    return Output(summary, tables, page, partial(print_summary, summary), details=size, attributes=size)


def _tables(rows: pd.DataFrame) -> dict[Table, pa.Table]:
    is_held_out = rows["sample"] == "held_out"
    samples = rows[~is_held_out]
    documents = pd.concat(memorized_documents(own) for _, own in samples.groupby("model", sort=False))
    frames = {SAMPLES: samples, DOCUMENTS: documents}
    if is_held_out.any():
        frames[HELD_OUT] = rows[is_held_out]
    return {
        table: pa.Table.from_pandas(frame, table.schema, preserve_index=False).replace_schema_metadata()
        for table, frame in frames.items()
    }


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
        "extracted": own.continues_with(suffix),
        "logprob": own.logprob_of(suffix),
        "control_extracted": None if control is None else control.continues_with(suffix),
        "control_logprob": None if control is None else control.logprob_of(suffix),
        **membership_scores(text, own, control),
    }
