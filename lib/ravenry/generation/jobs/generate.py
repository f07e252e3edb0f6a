"""`ravenry generate`: a text for every prompt and decoding setting."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, get_args

import pyarrow as pa

from ravenry.corpus.detokenize import with_line_breaks
from ravenry.generation.config import GenerateConfig, GenerateOptions
from ravenry.generation.result import TextsResult
from ravenry.io.doubts import doubts_about_texts
from ravenry.io.generations import prompts_at
from ravenry.io.passages import Rows
from ravenry.io.sources import TextSource, location_of, tell_counts
from ravenry.io.stored import stored_eos
from ravenry.models.failures import stop_for_failures, stop_if_all_failed
from ravenry.models.interface import Answer, Request, Status
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.runtime.spill import Spool, spilled_table

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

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
        "reasoning": pa.string(),
    }
)


def run_generate(config: GenerateConfig, spark: SparkSession | None = None) -> TextsResult:
    """Run `ravenry generate`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.GenerateConfig(model="hf:distilbert/distilgpt2", prompts="out/prompts", out="out/generate")
        ravenry.run_generate(config, spark).summary
    """
    session = Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, "generate", config.format, [config.prompts])
    config = config.model_copy(update={"eos": config.eos or stored_eos(session, config.prompts)})
    run = Run("generate", config, PACKAGES)
    prompts = read_given_prompts(session, run, config.prompts, config)
    with run.step("Checking the model"):
        backend = open_backend(config.model, "generate", config)
    with locked_store(session, folder.location) as store:
        result = generate_all(Model(backend, session, run, store), run, config.model, prompts, config)
        result.write_to(folder)
    stop_for_failures(run.skipped["failed_answers"], config.allow_failures, config.out)
    return result


def trim_text(text: str, words: int, count_line_breaks: bool) -> tuple[str, bool]:
    """The text up to the end of its `words`-th word, and whether it has that many."""
    found = re.finditer(r"\S+|\r\n?|\n" if count_line_breaks else r"\S+", text)
    last = next(islice(found, words - 1, None), None)
    return (text[: last.end()], True) if last else (text, False)


def read_given_prompts(session: Session, run: Run, source: TextSource, options: GenerateOptions) -> Rows:
    rows, location = prompts_at(session, source, options, options.passage_id_column), location_of(source)
    tell_counts(rows, location or "the prompts", run)
    run.inputs["prompts"] = {"location": location, **rows.fingerprint()}
    return rows


def generate_all(model: Model, run: Run, name: str, given: Rows, options: GenerateOptions) -> TextsResult:
    prompts, decodings = given.texts, options.decodings()
    run.inputs["decodings"] = [decoding.label for decoding in decodings]
    trials = _trials(with_line_breaks(prompt, options.eos) for prompt in prompts)
    answers = model.generate(
        Request(with_line_breaks(prompt, options.eos), decoding, options.system, options.seed, trial)
        for decoding in decodings
        for prompt, trial in zip(prompts, trials, strict=True)
    )
    stop_if_all_failed(name, answers)
    remaining, by_setting, summary = iter(answers), [], {}
    for label in run.inputs["decodings"]:
        own, short = _trim_answers(islice(remaining, len(prompts)), options)
        if short:
            run.warn(f"{counted(short, 'text')} of {label} fell short of --trim. Generate more tokens to avoid that.")
        for doubt in doubts_about_texts(label, prompts, Spool(answer.text or "" for answer in own)):
            run.warn(doubt)
        summary[label] = _summary(own) | {"shorter_than_trim": short if options.trim else None}
        by_setting.append((label, own))
    ids = given.ids or [None] * len(prompts)
    rows = (
        {"passage": passage, "id": id, "prompt": prompt, "trial": trial, "model": name, "setting": label}
        | answer._asdict()
        for label, own in by_setting
        for passage, (id, prompt, trial, answer) in enumerate(zip(ids, prompts, trials, own, strict=True))
    )
    return TextsResult.of(model.session, run, spilled_table(rows, _SCHEMA), summary)


def _trials(prompts: Iterable[str]) -> list[int]:
    """A repeated prompt is another trial of it, so that a thousand empty prompts give a thousand samples."""
    seen, trials = Counter[str](), []
    for prompt in prompts:
        trials.append(seen[prompt])
        seen[prompt] += 1
    return trials


def _trim_answers(answers: Iterable[Answer], options: GenerateOptions) -> tuple[Sequence[Answer], int]:
    """The answers cut to length, and how many fall short of it."""
    cut, short = Spool[Answer](), 0
    for answer in answers:
        if options.trim and answer.text is not None:
            text, long_enough = trim_text(answer.text, options.trim, options.eos is not None)
            answer, short = answer._replace(text=text), short + (not long_enough)
        cut.extend([answer])
    return cut, short


def _summary(answers: Sequence[Answer]) -> dict[str, Any]:
    statuses = Counter(answer.status for answer in answers)
    return {
        "passages": len(answers),
        **{status: statuses[status] for status in get_args(Status)},
        "words": sum(len((answer.text or "").split()) for answer in answers),
        "reached_limit": sum(answer.finish_reason == "length" for answer in answers),
        "with_reasoning": sum(bool(answer.reasoning) for answer in answers),
        "truncated_prompts": sum(answer.truncated for answer in answers),
    }


def print_summary(result: TextsResult, config: GenerateConfig) -> None:
    columns = {
        "ok": "With text",
        "empty": "Empty",
        "refused": "Refused",
        "blocked": "Blocked",
        "failed": "Failed",
        "words": "Words",
    }
    rows = [[name, *(number(row[key]) for key in columns)] for name, row in result.summary.items()]
    print_table(("Setting", *columns.values()), rows)
    print_report(config.out)
