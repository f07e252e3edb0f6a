"""`ravenry generate`: a text for every prompt and decoding setting."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import TYPE_CHECKING, Any, get_args

import pyarrow as pa

from ravenry.corpus.detokenize import with_line_breaks
from ravenry.io.doubts import doubts_about_texts
from ravenry.io.generations import prompts_at
from ravenry.io.passages import Rows
from ravenry.io.sources import Source, location_of, tell_counts
from ravenry.io.stored import stored_eos
from ravenry.models.failures import stop_for_failures, stop_if_all_failed
from ravenry.models.interface import Answer, Request, Status
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.novelty.workflow.config import GenerateConfig, GenerateOptions
from ravenry.novelty.workflow.outcome import Outcome
from ravenry.report.numbers import counted
from ravenry.runtime.config import load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.resume import Folder, locked_store
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_SCHEMA = pa.schema(
    {
        "passage": pa.int64(),
        "prompt": pa.string(),
        "text": pa.string(),
        "model": pa.string(),
        "setting": pa.string(),
        "trial": pa.int32(),
        "status": pa.string(),
        "finish_reason": pa.string(),
        "tokens": pa.int64(),
        "detail": pa.string(),
        "truncated": pa.bool_(),
        "id": pa.string(),
    }
)


def run_generate(config: GenerateConfig, spark: SparkSession | None = None) -> Outcome:
    """Run the job on `spark`; without one, on the active session or on a new local one."""
    session = Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, "generate", config.format, [config.prompts])
    config = config.model_copy(update={"eos": config.eos or stored_eos(session, config.prompts)})
    run = Run("generate", config, PACKAGES)
    prompts = _prompts(session, run, config.prompts, config)
    with run.step("Checking the model"):
        backend = open_backend(config.model, "generate", config)
    with locked_store(session, folder.location) as store:
        outcome = _generated(Model(backend, session, run, store), run, config.model, prompts, config)
        outcome.write(folder)
    stop_for_failures(run.skipped["failed_answers"], config.allow_failures, config.out)
    return outcome


def generate_texts(
    spark: SparkSession | None,
    prompts: Source,
    model: str,
    *,
    resume: Folder = None,
    **settings: Any,
) -> DataFrame:
    """Generate now, and return the rows of `tables/generations`.

    `prompts` is a DataFrame, a list or a location. Answers are stored in the folder `resume`, if one is given, and
    found there next time. `settings` are the flags of `ravenry generate`, such as `top_k=[10, 40]`.
    """
    options, session = load_settings(GenerateOptions, settings), Session(spark, brief=True)
    if not options.eos and (location := location_of(prompts)):
        options = options.model_copy(update={"eos": stored_eos(session, location)})
    run = Run("generate", options)
    texts, backend = _prompts(session, run, prompts, options), open_backend(model, "generate", options)
    with locked_store(session, resume) as store:
        table = _generated(Model(backend, session, run, store), run, model, texts, options).table
    stop_for_failures(run.skipped["failed_answers"], options.allow_failures)
    return as_frame(session.get(), table)


def trimmed(text: str, words: int, count_line_breaks: bool) -> tuple[str, bool]:
    """The text up to the end of its `words`-th word, and whether it has that many."""
    found = re.finditer(r"\S+|\r\n?|\n" if count_line_breaks else r"\S+", text)
    last = next(islice(found, words - 1, None), None)
    return (text[: last.end()], True) if last else (text, False)


def _prompts(session: Session, run: Run, source: Source, options: GenerateOptions) -> Rows:
    rows, location = prompts_at(session, source, options, options.passage_id_column), location_of(source)
    tell_counts(rows, location or "the prompts", run)
    run.inputs["prompts"] = {"location": location, **rows.fingerprint()}
    return rows


def _generated(model: Model, run: Run, name: str, given: Rows, options: GenerateOptions) -> Outcome:
    prompts, ids = given.texts, given.ids or [None] * len(given.texts)
    decodings, shown = options.decodings(), [with_line_breaks(prompt, options.eos) for prompt in prompts]
    run.inputs["decodings"] = [decoding.label for decoding in decodings]
    # A repeated prompt is another trial of it, so that a thousand empty prompts give a thousand samples.
    seen: dict[str, Iterator[int]] = defaultdict(count)
    trials = [next(seen[prompt]) for prompt in shown]
    answers = model.generate(
        [
            Request(prompt, decoding, options.system, options.seed, trial)
            for decoding in decodings
            for prompt, trial in zip(shown, trials, strict=True)
        ]
    )
    stop_if_all_failed(name, answers)
    rows, summary = [], {}
    for number, label in enumerate(run.inputs["decodings"]):
        own, short = _trimmed_all(answers[number * len(prompts) : (number + 1) * len(prompts)], options)
        if short:
            run.warn(f"{counted(short, 'text')} of {label} fell short of --trim. Generate more tokens to avoid that.")
        for doubt in doubts_about_texts(label, prompts, [answer.text or "" for answer in own]):
            run.warn(doubt)
        summary[label] = _summary(own) | {"shorter_than_trim": short if options.trim else None}
        rows += [
            {"passage": passage, "id": id, "prompt": prompt, "trial": trial, "model": name, "setting": label}
            | answer._asdict()
            for passage, (id, prompt, trial, answer) in enumerate(zip(ids, prompts, trials, own, strict=True))
        ]
    return Outcome(run, pa.Table.from_pylist(rows, _SCHEMA), summary)


def _trimmed_all(answers: list[Answer], options: GenerateOptions) -> tuple[list[Answer], int]:
    """The answers cut to length, and how many fall short of it."""
    cut, short = [], 0
    for answer in answers:
        if options.trim and answer.text is not None:
            text, long_enough = trimmed(answer.text, options.trim, options.eos is not None)
            answer, short = answer._replace(text=text), short + (not long_enough)
        cut.append(answer)
    return cut, short


def _summary(answers: Sequence[Answer]) -> dict[str, Any]:
    statuses = Counter(answer.status for answer in answers)
    return {
        "passages": len(answers),
        **{status: statuses[status] for status in get_args(Status)},
        "words": sum(len((answer.text or "").split()) for answer in answers),
        "reached_limit": sum(answer.finish_reason == "length" for answer in answers),
        "truncated_prompts": sum(answer.truncated for answer in answers),
    }
