"""`ravenry generate`: a text for every prompt and decoding setting.

Decoding is greedy unless a flag says otherwise, and a checkpoint's own sampling defaults and penalties are ignored. The
temperature applies first, then top-k, then top-p. Lists give every combination, and `--decoding` adds single ones. Beam
search and `--min-new-tokens` need a local model. A repeated prompt is a new trial. Texts that are shorter than `--trim`
are kept and counted.

A causal model can generate past its window. When the window fills, the model goes on from its latest half. A prompt
that does not fit loses its start, and is counted as truncated.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, get_args

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.corpus.detokenize import with_line_breaks
from ravenry.generation.config import GenerateConfig, GenerateOptions
from ravenry.generation.tables import GENERATIONS, texts_output
from ravenry.io.doubts import doubts_about_texts
from ravenry.io.generations import prompts_at
from ravenry.io.sources import TextSource, location_of, tell_counts
from ravenry.io.stored import stored_eos
from ravenry.models.interface import Answer, Request, Status
from ravenry.models.model import stop_if_all_failed
from ravenry.report.numbers import counted
from ravenry.report.terminal import print_statuses
from ravenry.runtime.spill import Spool, spilled_table


def generate(job: Job, config: GenerateConfig) -> Output:
    return generate_from(job, config.prompts, config.model, config)


def generate_from(job: Job, source: TextSource, name: str, options: GenerateOptions) -> Output:
    run, location = job.run, location_of(source)
    if location and not options.eos:
        run.settings["eos"] = stored_eos(job.session, location)
        options = options.model_copy(update={"eos": run.settings["eos"]})
    given = prompts_at(job.session, source, options, options.passage_id_column)
    tell_counts(given, location or "the prompts", run)
    run.inputs["prompts"] = {"location": location, **given.fingerprint()}
    model = job.open_model(name, "generate", options)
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
        run.warn_of(doubts_about_texts(label, prompts, Spool(answer.text or "" for answer in own)))
        summary[label] = _summary(own) | {"shorter_than_trim": short if options.trim else None}
        by_setting.append((label, own))
    ids = given.ids or [None] * len(prompts)
    rows = (
        {"passage": passage, "id": id, "prompt": prompt, "trial": trial, "model": name, "setting": label}
        | answer._asdict()
        for label, own in by_setting
        for passage, (id, prompt, trial, answer) in enumerate(zip(ids, prompts, trials, own, strict=True))
    )
    terminal = partial(print_statuses, "Setting", summary, words="Words")
    return texts_output(job, GENERATIONS, spilled_table(rows, GENERATIONS.schema), summary, terminal)


def trim_text(text: str, words: int, count_line_breaks: bool) -> tuple[str, bool]:
    """The text up to the end of its `words`-th word, and whether it has that many."""
    found = re.finditer(r"\S+|\r\n?|\n" if count_line_breaks else r"\S+", text)
    last = next(islice(found, words - 1, None), None)
    return (text[: last.end()], True) if last else (text, False)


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
