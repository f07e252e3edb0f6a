"""Perplexity as part of a novelty result, which shows whether novel text is also fluent."""

from __future__ import annotations

from collections.abc import Sequence

from ravenry.generation.config import PerplexityOptions
from ravenry.generation.pipeline.perplexity import measure_perplexity
from ravenry.io.generations import Texts
from ravenry.models.model import Model, open_backend
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.result import NoveltyResult
from ravenry.runtime.answers import locked_store


class Fluency:
    """Making one checks the model that `--perplexity` names, before any work starts."""

    def __init__(self, model: str, options: NoveltyOptions, eos: str | None) -> None:
        self._name = model
        self._options = PerplexityOptions(eos=eos, seed=options.seed, resamples=options.resamples)
        self._backend = open_backend(model, "score", self._options)

    def add_to(self, result: NoveltyResult, texts: Sequence[Texts], folder: str | None = None) -> None:
        """Measure each model's texts. Scores are kept in `folder`, so that a rerun need not compute them again."""
        with locked_store(result.session, folder) as store:
            model = Model(self._backend, result.session, result.run, store)
            for name, figures in measure_perplexity(model, texts, self._options, result.run).summary.items():
                result.summary[name]["perplexity"] = {"model": self._name, **figures}
