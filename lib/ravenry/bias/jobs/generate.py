"""`ravenry bias generate`: a sampled text for every prompt and seed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

import numpy as np

from ravenry.bias import tables
from ravenry.bias.config import BiasGenerateConfig, BiasGenerateOptions
from ravenry.bias.doubts import doubt_texts
from ravenry.bias.reading.steps import StudyRows, read_step
from ravenry.bias.result import BiasStepResult
from ravenry.models.api.endpoint import Endpoint
from ravenry.models.config import Decoding
from ravenry.models.failures import stop_for_failures, stop_if_all_failed
from ravenry.models.hf.checkpoint import Checkpoint
from ravenry.models.interface import Answer, Backend, Request, Status
from ravenry.models.model import PACKAGES, Model, ends_by_itself, open_backend
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import AnswerStore, locked_store
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.seeding import stable_hash
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CHAT_SYSTEM = "Continue the user's text from exactly where it stops. Reply with the continuation only."
_LINE_BREAK = re.compile(r"\r\n?|\n")


def run_bias_generate(config: BiasGenerateConfig, spark: SparkSession | None = None) -> BiasStepResult:
    """Run `ravenry bias generate`. Texts that an earlier run stored in the same folder are not generated again.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.BiasGenerateConfig(prompts="out/prompts", model="hf:distilbert/distilgpt2", out="out/generate")
        ravenry.run_bias_generate(config, spark).summary
    """
    run, session = Run(tables.GENERATE_JOB, config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, [config.prompts])
    prompts = read_step(session, run, config.prompts, tables.PROMPTS_JOB)
    with locked_store(session, folder.location) as store:
        result = generate(session, run, prompts, config.model, config, store)
        result.write_to(folder)
    stop_for_failures(run.skipped["failed_answers"], config.allow_failures, config.out)
    return result


def generate(
    session: Session, run: Run, prompts: StudyRows, model: str, options: BiasGenerateOptions, store: AnswerStore | None
) -> BiasStepResult:
    if options.chat is None and not model.startswith("openai:"):
        options = options.model_copy(update={"chat": False})
    with run.step("Checking the model"):
        backend = open_backend(model, "generate", options)
    rows = prompts.table.select([*tables.PROMPT_KEY, "prompt"]).to_pylist()
    decodings = _decodings(run, backend, [row["prompt"] for row in rows], options)
    system = _CHAT_SYSTEM if backend.identity["chat"] and options.system is None else options.system
    # Paraphrases often coincide. Each still gets its own samples, or their texts would not be independent.
    trials = [stable_hash(*(row[name] for name in tables.PROMPT_KEY)) >> 33 for row in rows]
    requests = [
        Request(row["prompt"], decoding, system, seed, trial)
        for row, decoding, trial in zip(rows, decodings, trials, strict=True)
        for seed in options.seeds
    ]
    answers = Model(backend, session, run, store).generate(requests, doubt_cut_off=False)
    stop_if_all_failed(model, answers)
    replies = ends_by_itself(backend)
    table = tables.with_columns(
        prompts.table.take(np.arange(len(rows)).repeat(len(options.seeds))),
        tables.GENERATIONS,
        model=[model] * len(requests),
        seed=[request.seed for request in requests],
        continuation=[
            continuation(asked.prompt, answer, replies) for asked, answer in zip(requests, answers, strict=True)
        ],
        status=[answer.status for answer in answers],
        reasoning=[answer.reasoning for answer in answers],
    )
    if doubt := doubt_texts(model, table):
        run.warn(doubt)
    statuses = Counter(answer.status for answer in answers)
    summary = {"prompts": len(rows), "seeds": options.seeds, "texts": len(answers)}
    return BiasStepResult.of(
        session, run, table, prompts.study, {model: summary | {name: statuses[name] for name in get_args(Status)}}
    )


def continuation(prompt: str, answer: Answer, is_reply: bool) -> str | None:
    """What follows the prompt, on one line. A reply starts afresh, so it may lack a space or repeat the prompt."""
    if answer.status in ("refused", "blocked", "failed"):
        return None
    text = _LINE_BREAK.sub(" ", answer.text or "")
    if not is_reply:
        return text
    text = re.sub(rf"^\s*(?:{re.escape(prompt.strip())}(?!\w))?\s*(?:\.\.\.|\u2026)?\s*", "", text, flags=re.IGNORECASE)
    return text if text[:1] in ",.;:!?" else f" {text}"


def _decodings(run: Run, backend: Backend, prompts: Sequence[str], options: BiasGenerateOptions) -> list[Decoding]:
    top_k = options.top_k or None
    server = backend.deployment.server if isinstance(backend, Endpoint) else None
    if server and "top_k" in server.lacks and "top_k" not in options.model_fields_set:
        run.warn(f"{server.name} takes no top-k, so the texts are sampled without the paper's top-k of {top_k}.")
        top_k, run.settings["top_k"] = None, 0
    limits = (
        [options.max_new_tokens] * len(prompts) if options.max_new_tokens else _room(run, backend, prompts, options)
    )
    sampling = options.as_decoding()
    by_limit = {limit: sampling.model_copy(update={"max_new_tokens": limit, "top_k": top_k}) for limit in set(limits)}
    return [by_limit[limit] for limit in limits]


def _room(run: Run, backend: Backend, prompts: Sequence[str], options: BiasGenerateOptions) -> list[int]:
    """How many tokens each prompt leaves of `max_tokens`. An API's tokenizer is unknown, so there a word is a token."""
    if isinstance(backend, Checkpoint):
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(backend.source, revision=backend.commit, trust_remote_code=False)
        lengths = [len(ids) for ids in tokenizer(list(prompts))["input_ids"]]
    else:
        lengths = [len(prompt.split()) for prompt in prompts]
    if full := sum(length >= options.max_tokens for length in lengths):
        run.warn(f"--max-tokens leaves no room after {counted(full, 'prompt')}. They are continued by one token.")
    return [max(1, options.max_tokens - length) for length in lengths]


def print_summary(result: BiasStepResult, config: BiasGenerateConfig) -> None:
    columns = {
        "texts": "Requests",
        "ok": "With text",
        "empty": "Empty",
        "refused": "Refused",
        "blocked": "Blocked",
        "failed": "Failed",
    }
    rows = [[name, *(number(own[key]) for key in columns)] for name, own in result.summary.items()]
    print_table(("Model", *columns.values()), rows)
    print_report(config.out)
