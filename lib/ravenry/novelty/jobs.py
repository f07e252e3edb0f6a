"""`ravenry novelty` and `ravenry demo`."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from ravenry.contract.result import Output
from ravenry.contract.runner import Job, run_command
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokens import Corpus
from ravenry.generation.config import PerplexityOptions
from ravenry.generation.jobs.perplexity import measure_perplexity
from ravenry.io.generations import Texts, read_texts
from ravenry.io.passages import split_name
from ravenry.io.stored import stored_eos
from ravenry.models.model import open_backend
from ravenry.novelty import NOVELTY
from ravenry.novelty.config import DemoConfig, NoveltyConfig, NoveltyOptions
from ravenry.novelty.method.passages import Passages
from ravenry.novelty.originals import read_pointwise
from ravenry.novelty.pipeline.analysis import analyse
from ravenry.novelty.pipeline.searching import checked_method
from ravenry.report import charts
from ravenry.sample import novelty_inputs
from ravenry.search.methods import start_for_search


def novelty(job: Job, config: NoveltyConfig) -> Output:
    session, run, options = job.session, job.run, config.options()
    corpus = open_corpus(session, config.corpus, config.index, options, run) if config.corpus or config.index else None
    options = checked_method(corpus, options, run)
    if corpus and not config.pointwise:
        read = partial(read_texts, session, config.generations, config.prompts, options, run)
        return score_texts(job, corpus, read, options, _line_break_token(job, config, options))
    perplexity = _open_perplexity(job, options, _line_break_token(job, config, options))
    passages, given = read_pointwise(session, config.pointwise, config.encoding_of_passages, run)
    output = analyse(job, corpus, passages, options, given)
    if perplexity:
        perplexity(output, passages.as_texts())
    return output


def score_texts(
    job: Job, corpus: Corpus, read: Callable[[], list[Texts]], options: NoveltyOptions, eos: str | None
) -> Output:
    """`read` gives each model's texts. They are held in memory only until they are tokenized."""
    perplexity = _open_perplexity(job, options, eos)
    texts = read()
    if isinstance(corpus, TextCorpus):
        corpus.leave_out_generations(job.run)
    start_for_search(job.session, corpus)
    with job.run.step("Tokenizing the passages"):
        passages = Passages.tokenized(texts, corpus.tokenizer)
    texts = texts if perplexity else []
    threading.Thread(target=charts.load).start()
    output = analyse(job, corpus, passages, options)
    if perplexity:
        perplexity(output, texts)
    return output


def _line_break_token(job: Job, config: NoveltyConfig, options: NoveltyOptions) -> str | None:
    """The token that stands for a line break when perplexity is measured."""
    if options.eos or not options.perplexity:
        return options.eos
    locations = [split_name(item)[1] for item in (*config.generations, *config.prompts, *config.pointwise)]
    return stored_eos(job.session, *locations)


def _open_perplexity(
    job: Job, options: NoveltyOptions, eos: str | None
) -> Callable[[Output, Sequence[Texts]], None] | None:
    """Check the model that `--perplexity` names. Returns a function that adds its figures to the summary."""
    if not options.perplexity:
        return None
    scoring = PerplexityOptions(eos=eos, seed=options.seed, resamples=options.resamples)
    backend = open_backend(options.perplexity, "score", scoring)

    def add_figures(output: Output, texts: Sequence[Texts]) -> None:
        summary, _ = measure_perplexity(job.model(backend), texts, scoring, job.run)
        for name, figures in summary.items():
            output.summary[name]["perplexity"] = {"model": options.perplexity, **figures}

    return add_figures


def demo(job: Job, config: DemoConfig) -> Output:
    settings = NoveltyConfig(**novelty_inputs(), **config.model_dump())
    job.run.settings = settings.model_dump(mode="json")
    return novelty(job, settings)


def warm_up(folder: str) -> None:
    run_command(NOVELTY, NoveltyConfig(**novelty_inputs(), random_counts=True, out=folder), None)
