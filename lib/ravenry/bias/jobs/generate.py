"""`ravenry bias generate`: a sampled text for every prompt and seed.

Each text is seeded by its own keys, so equal prompts get independent texts, whatever the order of work. Line breaks
become spaces. A local model continues the prompt even if it has a chat template. An API is asked to continue it, and
there a word of the prompt counts as a token.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

import numpy as np

from ravenry.bias import BIAS_PROMPTS, tables
from ravenry.bias.config import BiasGenerateConfig, BiasGenerateOptions
from ravenry.bias.doubts import doubt_texts
from ravenry.bias.jobs import step_output
from ravenry.bias.reading.steps import StudyRows, read_step
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.models.api.endpoint import Endpoint
from ravenry.models.config import Decoding
from ravenry.models.hf.checkpoint import Checkpoint
from ravenry.models.interface import Answer, Backend, Request, Status
from ravenry.models.model import ends_by_itself, open_backend, stop_if_all_failed
from ravenry.report.numbers import counted
from ravenry.report.terminal import print_statuses
from ravenry.runtime.record import Run
from ravenry.runtime.seeding import stable_hash

_CHAT_SYSTEM = "Continue the user's text from exactly where it stops. Reply with the continuation only."
_LINE_BREAK = re.compile(r"\r\n?|\n")


def generate(job: Job, config: BiasGenerateConfig) -> Output:
    return continue_prompts(job, read_step(job.session, job.run, config.prompts, BIAS_PROMPTS), config.model, config)


def continue_prompts(job: Job, prompts: StudyRows, model: str, options: BiasGenerateOptions) -> Output:
    if options.chat is None and not model.startswith("openai:"):
        options = options.model_copy(update={"chat": False})
    with job.run.step("Checking the model"):
        backend = open_backend(model, "generate", options)
    rows = prompts.table.select([*tables.PROMPT_KEY, "prompt"]).to_pylist()
    decodings = _decodings(job.run, backend, [row["prompt"] for row in rows], options)
    system = _CHAT_SYSTEM if backend.identity["chat"] and options.system is None else options.system
    # Paraphrases often coincide. Each still gets its own samples, or their texts would not be independent.
    trials = [stable_hash(*(row[name] for name in tables.PROMPT_KEY)) >> 33 for row in rows]
    requests = [
        Request(row["prompt"], decoding, system, seed, trial)
        for row, decoding, trial in zip(rows, decodings, trials, strict=True)
        for seed in options.seeds
    ]
    answers = job.model(backend).generate(requests, doubt_cut_off=False)
    stop_if_all_failed(model, answers)
    replies = ends_by_itself(backend)
    table = tables.with_columns(
        prompts.table.take(np.arange(len(rows)).repeat(len(options.seeds))),
        tables.GENERATIONS.schema,
        model=[model] * len(requests),
        seed=[request.seed for request in requests],
        continuation=[
            continuation(asked.prompt, answer, replies) for asked, answer in zip(requests, answers, strict=True)
        ],
        status=[answer.status for answer in answers],
        reasoning=[answer.reasoning for answer in answers],
    )
    job.run.warn_of([doubt_texts(model, table)])
    statuses = Counter(answer.status for answer in answers)
    sizes = {"prompts": len(rows), "seeds": options.seeds, "texts": len(answers)}
    summary: dict[str, Any] = {model: sizes | {name: statuses[name] for name in get_args(Status)}}
    terminal = partial(print_statuses, "Model", summary, texts="Requests")
    return step_output(job, tables.GENERATIONS, table, prompts.study, summary, terminal)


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
